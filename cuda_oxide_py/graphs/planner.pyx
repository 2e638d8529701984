"""Which earlier nodes a node of a graph has to wait for, in constant time for each node.

Captures and batches both plan with it. The nodes are numbered from 0 and laid out in chains, each
of which is a timeline that never completes. So the history that orders live work on streams orders
these too, and its answer has one node for each chain. A node's ticket is its number plus one.

Many of those edges are implied by others. The driver schedules a graph better without them, but
knowing every node's ancestors takes quadratic memory. So they are known only within a window.

Apart from `join_crowds`, nothing here runs Python or allocates what the collector tracks.
"""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.string cimport memset

from ..compat.cpython cimport pop_last
from ..order.history cimport MODES, Mode, conflict
from ..order.timeline cimport Timeline, Wait

cdef enum:
    CROWD = 16  # More records than this, which one access conflicts with, are a crowd.
    # Crowds get edges of their own until they have had so many, and so many more for each node.
    FREE_EDGES = 4096
    EDGES_PER_NODE = 8


@cython.final
cdef class Planner:
    def __cinit__(self):
        self.history, self.chains, self.waits = History(), [], []
        self.ancestors = <Ancestors*>PyMem_Malloc(WINDOW * sizeof(Ancestors))
        if self.ancestors == NULL:
            raise MemoryError

    def __dealloc__(self):
        PyMem_Free(self.ancestors)

    cdef int find(self, Accesses accesses, list needs) except -1:
        """Add the nodes that these accesses conflict with to `needs`."""
        accesses.find_conflicts(self.history, None, self.waits)
        while self.waits:
            needs.append((<Wait>pop_last(self.waits)).ticket - 1)
        return 0

    cdef int drop_implied(self, list needs) except -1:
        """Leave out the next node's needs that another of them implies, within the window."""
        cdef Ancestors implied
        cdef Py_ssize_t need, kept = 0, count = len(needs)
        if count < 2:
            return 0
        inherit(self, needs, &implied)
        for position in range(count):
            need = needs[position]
            if need < first_known(self) or not implied.words[need // 64 % WORDS] >> need % 64 & 1:
                needs[kept] = needs[position]
                kept += 1
        for _ in range(count - kept):
            pop_last(needs)
        return 0

    cdef Py_ssize_t add(self, list needs) except -1:
        """Add a node that comes after `needs`, and give its number."""
        cdef Py_ssize_t need, index = len(self.chains), chain_end = -1
        cdef Ancestors* own = &self.ancestors[index % WINDOW]
        inherit(self, needs, own)
        for need in needs:
            if need >= first_known(self):
                own.words[need // 64 % WORDS] |= 1ULL << need % 64
            if need > chain_end and self.chains[need] is not None:
                chain_end = need
        if chain_end < 0:
            self.chains.append(Timeline.__new__(Timeline))
        else:
            self.chains.append(self.chains[chain_end])
            self.chains[chain_end] = None
        return index

    cdef int stamp(self, Accesses accesses) except -1:
        """Record accesses as those of the latest node."""
        return accesses.stamp(self.history, <Timeline>self.chains[-1], len(self.chains))

    cdef int join_crowds(self, Accesses accesses, object join) except -1:
        """Keep many nodes that each follow many others from taking a quadratic number of edges.

        `join(needs)` must add an empty node. One record of that then stands for the crowd's, over
        all their bytes. It can order more than the data needs, so it is only a last resort.
        """
        cdef Py_ssize_t index, count
        cdef int mode
        for index in range(accesses.count):
            access = &accesses.items[index]
            for mode in range(MODES):
                if conflict(access.mode, <Mode>mode):
                    count = self.history.count_overlaps(&access.region, <Mode>mode)
                    if count > CROWD and is_over_budget(self, count):
                        waits = []
                        span = self.history.take_overlaps(&access.region, <Mode>mode, waits)
                        join({(<Wait>wait).ticket - 1 for wait in waits})
                        self.history.add(&span, <Mode>mode, self.chains[-1], len(self.chains))
        return 0


cdef inline bint is_over_budget(Planner self, Py_ssize_t edges) noexcept:
    if self.crowded + edges > FREE_EDGES + EDGES_PER_NODE * len(self.chains):
        return True
    self.crowded += edges
    return False


cdef inline Py_ssize_t first_known(Planner self) noexcept:
    """Where the window of the next node begins. It moves a word at a time."""
    return max(len(self.chains) // 64 - WORDS + 1, 0) * 64


cdef inline int inherit(Planner self, list needs, Ancestors* found) except -1:
    """Gather the ancestors of `needs` that are in the next node's window."""
    cdef Py_ssize_t need, word, first = first_known(self)
    memset(found, 0, sizeof(Ancestors))
    for need in needs:
        for word in range(first // 64, need // 64 + 1):
            found.words[word % WORDS] |= self.ancestors[need % WINDOW].words[word % WORDS]
    return 0
