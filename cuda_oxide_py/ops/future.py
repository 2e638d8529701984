"""A submitted op. The runtime holds the op's memory, so a future can be given up in any way."""

import math
import time
from collections.abc import Generator
from typing import Any, Generic, TypeVar

from ..errors import DeviceError
from ..order.reactor import Alarm, reached
from ..submit.events import wait_for
from ..submit.sink import check_may_wait
from .task import Cancelled, Failure, Task

T = TypeVar("T", covariant=True)


class DeviceFuture(Generic[T]):
    """The result of `DeviceOp.submit`. It can be waited for from any thread or event loop.

    Steps that need finished data (`map`, and what follows it) run in whichever call of `done`,
    `result` or `await` first finds that data ready.
    """

    def __init__(self, task: Task) -> None:
        self._task, self._alarm = task, Alarm()
        self._delivered = False

    def done(self) -> bool:
        """Whether `result` would return or raise at once. Never waits for the GPU."""
        task = self._task
        try:
            while not (self._delivered or task.failure):
                submitted = task.steps is None
                if not task.run.complete():
                    return False
                if submitted:
                    self._delivered = True
                else:
                    task.advance()
        except DeviceError as fault:
            task.fail(Failure(fault))
        return True

    def _outcome(self) -> T:
        value: T = self._task.value
        if self._task.failure is not None:
            self._task.failure.throw()
        return value

    def result(self, timeout: float | None = None) -> T:
        """Wait for the value, or raise the op's error. After a `TimeoutError` the work goes on."""
        check_may_wait("DeviceFuture.result")
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        while not self.done():
            fences = self._task.run.fences()
            if not (
                all(fence.wait(deadline - time.monotonic()) for fence in fences) or self.done()
            ):
                raise TimeoutError(f"the op was not complete after {timeout} s")
        if self._task.failure is None:
            wait_for()
        return self._outcome()

    def cancel(self) -> bool:
        """Give up the result, and the steps not yet taken. Submitted work is never stopped.

        False if the future had its value or its error already.
        """
        if self._task.steps is not None or not self.done():
            self._task.fail(Failure(Cancelled()))
            self._alarm.ring()
        return self.cancelled()

    def cancelled(self) -> bool:
        """Whether it was cancelled."""
        failure = self._task.failure
        return failure is not None and isinstance(failure.error, Cancelled)

    async def finished(self) -> None:
        """Wait until the work submitted so far is over, even after a cancel or an error."""
        check_may_wait("DeviceFuture.finished")
        await reached(*self._task.run.fences())

    async def _awaited(self) -> T:
        check_may_wait("awaiting a future")
        while not self.done():
            await reached(*self._task.run.fences(), alarm=self._alarm)
        return self._outcome()

    def __await__(self) -> Generator[Any, None, T]:
        return self._awaited().__await__()

    def __repr__(self) -> str:
        state = "cancelled" if self.cancelled() else "failed" if self._task.failure else None
        return f"<DeviceFuture {state or ('done' if self._delivered else 'submitted')}>"
