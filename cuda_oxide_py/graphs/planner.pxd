cimport cython
from libc.stdint cimport uint64_t

from ..memory.accesses cimport Accesses
from ..order.history cimport History

cdef enum:
    WORDS = 8
    WINDOW = 64 * WORDS


cdef struct Ancestors:  # Node n is bit n % 64 of word n // 64 % WORDS.
    uint64_t words[WORDS]


@cython.final
cdef class Planner:
    cdef History history
    cdef list chains  # For each node, the timeline of the chain that ends with it, or None.
    cdef list waits  # Empty, but for a moment in `find`.
    cdef Py_ssize_t crowded  # How many records have been met in crowds.
    cdef Ancestors* ancestors  # Those of the nodes in the window, as a ring.

    cdef int find(self, Accesses accesses, list needs) except -1
    cdef int drop_implied(self, list needs) except -1
    cdef Py_ssize_t add(self, list needs) except -1
    cdef int stamp(self, Accesses accesses) except -1
    cdef int join_crowds(self, Accesses accesses, object join) except -1
