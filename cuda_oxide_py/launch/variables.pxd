cimport cython

from ..memory.accesses cimport Accesses


@cython.final
cdef class Variables:
    cdef list used  # Each is a view, its mode, and whether it is polled.
    cdef bint hides

    cdef int add(self, Accesses accesses) except -1
