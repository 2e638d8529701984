from libc.stdint cimport int64_t, uint64_t

from ..runtime.block cimport Extent

cdef enum:
    MAX_NDIM = 16

cdef class View(Extent):
    cdef readonly uint64_t _address
    cdef readonly bint _contiguous
    cdef object element
    cdef int64_t itemsize, count
    cdef int rank
    cdef uint64_t tile_facts[2]  # worked out at its first Tile launch
    cdef int64_t lengths[MAX_NDIM]
    cdef int64_t steps[MAX_NDIM]
    cdef object __weakref__

    cdef int set_element(self, object dtype) except -1
    cdef int set_shape(self, object shape) except -1
    cdef int set_strides(self, object strides) except -1
    cdef int measure(self) except -1
    cdef View sibling(self, type cls)
