# Generated from deferred.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""What finalizers leave for later, and the bells that wake the sweeper thread to do it.

A finalizer can run on any thread, at almost any instruction, and during anyone's graph capture.
It cannot safely take a lock or call the driver, so it only appends to one of three queues.

    trash     Objects whose death may make the driver wait. They die on the sweeper's thread.
    releases  Calls that record the end of an export on its consumer's streams. The thread that
              dropped the export makes the call before its next submission or allocation, so that
              the record does not cover the consumer's later work. A sweep makes all of them.
    holders   Objects that hold on to something until work completes, or the program goes idle.
"""
from typing import final
from collections.abc import Callable

@final
class Queues:

    def __init__(self):
        ...

class Holder:
    """Once it has called `request_sweep`, it is swept until `holds_any` is false."""

@final
class Cache(Holder):
    """A small dict that is emptied when the program idles, so it keeps nothing alive for long."""

    def __init__(self):
        ...

@final
class OnDrop:
    """When this dies, `call()` is made by the sweeper, or becomes a pending release.

    The collector cannot see inside, so nothing that `call` refers to is finalized before it,
    even when this object is part of a cycle.
    """

    def __init__(self, call: Callable[[], object], release: bool=False) -> None:
        ...

    def __dealloc__(self):
        ...

@final
class CallOnDeath:

    def __init__(self, call):
        ...

    def __dealloc__(self):
        ...

@final
class Release:
    ...

def discard(thing: object) -> object:
    """Hand the sweeper a reference to drop."""

def discard_postponed() -> object:
    ...

def take_trash() -> list[object]:
    """Everything discarded so far, oldest first."""

def add_release(call: Callable[[], bool]) -> object:
    """Queue a call that returns False if it has to be tried again later."""

def run_own_releases() -> int:
    """Other threads' are left, since they may be for a stream on which the driver is blocking."""

def run_all_releases() -> None:
    ...

def sweep(thorough: bool) -> None:
    """Try every release and sweep every holder. If `thorough`, the simulator runs what it can."""

def has_work() -> bool:
    ...

def count_holds(change: int) -> None:
    ...

def close() -> None:
    """From now on, free nothing."""

def rest(period: float, has_work: bool) -> bool:
    """The sweeper's wait, all of it without the GIL, which a busy program should keep.

    With no work it first waits for some. Then it returns True after a period in which nothing
    was submitted, and False at once for trash, or after BUSY_PERIODS.
    """
