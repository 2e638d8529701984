"""The thread that gets memory back for a program that has gone idle.

Launches and allocations release finished memory as they go, but a program that stops calling
would keep its last buffers for ever. The sweeper is also where every free that may wait takes
place (`cudaFree` waits for the whole device), so no user's thread is held up by one. It sleeps
while `deferred` has nothing queued.
"""

import atexit
import contextlib
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

from ..driver import table
from ..support.locks import FORKED
from ..support.with_block import with_block
from . import deferred


class _Receipt:
    """Given back once the trash is empty. It is a bare lock, because Ctrl-C can break an Event."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.lock.acquire()


class Sweeper:
    def __init__(self) -> None:
        self.thread: threading.Thread | None = None
        self._stopping = False
        self._compiling: list[None] = []  # One item for each compile that is under way.
        self._compiles = 0

    def start(self, period: float, guard: Callable[[], AbstractContextManager[None]]) -> None:
        """Trash dies inside `guard()`, which must make it safe to call the driver."""
        self.thread = threading.Thread(
            target=self._run, args=(period, guard), name="cuda-oxide-sweeper", daemon=True
        )
        self.thread.start()
        atexit.register(self._stop, self.thread)
        os.register_at_fork(after_in_child=_forget_device)

    def _stop(self, thread: threading.Thread) -> None:
        """The driver shuts down after the interpreter, and must find no thread of ours in it."""
        self._stopping = True
        deferred.close()
        deferred.discard(None)
        thread.join(1)

    def await_empty_trash(self) -> None:
        if self._stopping or threading.current_thread() is self.thread:
            return
        receipt = _Receipt()
        deferred.discard(receipt)
        while not receipt.lock.acquire(timeout=0.1):
            table.check_alive()

    @with_block
    def compiling(self) -> Iterator[None]:
        """Count the program as busy, or the simulator's order would depend on compile times."""
        self._compiling.append(None)
        try:
            yield
        finally:
            self._compiles += 1
            self._compiling.pop()

    def _run(self, period: float, guard: Callable[[], AbstractContextManager[None]]) -> None:
        swept = 0.0
        while True:
            compiles = self._compiles
            idle = deferred.rest(period, deferred.has_work() and not table.lost())
            idle = idle and compiles == self._compiles and not self._compiling
            if self._stopping:
                return
            # An error here reaches the user by their next call, or else the next round retries.
            with contextlib.suppress(Exception):
                if idle or time.monotonic() > swept + period:
                    swept = time.monotonic()
                    deferred.sweep(thorough=idle)
            with contextlib.suppress(Exception), guard():
                _empty_trash()


def _empty_trash() -> None:
    receipts = []
    while trash := deferred.take_trash()[::-1]:  # One death can discard more.
        receipts += [thing for thing in trash if type(thing) is _Receipt]
        while trash:
            trash.pop()
    for receipt in receipts:
        receipt.lock.release()


def _forget_device() -> None:
    deferred.close()
    table.set_fault(FORKED)


sweeper = Sweeper()
