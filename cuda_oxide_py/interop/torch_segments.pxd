from libc.stdint cimport uint64_t


cdef bint is_kept_for(uint64_t address, object stream) except -1
