# Generated from accesses.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""What one piece of work touches: for each array, its bytes and whether they are read or written.

A launch, a borrow and a whole graph all come down to such a list, so it knows nothing of streams
or of enqueueing. A launch has to build one in tens of nanoseconds, so the items are C structs.
"""
from typing import final
from typing import Any, Final
from ..order.history import History, Mode
from ..order.timeline import Fence, Timeline
from .block import Block
from .borrows import Borrow

class Extent:
    """Some bytes of a block, with the rights to them. A view adds a shape and an element type."""
    _block: Final[Block]
    _keep_alive: Final[Any]
    _use_hook: Final[Any]
    _autograd: Any
    _borrow: Final[Borrow | None]
    _readonly: Final[bool]

    def _check_open(self) -> int:
        ...

    def _overlaps(self, other: Extent) -> bool:
        ...

    def _covers(self, other: Extent) -> bool:
        ...

@final
class Accesses:
    """A list of accesses, which keeps their memory alive for as long as it lives itself."""
    opaque: bool
    holds: Final[list[Any] | None]
    tensors: list[Any] | None

    def __dealloc__(self):
        ...

    def add(self, extent: Extent, mode: Mode) -> int:
        """Raises if the extent is closed, or read-only and to be written."""

    def add_block(self, block: Block, keep_alive: object, mode: Mode, region: object | None=None) -> None:
        """Add all of a block, or a region of it, whatever the rights of its views."""

    def hold(self, thing: object) -> None:
        """Keep an object alive until the work is complete."""

    def merge(self, other: Accesses, keep_alives: list[Any] | None=None) -> None:
        """Take on another's accesses, as a graph does. Only the runtime could track the result.

        With `keep_alives`, it keeps one of those for each access, in place of the other's.
        """

    def tell_autograd(self) -> int:
        ...

    def listed(self) -> list[tuple[Block, object, dict[str, int], Mode]]:
        """The block, keep-alive, region and mode of each access."""

    def stores_only(self) -> list[bool]:
        """For each access, whether a kernel is known to load none of its bytes."""

    def select(self, wanted: list[Any]) -> Accesses:
        """A copy with only the accesses whose item in `wanted` is true."""

    def reaches(self, extent: Extent, mode: Mode) -> bool:
        """Whether any access may overlap an extent. Unless `mode` is READ, only writes count."""

    def is_shared_with(self, library: object) -> bool:
        ...

    @property
    def is_merged(self) -> bool:
        """Whether others have been merged into it, as a graph's nodes are."""

    def check_borrows(self) -> int:
        """Raise if an open borrow forbids an access. Unless it raises, it runs no Python."""

    def claim(self, borrow: Borrow) -> None:
        """Put every access under a borrow: shared for reads, and exclusive for the others."""

    def conflicts(self, history: History | None=None) -> list[Fence]:
        """For each timeline, the latest fence that this work depends on, complete or not."""

    def stamp(self, history: History | None, timeline: Timeline, ticket: int) -> int:
        """Record the accesses under a ticket. With no `history`, each block's is used."""
