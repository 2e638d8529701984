cimport cython
from cpython.ref cimport PyObject
from libc.stdint cimport uint64_t

from .region cimport Region, same
from .timeline cimport Timeline

cpdef enum Mode:
    READ
    WRITE
    ATOMIC  # A write that commutes with other atomic ones.

cdef enum:
    MODES = 3

cdef struct Record:  # One access, as a node of a tree.
    Region region
    PyObject* timeline
    uint64_t ticket
    uint64_t reach  # The largest `region.end` in this node's subtree.
    # Unless `period` is 0, the subtree's bytes all lie from `low` to `high` past a multiple of it.
    uint64_t period, low, high
    Record* left
    Record* right


@cython.final
cdef class History:
    cdef list claims  # The open borrows over the same memory. None until there has been one.
    cdef Record* latest  # The last to be stamped, or NULL if anything has changed since then.
    cdef Mode latest_mode
    cdef Record* roots[MODES]
    cdef Py_ssize_t count  # How many records it has, dead ones included.
    cdef Py_ssize_t purge_at  # The count at which the dead ones are next cleared.

    cdef int find_conflicts(
        self, const Region* region, Mode mode, Timeline waiter, list waits, Py_ssize_t cause
    ) except -1
    cdef Record* last_pending(self, const Region* region, Timeline besides) noexcept
    cdef int stamp(
        self, const Region* region, Mode mode, Timeline timeline, uint64_t ticket
    ) except -1
    cdef int add(
        self, const Region* region, Mode mode, Timeline timeline, uint64_t ticket
    ) except -1
    cdef Py_ssize_t count_overlaps(self, const Region* region, Mode mode) except -1
    cdef Region take_overlaps(self, const Region* region, Mode mode, list waits) except *
    cdef int absorb(self, History other) except -1
    cdef void purge(self) noexcept


cdef History shared

cdef inline bint conflict(Mode later, Mode earlier) noexcept:
    """The one rule of order. Reads commute with reads, and atomic accesses with atomic ones."""
    return later == WRITE or later != earlier


cdef inline bint repeats_latest(
    History history, const Region* region, Mode mode, Timeline timeline
) noexcept:
    """Such an access has no new conflicts, and can take over the record. Loops are full of them."""
    cdef Record* latest = history.latest
    return (
        latest != NULL and latest.timeline == <PyObject*>timeline and history.latest_mode == mode
        and same(&latest.region, region)
    )
