"""A submitted op. The runtime holds the op's memory, so a future can be given up in any way."""

import asyncio
import concurrent.futures
import contextvars
import math
import threading
import time
import warnings
from collections.abc import Callable, Generator
from typing import Any, Generic, TypeVar

from ..errors import DeviceError
from ..runtime import scope
from ..runtime.reactor import Alarm, reached
from ..runtime.stream import Stream, wait_for
from ..runtime.timeline import Mark, Timeline

T = TypeVar("T", covariant=True)
R = TypeVar("R")

# An op in progress. It yields when it needs all its work so far to be complete.
Steps = Generator[None, None, R]


class _Cancelled(asyncio.CancelledError, concurrent.futures.CancelledError):
    """Both kinds of caller can catch it by the name that they know."""


class Run:
    """The submissions of one chain. It stays on the stream of the first, unless told one."""

    def __init__(self, stream: Stream | None) -> None:
        self.stream = stream
        self.marks: dict[Timeline, Mark] = {}
        self.before: tuple[Mark, ...] = ()

    def note(self, stream: Stream, mark: Mark) -> None:
        self.stream = self.stream or stream
        self.marks[mark.timeline] = mark

    def include(self, other: "Run") -> None:
        for timeline, mark in list(other.marks.items()):
            if timeline not in self.marks or self.marks[timeline].ticket < mark.ticket:
                self.marks[timeline] = mark

    def call(self, function: Callable[..., R], *arguments: Any) -> R:
        """Call a step of the chain. What it submits comes after the steps before it."""
        self.before = tuple(self.marks.values())
        if self.stream is None:
            scope.enter_scope(run=self)
        else:
            scope.enter_scope(run=self, stream=self.stream, context=self.stream.context)
        try:
            return function(*arguments)
        finally:
            scope.leave_scope()


class DeviceFuture(Generic[T]):
    """The result of `DeviceOp.submit`. It can be waited for from any thread or event loop.

    Steps that need finished data (`map`, and what follows it) run in whichever call of `done`,
    `result` or `await` first finds that data ready.
    """

    _unseen: BaseException | None = None

    def __init__(self, steps: Callable[[Run], Steps[T]], stream: Stream | None) -> None:
        self._run = Run(stream)
        self._steps: Steps[T] | None = steps(self._run)
        self._context = contextvars.copy_context()
        self._value: Any = None
        self._error: BaseException | None = None
        self._delivered = False
        self._alarm = Alarm()
        self._stepping = threading.RLock()
        self._step()

    def _step(self) -> None:
        if (steps := self._steps) is None:
            return
        try:
            self._context.run(next, steps)
        except StopIteration as stop:
            self._steps = None
            self._value = stop.value if self._error is None else None
        except Exception as error:
            self._steps, self._error, self._unseen = None, self._error or error, error
        except BaseException as interrupt:
            self._steps, self._error = None, _Cancelled(f"interrupted by {interrupt!r}")
            raise

    def _marks(self) -> list[Mark]:
        return list(self._run.marks.values())

    def done(self) -> bool:
        """Whether `result` would return or raise at once. Never waits."""
        with self._stepping:
            try:
                while not (self._delivered or self._error):
                    if not all(mark.done() for mark in self._marks()):
                        return False
                    self._delivered = self._steps is None
                    self._step()
            except DeviceError as fault:
                self._steps, self._error = None, fault
        return True

    def _outcome(self) -> T:
        if self._error is not None:
            self._unseen = None
            raise self._error
        value: T = self._value
        return value

    def result(self, timeout: float | None = None) -> T:
        """Wait for the value, or raise the op's error. After a `TimeoutError` the work goes on."""
        scope.refuse_in_capture("DeviceFuture.result")
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        while not self.done():
            if not all(mark.wait(deadline - time.monotonic()) for mark in self._marks()):
                raise TimeoutError(f"the op was not complete after {timeout} s")
        if self._error is None:
            wait_for()
        return self._outcome()

    def cancel(self) -> bool:
        """Give up the result, and the steps not yet taken. Submitted work is never stopped.

        False if the future was done already.
        """
        if self._delivered or self._error is not None:
            return self.cancelled()
        if self._steps is None and self.done():
            return False
        self._steps, self._value, self._error = None, None, _Cancelled()
        self._alarm.ring()
        return True

    def cancelled(self) -> bool:
        """Whether it was cancelled."""
        return isinstance(self._error, _Cancelled)

    async def finished(self) -> None:
        """Wait until the work submitted so far is over, even after a cancel or an error."""
        scope.refuse_in_capture("DeviceFuture.finished")
        await reached(*self._marks())

    async def _awaited(self) -> T:
        scope.refuse_in_capture("awaiting a future")
        while not self.done():
            await reached(*self._marks(), alarm=self._alarm)
        return self._outcome()

    def __await__(self) -> Generator[Any, None, T]:
        return self._awaited().__await__()

    def __del__(self, warn: Callable[..., None] = warnings.warn) -> None:
        if self._unseen is not None:
            warn(f"nobody retrieved the error of a DeviceFuture: {self._unseen!r}", RuntimeWarning)

    def __repr__(self) -> str:
        state = "cancelled" if self.cancelled() else "failed" if self._error else None
        return f"<DeviceFuture {state or ('done' if self._delivered else 'submitted')}>"
