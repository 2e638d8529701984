from libc.stdint cimport uint64_t


cpdef int note_address(object storage) except -1
cpdef object storage_at(uint64_t address)
