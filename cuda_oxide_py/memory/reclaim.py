"""Getting finished work's memory back now, instead of when the sweeper comes to it."""

from ..driver import table
from ..order import deferred
from ..order.sweeper import sweeper
from ..order.timeline import busy_fences

# One release can start another: a graph holds an export, which holds a storage, and so on.
_LONGEST_CHAIN = 16


def sweep() -> None:
    """Release what finished work was holding. Never waits."""
    if sweeper.thread is not None and not table.lost():
        deferred.sweep(thorough=True)


def free_pending() -> None:
    for _ in range(_LONGEST_CHAIN):
        table.check_alive()
        deferred.run_all_releases()
        for fence in busy_fences():
            fence.wait()
        deferred.sweep(thorough=True)
        deferred.discard_postponed()
        sweeper.await_empty_trash()
        if not deferred.has_work():
            return
