from libc.stdint cimport int64_t, uint64_t

from .table cimport Handle
from .work cimport Work

cdef struct Elements:  # What the two sides of a copy have in common.
    int rank
    const int64_t* lengths
    int64_t itemsize

cdef struct Side:
    uint64_t address
    const int64_t* steps  # The strides, in bytes.


cdef Work copy_work(Handle kernel, Elements elements, Side target, Side source, bint as_launch)
cdef Work fill_work(Handle kernel, Elements elements, Side target, bytes pattern, bint as_launch)
