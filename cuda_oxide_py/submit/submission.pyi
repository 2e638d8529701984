# Generated from submission.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""The one way by which anything reaches a stream: launch, copy, fill, replay or hand-over.

A submission gathers its accesses, settles its stream and its sink, and goes in one of three ways:

    run     Work that a call asks for. It is checked, and may be refused or wait at a cap.
    order   No work. The stream waits for the accesses' conflicts, as a `use` block begins.
    close   What a call that has returned still owes, such as the event after a `use` block or a
            batch's launches. Nothing may refuse it or hold it up.

The live sink, below, enqueues them. Two threads must never both find no conflict and then both
stamp their records. No lock is needed for that: `commit` runs no Python until it has stamped, and
allocates nothing that the collector tracks. So the GIL makes it atomic, and no finalizer or signal
handler can come inside it. Whatever can raise, block or run a user's code comes before it or after.
"""
from typing import final
from typing import Any, Final
from ..driver.work import Work
from ..memory.accesses import Accesses
from ..order.context import Context
from ..order.timeline import Fence
from ..typing import StreamLike
from .operands import Operands
from .sink import Sink

@final
class Submission(Operands):
    """Operands that are to be submitted once. With no `sink`, the enclosing blocks' takes them."""
    kind: Final[str | None]
    opening: Final[Submission | None]
    other_streams: Final[list[Any] | None]
    ticket: Final[int]
    waits: Final[list[Any]]

    def __init__(self, kind: str | None, stream: StreamLike | None=None, name: str | None=None, home: Context | None=None, accesses: Accesses | None=None, sink: Sink | None=None) -> None:
        ...

    def run(self, work: Work) -> int:
        ...

    def order(self) -> int:
        ...

    def close(self, work: Work | None=None) -> int:
        ...

    def closing(self) -> Submission:
        """The submission that ends the `use` block which this one begins."""

    @property
    def outlet(self) -> Sink:
        """The sink that gets it if no block's sink takes it."""

    @property
    def is_recorded(self) -> bool:
        """Whether its work goes into a graph, ours or another library's, and so does not run."""

    @property
    def fence(self) -> Fence | None:
        """Its place on the timeline, or None unless it has been enqueued."""

    def untrack(self) -> bool:
        """Forget the memory, so that it waits for nothing. False if nobody else could track it."""

    def ignore_sharers(self) -> None:
        """Order it only with our own records, and not with other libraries' streams."""

    def enqueue_bare(self, work: Work) -> None:
        """Hand the work to the driver and record nothing, as a stream that is capturing needs."""

@final
class Live(Sink):
    """The outlet that orders work, enqueues it, and keeps its memory."""

    def run(self, submission, work: Work) -> object:
        ...

    def order(self, submission) -> object:
        ...

    def close(self, submission, work: Work) -> object:
        ...

@final
class Spare:
    """Making and freeing a submission's objects would cost as much as all its checks."""
