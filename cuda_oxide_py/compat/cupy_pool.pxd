cpdef bint is_reused_on(object array, size_t stream) except -1
