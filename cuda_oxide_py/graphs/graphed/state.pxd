cimport cython
from libc.stdint cimport uint64_t


@cython.final
cdef class Words:
    cdef char* data
    cdef Py_ssize_t length, capacity

    cdef inline int add(self, uint64_t word) except -1
    cdef int add_bytes(self, const char* data, Py_ssize_t length) except -1


@cython.final
cdef class State:
    cdef object reach
    cdef State within
    cdef dict kinds, slots, namespaces, elements  # These are the reach's.
    cdef frozenset codes
    cdef bint needs_addresses
    cdef frozenset attributes  # None if every attribute counts.
    cdef Words words, layouts  # What it says of all but the arrays, and of them.
    cdef dict seen, seen_arrays  # The index of each node and each array, by its id.
    cdef Py_ssize_t room, depth, parent
    cdef bint has_tensors

    cdef readonly bytes key  # Two states with the same key can be served by the same graph.
    cdef readonly list named  # type: list[Any]  # The objects whose addresses are in the key.
    cdef readonly list nodes  # type: list[Any]  # The objects that have an identity, but no arrays.
    cdef readonly list arrays  # type: list[Any]
    cdef readonly list views  # type: list[View]  # One for each array.
    # The arrays whose bytes overlap are a group. Each has its bounds and its arrays' indices.
    cdef readonly list groups  # type: list[tuple[int, int, list[int]]]
    cdef readonly list streams  # type: list[Any]
    # These are None unless the walk was detailed.
    cdef readonly list edges  # type: list[Edge]
    cdef readonly list holders  # type: list[tuple[Any, Any]]  # Each has the names that count.
