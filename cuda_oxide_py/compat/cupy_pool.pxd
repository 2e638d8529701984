cpdef bint is_reused_on(object memory, size_t stream) except -1
