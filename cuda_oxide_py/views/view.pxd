from libc.stdint cimport int64_t, uint64_t

from ..memory.accesses cimport Extent

cdef enum:
    MAX_NDIM = 16


cdef class View(Extent):
    cdef readonly uint64_t _address  # Its first element's, which need not be its lowest byte.
    cdef readonly bint _contiguous
    cdef object element  # Its NumPy dtype.
    cdef int64_t itemsize, count  # The bytes of one element, and the number of elements.
    cdef int rank
    cdef uint64_t tile_facts[2]  # What Tile code may assume. Zero until its first Tile launch.
    cdef int64_t lengths[MAX_NDIM]  # The shape, of which the first `rank` items count.
    cdef int64_t steps[MAX_NDIM]  # The strides, in bytes.
    cdef public object _exported_storage  # What outlasts `close`, once a consumer may hold this.
    cdef object __weakref__

    cpdef int _check_open(self) except -1
    cdef int set_element(self, object dtype) except -1
    cdef int set_shape(self, object shape) except -1
    cdef int set_strides(self, object strides) except -1
    cdef int measure(self) except -1
    cdef View sibling(self, type cls)


cpdef View staging_for(View view)
