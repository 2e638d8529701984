"""An op in progress: where its work went, and the steps that it has yet to take.

Steps are a generator. It yields a `Stop`, or another task to have that one taken as far as it can
go. One loop drives them all, so no depth of nesting meets the recursion limit.
"""

import asyncio
import concurrent.futures
import contextvars
import sys
import warnings
from collections.abc import Callable, Generator
from enum import Enum, auto
from typing import Any, NoReturn, TypeVar

from ..order.scope import current_scope, scoped
from ..order.timeline import Fence, Timeline
from ..submit.stream import Stream
from ..support.locks import Lock
from .tracebacks import drop_frames

R = TypeVar("R")


class Stop(Enum):
    UNTIL_COMPLETE = auto()  # the next step needs the work so far to be over
    BETWEEN_STEPS = auto()  # only so that a cancel can take effect


Steps = Generator["Task | Stop", None, R]


class Cancelled(asyncio.CancelledError, concurrent.futures.CancelledError):
    """Both kinds of caller can catch it by the name that they know."""


class Failure:
    """An error, shared by all the tasks that it stopped, so that it is reported once at most."""

    def __init__(self, error: BaseException, report: bool = False) -> None:
        self.error, self._traceback, self._report = error, error.__traceback__, report

    def throw(self) -> NoReturn:
        self._report = False
        raise self.error.with_traceback(self._traceback)

    def __del__(self, warn: Callable[..., None] = warnings.warn) -> None:
        if self._report:
            warn(f"nobody retrieved the error of a DeviceFuture: {self.error!r}", RuntimeWarning)


class _Inherited(Exception):
    """Carries a `Failure` out of the steps that needed the task that failed."""


class Run:
    """The submissions of one chain. It stays on the stream of the first, unless told one."""

    def __init__(self, told: Stream | None) -> None:
        self.stream = self._told = told
        self.before: tuple[Fence, ...] = ()
        self._latest: dict[Timeline, Fence] = {}

    def fences(self) -> tuple[Fence, ...]:
        return tuple(self._latest.values())

    def complete(self) -> bool:
        return all(fence.done() for fence in self.fences())

    def note(self, stream: Stream, fence: Fence) -> None:
        self.stream = self.stream or stream
        self._latest[fence.timeline] = fence

    def include(self, other: "Run") -> None:
        for fence in other.fences():
            if self._latest.get(fence.timeline, fence).ticket <= fence.ticket:
                self._latest[fence.timeline] = fence

    def branch(self) -> "Run":
        """A chain that comes after this one's work so far. A policy may place it elsewhere."""
        branch = Run(self._told)
        if current_scope().policy is None:
            branch.stream = self.stream
        branch.include(self)
        return branch

    def call(self, function: Callable[..., R], *arguments: Any) -> R:
        """Call a step of the chain. What it submits comes after the steps before it."""
        self.before = self.fences()
        placed = {"stream": self.stream, "context": self.stream.context} if self.stream else {}
        with scoped(run=self, **placed):
            return function(*arguments)


class Task:
    """Its steps see the `with` blocks that were open when it was made, whoever takes them."""

    def __init__(self, start: Callable[[Run], Steps[Any]], run: Run) -> None:
        self.run = run
        self.steps: Steps[Any] | None = start(run)  # None once it has a value or a failure
        self.value: Any = None
        self.failure: Failure | None = None
        self._context = contextvars.copy_context()
        self._paused = False
        self._lock = Lock()

    def fail(self, failure: Failure) -> None:
        self.failure, self.value, self.steps = self.failure or failure, None, None

    def advance(self) -> None:
        """Take every step that needs no wait."""
        stack = [self]
        self._lock.acquire()
        try:
            while stack and self.failure is None:
                wanted = stack[-1]._step()
                if wanted is None or wanted is Stop.UNTIL_COMPLETE:
                    stack.pop()._lock.release()
                elif isinstance(wanted, Task):
                    wanted._lock.acquire()
                    stack.append(wanted)
        finally:
            for task in stack:
                task._lock.release()
                self.run.include(task.run)  # cut short, but `finished` still covers their work

    def _step(self) -> "Task | Stop | None":
        steps = self.steps
        if steps is None or (self._paused and not self.run.complete()):
            return None
        handled_outside = sys.exception()
        try:
            wanted = self._context.run(next, steps)
        except StopIteration as stop:
            self.value, self.steps = None if self.failure else stop.value, None
        except _Inherited as inherited:
            self.fail(inherited.args[0])
        except Exception as error:
            drop_frames(error, handled_outside)
            self.fail(Failure(error, not isinstance(error, Cancelled)))
        except BaseException as interrupt:
            self.fail(Failure(Cancelled(f"interrupted by {interrupt!r}")))
            raise
        else:
            self._paused = wanted is Stop.UNTIL_COMPLETE
            return wanted
        return None

    def advanced_for(self, run: Run) -> Steps[bool]:
        """Advance as part of another chain, which shares its failure. True once it has a value."""
        yield self
        over = self.steps is None  # read first: another thread may be submitting the last steps
        run.include(self.run)
        if self.failure is not None:
            raise _Inherited(self.failure)
        return over
