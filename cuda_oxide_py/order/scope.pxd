cimport cython


@cython.final
cdef class Scope:
    # The settings. A None leaves the choice to the call.
    cdef readonly object stream, context, policy
    cdef readonly object run  # The op whose step is being taken.
    cdef readonly tuple use_blocks  # The borrow of each enclosing `ox.use` block.
    cdef object sink  # That of the innermost block which has one. It may have closed since.
    # The block that made this scope.
    cdef Scope parent
    cdef object owner  # The block's context manager, or None once the block has ended.
    cdef object frame  # The frame of the block if it is in a generator or coroutine, else None.
    cdef dict changes


cpdef Scope current_scope()
cdef bint is_inside(object owner) except -1
cdef int enter_scope(object owner, dict changes) except -1
cdef int leave_scope(object owner, object error) except -1
