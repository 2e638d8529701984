cimport cython

from ..memory.accesses cimport Extent
from ..memory.block cimport Block


@cython.final
cdef class Export:
    cdef readonly Block block
    cdef readonly object keep_alive
    cdef object on_drop
    cdef tuple libraries
    cdef list streams  # The consumer's at its birth, and the libraries' current ones at its death.


cdef Export new_export(Extent extent, object stream, tuple libraries)
cpdef object memory_pointer(start, nbytes, offset, object owner, Block block)
