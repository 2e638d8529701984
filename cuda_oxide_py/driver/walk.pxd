from libc.stdint cimport int64_t, uint64_t

from .table cimport Handle
from .work cimport KernelLaunch, Work

cdef enum:
    MOST_MOVES = 10  # It is as in builtin.cu, and few enough for a node to remember them all.

cdef struct Move:  # The two addresses must be equal modulo 16.
    uint64_t target, source, nbytes

cdef struct Elements:  # What the two sides of a copy have in common.
    int rank
    const int64_t* lengths
    int64_t itemsize

cdef struct Side:
    uint64_t address
    const int64_t* steps  # The strides, in bytes.


cdef Work copy_work(Handle kernel, Elements elements, Side target, Side source, bint as_launch)
cdef Work fill_work(Handle kernel, Elements elements, Side target, bytes pattern, bint as_launch)
cdef KernelLaunch moves_launch(Handle kernel, list moves)
