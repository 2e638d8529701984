"""Where each node goes in a graph that is being captured.

Capturing one stream gives a straight line of nodes, and capturing several would mean guessing
which work can overlap. But the driver lets a capture's frontier, the nodes that the next one will
depend on, be set by hand. So everything is captured on one stream, and before each node the
frontier is set to the nodes that its data needs.

CuPy's own code is captured too, and we cannot see its data. So between our nodes the frontier rests
on all the leaves. If it turns out to have moved, that code becomes a barrier: a node that comes
after all earlier ones and before all later ones. So does a launch that hides memory from us.
"""

cimport cython

from ..driver.work cimport Work
from ..memory.accesses cimport Accesses
from ..order.history cimport WRITE
from .planner cimport WINDOW, Planner

from ..support.callsite import call_site
from .node import HIDDEN, Captured

# Resting on every leaf of a wide graph would be quadratic, so past this many they are joined.
_MOST_LOOSE_LEAVES = 32
# The driver's costs grow faster than a graph's width, and no GPU runs half this many kernels at
# once. So a node that would add one more branch is queued behind the oldest.
_MOST_BRANCHES = 256


@cython.final
cdef class Layout:
    """The nodes of a capture, or of one body in it. Ours are numbers, and the driver's handles.

    Call `note_foreign_work` before any change, and `rest` after it.
    """

    cdef object recorder
    cdef Planner planner
    cdef readonly list calls  # One for each of our nodes.
    cdef readonly list use_blocks  # The accesses of those that are open, the outermost first.
    cdef readonly list unused  # The driver's empty nodes since the last foreign work.
    cdef readonly list tails  # The driver's nodes at the end of each of ours.
    cdef set leaves  # The nodes that no other depends on.
    cdef dict branches  # The leaves that nothing is queued behind, in order.
    cdef set loose  # The leaves that no join stands for yet.
    cdef Py_ssize_t barrier, last_in_use_block  # Each is -1 if there is none.
    cdef set resting_needs  # What the work of the open `use` blocks follows.
    cdef frozenset resting_frontier
    cdef frozenset frontier  # Where the driver's was last seen or put, or None if that is unknown.

    def __init__(self, recorder, list calls) -> None:
        self.recorder, self.planner, self.calls = recorder, Planner(), calls
        self.use_blocks, self.unused, self.tails, self.branches = [], [], [], {}
        self.leaves, self.loose, self.resting_needs = set(), set(), set()
        self.barrier = self.last_in_use_block = -1
        self.resting_frontier = frozenset()

    @property
    def hides_memory(self) -> bool:
        """Whether any of its work may touch memory that it has not listed."""
        return self.barrier >= 0 or self.last_in_use_block >= 0

    @property
    def has_use_blocks(self) -> bool:
        return bool(self.use_blocks) or self.last_in_use_block >= 0

    def is_behind_barrier(self, Py_ssize_t node) -> bool:
        """Whether all that is yet to come will follow a node. For -1, which is none, it is true."""
        if node <= self.barrier:
            return True
        return not self.use_blocks and self.recorder.frontier() != self.resting_frontier

    def add(
        self, str kind: str | None, str name, Accesses accesses, Work work, enqueue, tuple body=()
    ) -> None:
        """Capture what `enqueue(work)` puts on the stream as one node, after those it needs."""
        cdef list touched = [accesses, *self.use_blocks]
        # A `use` block names what its work hides.
        cdef bint is_barrier = accesses.opaque and not self.use_blocks
        self.planner.join_crowds(accesses, self._join)
        cdef set needs = set(self.leaves) if is_barrier else self.needs_of(touched)
        cdef list direct = self.direct(needs)
        if len(self.branches) >= _MOST_BRANCHES and self.branches.keys().isdisjoint(needs):
            oldest = next(iter(self.branches))
            del self.branches[oldest]
            direct = self.direct(needs | {oldest})
        # A programmatic launch would overlap all that it depends on, but expects the last call.
        if len(direct) != 1 or direct[0] != len(self.calls) - 1:
            work.forbid_early_start()
        self.move_to(self.tails_of(direct))
        try:
            enqueue(work)
        finally:
            index = self.note_node(kind, name, touched, needs, body)
            if is_barrier:
                self.barrier = index

    def begin_use(self, Accesses accesses) -> None:
        self.planner.join_crowds(accesses, self._join)
        self.use_blocks.append(accesses)

    def add_gate(self, block: object) -> tuple[frozenset[int], int]:
        """Put an empty node between a block's earlier accesses and its later ones.

        Gives the driver's nodes that it follows, and the node itself.
        """
        whole = Accesses()
        whole.add_block(block, None, WRITE)
        touched = [whole, *self.use_blocks]
        needs = self.needs_of(touched)
        # A `use` block may have read what a barrier wrote, with no need to name it.
        if self.last_in_use_block >= 0:
            needs.add(self.last_in_use_block)
        return self._join(needs, touched)

    def _join(self, set needs, list touched=None):
        before = self.tails_of(self.direct(needs))
        node = self.recorder.join(before)
        self.recorder.set_frontier(frozenset({node}))
        self.note_node(HIDDEN, HIDDEN, touched or [], needs, ())
        return before, node

    def widen_use_block(self, Accesses written) -> None:
        """Have the open `use` blocks write some more, which can give them more to wait for."""
        moves = not self.needs_of([written]) <= self.resting_needs
        if moves:
            self.note_foreign_work()
        self.use_blocks[0].merge(written, [None])  # The graph keeps it, and may reuse it.
        if moves:
            self.rest()

    def rest(self) -> None:
        """Set the frontier for whatever another library enqueues next."""
        if self.use_blocks:
            self.resting_needs = self.needs_of(self.use_blocks)
            frontier = self.tails_of(self.direct(self.resting_needs))
        else:
            frontier = self.end()
            if len(self.loose) > _MOST_LOOSE_LEAVES:
                self.unused.append(self.recorder.join(frontier))
                frontier, self.loose = frozenset(self.unused[-1:]), set()
        self.move_to(frontier)
        self.resting_frontier = frontier

    cpdef frozenset end(self):
        """A frontier that follows every node, which the driver needs before it stops capturing."""
        tails = self.tails_of(list(self.loose))
        return tails.union(self.unused[-1:]) if self.unused else tails

    def note_foreign_work(self) -> None:
        self.frontier = self.recorder.frontier()
        if self.frontier is self.resting_frontier or self.frontier == self.resting_frontier:
            return
        if self.use_blocks:
            self.note_node("use", "use", self.use_blocks, self.resting_needs, ())
        else:
            self.barrier = self.note_node("foreign", "foreign", [], set(self.leaves), ())
            self.unused = []
        self.resting_frontier = self.tails[-1]

    def leave(self) -> None:
        """Put the frontier after every node, for a body to be captured and to move it."""
        self.move_to(self.end())
        self.frontier = None

    cdef int move_to(self, frozenset frontier) except -1:
        if frontier is not self.frontier:
            self.frontier = None
            self.recorder.set_frontier(frontier)
            self.frontier = frontier
        return 0

    cdef set needs_of(self, list touched):
        cdef list found = [] if self.barrier < 0 else [self.barrier]
        # All `use` blocks are given one stream, and libraries keep a workspace for each stream.
        if self.use_blocks and self.last_in_use_block >= 0:
            found.append(self.last_in_use_block)
        for accesses in touched:
            self.planner.find(<Accesses>accesses, found)
        return set(found)

    cdef list direct(self, set needs):
        """The needs of the next node, without most of those that another of them implies."""
        cdef list direct = list(needs)
        self.planner.drop_implied(direct)
        # This catches the commonest edge beyond the window: to an input that every node reads.
        if len(direct) > 1 and min(direct) < len(self.calls) - WINDOW + 64:
            implied = set().union(*[needs.intersection(self.calls[need].needs) for need in needs])
            return [need for need in direct if need not in implied]
        return direct

    cdef frozenset tails_of(self, list nodes):
        if len(nodes) == 1:
            return self.tails[nodes[0]]
        return frozenset().union(*[self.tails[node] for node in nodes])

    cdef Py_ssize_t note_node(
        self, str kind, str name, list touched, set needs, tuple body
    ) except -1:
        """Note what has just been enqueued, after `needs`, as one node."""
        self.frontier, site = self.recorder.frontier(), call_site()
        index = self.planner.add(list(needs))
        for accesses in touched:
            self.planner.stamp(<Accesses>accesses)
        self.tails.append(self.frontier)
        for need in needs:
            self.leaves.discard(need)
            self.loose.discard(need)
            self.branches.pop(need, None)
        self.leaves.add(index)
        self.loose.add(index)
        self.branches[index] = None
        if self.use_blocks and touched:
            self.last_in_use_block = index
        # A few needs are kept as a tuple, which is smaller, and which the collector soon ignores.
        kept = needs if len(needs) > 8 else tuple(needs)
        self.calls.append(tuple.__new__(Captured, (kind, name, site, kept, body)))
        return index
