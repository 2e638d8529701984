"""Getting finished work's memory back: on demand, and on a thread for a program gone idle.

The sweeper thread is also where every free that may wait takes place (`cudaFree` waits for the
whole device), so no user's thread and no future is held up by one.
"""

import atexit
import contextlib
import os
import threading
import time
from collections.abc import Iterator

from ..backend import table
from ..backend.select import active
from ..backend.with_block import with_block
from . import backlog, pool, scope
from .timeline import ContextCore, Inside, busy_marks

_CHAIN = 16  # a release can start another: a graph holds an export, which holds a storage, ...

_sweeper: threading.Thread | None = None
_stopping = False
_compiling: list[None] = []
_compiles = 0


def sweep() -> None:
    """Release what finished work was holding. Never waits."""
    if _sweeper is not None and not table.lost():
        _release(advance=True)


def drain() -> None:
    """Wait for all submissions, and release everything that they held."""
    scope.refuse_in_capture("ox.reclaim.drain")
    if _sweeper is not None:
        free_pending()


def free_pending() -> None:
    for _ in range(_CHAIN):
        table.check_alive()
        backlog.run_chores(True)
        for mark in busy_marks():
            mark.wait()
        _release(advance=True)
        _await_sweeper()
        if not (backlog.has_work() or pool.has_work()):
            return


def _release(advance: bool) -> None:
    pool.sweep(advance)
    pool.return_spares()
    scope.forget_recent_streams()


class _Receipt:
    """Given back once the trash is empty. A bare lock, because Ctrl-C can break an Event."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.lock.acquire()


def _await_sweeper() -> None:
    if _stopping or threading.current_thread() is _sweeper:
        return
    receipt = _Receipt()
    backlog.discard(receipt)
    while not receipt.lock.acquire(timeout=0.1):
        table.check_alive()


@with_block
def compiling() -> Iterator[None]:
    """A program is not idle while it compiles, or the simulator's order would depend on time."""
    global _compiles
    _compiling.append(None)
    try:
        yield
    finally:
        _compiles += 1
        _compiling.pop()


def _empty_trash(context: ContextCore) -> None:
    receipts = []
    with Inside(context):
        while trash := backlog.take_trash()[::-1]:  # one death can discard more
            receipts += [thing for thing in trash if type(thing) is _Receipt]
            while trash:
                trash.pop()
    for receipt in receipts:
        receipt.lock.release()


def _sweep_for_ever(context: ContextCore) -> None:
    period, swept = active().idle_period, 0.0
    while True:
        backlog.doze()
        has_work = (backlog.has_work() or pool.has_work()) and not table.lost()
        if not has_work:
            scope.forget_recent_streams()
        compiles = _compiles
        idle = backlog.rest(period, has_work) and compiles == _compiles and not _compiling
        if _stopping:
            return
        # An error here reaches the user by their next call, or else the next round retries.
        with contextlib.suppress(Exception):
            if idle:
                _release(advance=True)
            elif time.monotonic() > swept + period:
                swept = time.monotonic()
                pool.sweep(False)
        with contextlib.suppress(Exception):
            _empty_trash(context)


def start(context: ContextCore) -> None:
    global _sweeper
    _sweeper = threading.Thread(
        target=_sweep_for_ever, args=(context,), name="cuda-oxide-sweeper", daemon=True
    )
    _sweeper.start()
    atexit.register(_stop)
    os.register_at_fork(after_in_child=_forget_device)


def _stop() -> None:
    """The driver shuts down after the interpreter, and must find no thread of ours inside it."""
    global _stopping
    _stopping = True
    pool.stop()
    backlog.discard(None)
    assert _sweeper is not None
    _sweeper.join(1)


def _forget_device() -> None:
    pool.stop()
    table.set_fault(
        "the device cannot be used after a fork; start workers with the spawn method instead"
    )
