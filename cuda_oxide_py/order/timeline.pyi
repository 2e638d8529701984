# Generated from timeline.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""The order of one stream's submissions, and how the host learns that they have finished.

    tickets:   1  2  3 | 4  5  6 | 7  8 |
                completed  recorded  issued

Threads have to agree on one order of submissions. A lock around the driver's calls would give
that, but the driver blocks when a stream's queue is full, and then every stream would stall. So a
submission takes two steps:

    reserve   Under the GIL, and running no Python, it takes the next ticket and an event.
    enqueue   Without the GIL, it waits until the ticket before its own is recorded, and the
              tickets that it depends on too. Then it calls the driver and records its event.

It waits only for earlier reservations, so there is no deadlock, and only for those that it needs.

A stream finishes in order, so one answered query retires every ticket up to it. A retired event
may be recorded again while another thread still polls it. That thread hears "done" late, but
never early.
"""
from typing import Any
from typing import final
from typing import Final
from ..driver.work import Work
from .context import Context
from .deferred import Holder

@final
class Timeline:
    """The submissions of one stream. With no stream, it is one chain of a graph's nodes."""
    issued: Final[int]
    completed: Final[int]
    serial: Final[int]
    context: Final[Context]
    exposed: bool
    stream_ref: Final[Any]

    def __init__(self, context: Context, handle: int=0, stream_ref: object | None=None) -> None:
        ...

    def __dealloc__(self):
        ...

    @property
    def raw(self) -> int:
        """The driver's handle. Reading it here does not count as exposing it."""

    def append(self, stream, fences, work: Work):
        """Enqueue work that touches no memory, after some fences. Gives its own fence."""

    def poll(self, advance: bool) -> int:
        """Retire all that is complete. If that is all or nothing, it takes two queries at most."""

    def abandon(self) -> None:
        """Call everything complete. This is only for a simulator that has thrown its work away."""

@final
class Fence:
    """One submission as a point on a timeline, which the host or another stream can wait for."""
    timeline: Final[Timeline]
    ticket: Final[int]

    def __init__(self, timeline: Timeline, ticket: int) -> None:
        ...

    def done(self) -> bool:
        ...

    def done_by_itself(self) -> bool:
        """As `done`, but the simulator runs nothing to find out."""

    def wait(self, timeout: float=...) -> bool:
        ...

@final
class Wait:
    """Another timeline's ticket that a submission depends on, with the reason."""
    timeline: Final[Timeline]
    ticket: Final[int]
    cause: Final[int]
    earlier_mode: Final[int]

    def __dealloc__(self):
        ...

@final
class InFlight(Holder):
    """The streams that have work in flight. It keeps them alive until that is complete."""

    def __init__(self):
        ...

def busy_fences() -> list[Fence]:
    """The latest submission of every stream that has one in flight. Holders start theirs first."""
