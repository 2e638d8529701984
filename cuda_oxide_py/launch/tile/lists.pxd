cimport cython
from libc.stdint cimport uint64_t

from ...order.history cimport Mode
from ...submit.operands cimport Operands
from ...views.view cimport View

cdef struct Range:  # Of addresses. A `Region` begins with one.
    uint64_t start, end


@cython.final
cdef class TileList:
    cdef list views
    cdef list options  # For each item, its `ox.arg` or None.
    cdef uint64_t facts[2]  # What is true of every item, as in a view's `tile_facts`.
    cdef bytes table
    cdef bytes ranges  # The items' memory, as ranges that ascend and do not overlap.

    cdef int check_statics(self, leaf) except -1
    cdef int add_items(self, Operands operands, Mode mode) except -1
    cdef View first(self)


cdef TileList tile_list(object given, Mode mode, Operands operands)
cdef bint ranges_meet(const Range* a, Py_ssize_t count, const Range* b, Py_ssize_t more) noexcept
