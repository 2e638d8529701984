# Generated from layout.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""Where each node goes in a graph that is being captured.

Capturing one stream gives a straight line of nodes, and capturing several would mean guessing
which work can overlap. But the driver lets a capture's frontier, the nodes that the next one will
depend on, be set by hand. So everything is captured on one stream, and before each node the
frontier is set to the nodes that its data needs.

CuPy's own code is captured too, and we cannot see its data. So between our nodes the frontier rests
on all the leaves. If it turns out to have moved, that code becomes a barrier: a node that comes
after all earlier ones and before all later ones. So does a launch that hides memory from us.
"""
from typing import final
from typing import Any, Final
from ..driver.work import Work
from ..memory.accesses import Accesses
_MOST_LOOSE_LEAVES = 32
_MOST_BRANCHES = 256

@final
class Layout:
    """The nodes of a capture, or of one body in it. Ours are numbers, and the driver's handles.

    Call `note_foreign_work` before any change, and `rest` after it.
    """
    calls: Final[list[Any]]
    use_blocks: Final[list[Any]]
    unused: Final[list[Any]]
    tails: Final[list[Any]]

    def __init__(self, recorder, calls: list[Any]) -> None:
        ...

    @property
    def hides_memory(self) -> bool:
        """Whether any of its work may touch memory that it has not listed."""

    @property
    def has_use_blocks(self) -> bool:
        ...

    def is_behind_barrier(self, node: int) -> bool:
        """Whether all that is yet to come will follow a node. For -1, which is none, it is true."""

    def add(self, kind: str | None, name: str, accesses: Accesses, work: Work, enqueue, body: tuple[Any, ...]=()) -> None:
        """Capture what `enqueue(work)` puts on the stream as one node, after those it needs."""

    def begin_use(self, accesses: Accesses) -> None:
        ...

    def add_gate(self, block: object) -> tuple[frozenset[int], int]:
        """Put an empty node between a block's earlier accesses and its later ones.

        Gives the driver's nodes that it follows, and the node itself.
        """

    def _join(self, needs: set[Any], touched: list[Any] | None=None):
        ...

    def widen_use_block(self, written: Accesses) -> None:
        """Have the open `use` blocks write some more, which can give them more to wait for."""

    def rest(self) -> None:
        """Set the frontier for whatever another library enqueues next."""

    def end(self) -> frozenset:
        """A frontier that follows every node, which the driver needs before it stops capturing."""

    def note_foreign_work(self) -> None:
        ...

    def leave(self) -> None:
        """Put the frontier after every node, for a body to be captured and to move it."""
