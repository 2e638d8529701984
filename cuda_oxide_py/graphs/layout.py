"""Where each node goes in a graph that is being captured.

Capturing one stream gives a straight line of nodes, and capturing several would mean guessing
which work can overlap. But the driver lets a capture's frontier, the nodes that the next one will
depend on, be set by hand. So everything is captured on one stream, and before each node the
frontier is set to the nodes that its data needs.

CuPy's own code is captured too, and we cannot see its data. So between our nodes the frontier rests
on all the leaves. If it turns out to have moved, that code becomes a barrier: a node that comes
after all earlier ones and before all later ones. So does a launch that hides memory from us.
"""

from collections.abc import Callable

from ..driver.interface import Recorder
from ..memory.accesses import Accesses
from ..memory.block import Block
from ..order.context import Context
from ..order.history import Mode
from ..support.callsite import call_site
from .dependencies import Dependencies
from .node import HIDDEN, Call

# Resting on every leaf of a wide graph would be quadratic, so past this many they are joined.
_MOST_LOOSE_LEAVES = 32
# The driver's costs grow faster than a graph's width, and no GPU runs half this many kernels at
# once. So a node that would add one more branch is queued behind the oldest.
_MOST_BRANCHES = 256


class Layout:
    """The nodes of a capture, or of one body in it. Ours are numbers, and the driver's handles.

    Call `note_foreign_work` before any change, and `rest` after it.
    """

    def __init__(self, recorder: Recorder, context: Context, calls: list[Call]) -> None:
        self._recorder, self._dependencies = recorder, Dependencies(context)
        self.calls = calls  # One for each of our nodes.
        self.use_blocks: list[Accesses] = []  # Those that are open, the outermost first.
        self.unused: list[int] = []  # The driver's empty nodes since the last foreign work.
        self._tails: list[frozenset[int]] = []  # The driver's nodes at the end of each of ours.
        self._leaves: set[int] = set()  # The nodes that no other depends on.
        self._branches: dict[int, None] = {}  # The leaves that nothing is queued behind, in order.
        self._loose: set[int] = set()  # The leaves that no join stands for yet.
        self._barrier: set[int] = set()  # The latest barrier, if there is one.
        self._last_in_use_block: set[int] = set()
        self._resting_needs: set[int] = set()  # What the work of the open `use` blocks follows.
        self._resting_frontier: frozenset[int] = frozenset()
        # Whether the node that is being added waits for the one before it, and for no other.
        self.follows_last_alone = False

    @property
    def hides_memory(self) -> bool:
        """Whether any of its work may touch memory that it has not listed."""
        return bool(self._barrier or self._last_in_use_block)

    def add(
        self,
        kind: str,
        name: str,
        accesses: Accesses,
        enqueue: Callable[[], object],
        body: tuple[Call, ...] = (),
    ) -> None:
        """Capture what `enqueue` puts on the stream as one node, after those that it needs."""
        touched = [accesses, *self.use_blocks]
        is_barrier = accesses.opaque and not self.use_blocks  # A block names what its work hides.
        needs = set(self._leaves) if is_barrier else self._needs(touched)
        queued_behind = set[int]()
        if len(self._branches) >= _MOST_BRANCHES and self._branches.keys().isdisjoint(needs):
            oldest = next(iter(self._branches))
            queued_behind.add(oldest)
            del self._branches[oldest]
        direct = self._dependencies.direct(needs | queued_behind)
        self.follows_last_alone = direct == {len(self.calls) - 1}
        self._recorder.set_frontier(self._tails_of(direct))
        try:
            enqueue()
        finally:
            index = self._note_node(kind, name, touched, needs, body)
            if is_barrier:
                self._barrier = {index}

    def add_gate(self, block: Block) -> tuple[frozenset[int], int]:
        """Put an empty node between a block's earlier accesses and its later ones.

        Gives the driver's nodes that it follows, and the node itself.
        """
        whole = Accesses()
        whole.add_block(block, None, Mode.WRITE)
        touched = [whole, *self.use_blocks]
        # A `use` block may have read what a barrier wrote, with no need to name it.
        needs = self._needs(touched) | self._last_in_use_block
        before = self._frontier_for(needs)
        gate = self._recorder.join(before)
        self._recorder.set_frontier(frozenset({gate}))
        self._note_node(HIDDEN, HIDDEN, touched, needs)
        return before, gate

    def widen_use_block(self, written: Accesses) -> None:
        """Have the open `use` blocks write some more, which can give them more to wait for."""
        moves = not self._needs([written]) <= self._resting_needs
        if moves:
            self.note_foreign_work()
        self.use_blocks[0].merge(written, [None])  # The graph keeps it, and may reuse it.
        if moves:
            self.rest()

    def rest(self) -> None:
        """Set the frontier for whatever another library enqueues next."""
        if self.use_blocks:
            self._resting_needs = self._needs(self.use_blocks)
            frontier = self._frontier_for(self._resting_needs)
        else:
            frontier = self.end()
            if len(self._loose) > _MOST_LOOSE_LEAVES:
                self.unused.append(self._recorder.join(frontier))
                frontier, self._loose = frozenset(self.unused[-1:]), set()
        self._recorder.set_frontier(frontier)
        self._resting_frontier = frontier

    def end(self) -> frozenset[int]:
        """A frontier that follows every node, which the driver needs before it stops capturing."""
        return self._tails_of(self._loose).union(self.unused[-1:])

    def note_foreign_work(self) -> None:
        if self._recorder.frontier() == self._resting_frontier:
            return
        if self.use_blocks:
            self._note_node("use", "use", self.use_blocks, self._resting_needs)
        else:
            self._barrier = {self._note_node("foreign", "foreign", [], set(self._leaves))}
            self.unused = []
        self._resting_frontier = self._tails[-1]

    def _needs(self, touched: list[Accesses]) -> set[int]:
        needs = self._barrier | self._dependencies.needed_by(touched)
        # All `use` blocks are given one stream, and libraries keep a workspace for each stream.
        return needs | self._last_in_use_block if self.use_blocks else needs

    def _frontier_for(self, needs: set[int]) -> frozenset[int]:
        return self._tails_of(self._dependencies.direct(needs))

    def _tails_of(self, nodes: set[int]) -> frozenset[int]:
        return frozenset[int]().union(*(self._tails[node] for node in nodes))

    def _note_node(
        self,
        kind: str,
        name: str,
        touched: list[Accesses],
        needs: set[int],
        body: tuple[Call, ...] = (),
    ) -> int:
        """Note what has just been enqueued, after `needs`, as one node."""
        tail, site = self._recorder.frontier(), call_site()
        index = self._dependencies.add(needs, touched)
        self._tails.append(tail)
        for leaves in self._leaves, self._loose:
            leaves -= needs
            leaves.add(index)
        for need in needs:
            self._branches.pop(need, None)
        self._branches[index] = None
        if self.use_blocks:
            self._last_in_use_block = {index}
        self.calls.append(Call(kind, name, site, tuple(needs), body))
        return index
