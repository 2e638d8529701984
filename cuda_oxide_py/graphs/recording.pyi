# Generated from recording.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""One graph while it is being captured: the whole of a capture, or a body inside it.

A body is a graph of its own for the driver, and one node of the graph around it. That node's
accesses are known only when the body is complete, so it is given its edges then.
"""
from typing import Final
from ..driver.interface import Recorder
from ..driver.work import Work
from ..memory.accesses import Accesses
from ..order.history import Mode
from ..submit.stream import Stream
from ..views.view import View
from .layout import Layout
from .node import Captured
from .temporaries import Temporaries
from .torch_work import TorchWork

class Recording:
    """The caller holds the capture's lock, and has made its context current."""
    layout: Final[Layout]
    temporaries: Final[Temporaries]
    has_forks: bool

    def __init__(self, recorder: Recorder, stream: Stream, torch: TorchWork, kept: Accesses, calls: list[Captured]) -> None:
        ...

    def add(self, kind: str | None, name: str, accesses: Accesses, work: Work, enqueue) -> None:
        """Make a node of what `enqueue(work)` puts on the stream."""

    def gather(self, accesses: Accesses, kind: str) -> None:
        """Make the accesses of a node that is about to be added a part of the graph."""

    def keep(self, accesses: Accesses, kind: str | None=None) -> None:
        """With no `kind`, the accesses are not those of a node."""

    @property
    def unused(self) -> list[int]:
        """The driver's empty nodes that no work depends on."""

    def close(self) -> None:
        """Add what carries values across replays, and leave the frontier after every node."""

    def _copy(self, target: int, source: int, nbytes: int, after: frozenset[int], before: frozenset[int]) -> frozenset[int]:
        ...

class Body(Recording):
    """What the device repeats or skips. `flag` is the access to the array `view`, which decides."""

    def __init__(self, around: Recording, kind: str, flag: Accesses, view: View) -> None:
        ...

    @property
    def hides_memory(self) -> bool:
        """Whether any of its work so far may touch memory that we have not seen."""

    def touches(self, view: View, mode: Mode=Mode.READ) -> bool:
        """Whether the work that we have seen uses some of a view, in this mode or by writing."""

    def close(self) -> None:
        """End it, and add it to the graph around it."""

    def _enter(self, _: Work) -> None:
        ...
