cimport cython


cdef class Sink:
    cdef bint open  # False once its block has ended.
    cdef Sink enclosing  # The sink that was in force where its block began.
    cdef bint defers  # Whether it can keep kernel launches, to send them in groups.

    cpdef submit(self, submission, work)


cdef class Passing(Sink):
    pass


@cython.final
cdef class Scope:
    # The settings. A None leaves the choice to the call.
    cdef readonly object stream, context, policy
    cdef readonly object run  # The op whose step is being taken.
    cdef readonly tuple use_blocks  # The borrow of each enclosing `ox.use` block.
    cdef Sink innermost_sink  # It may have closed, so read it through `current_sink`.

    # The block that made this scope.
    cdef Scope parent
    cdef object owner  # The block's context manager, or None once the block has ended.
    cdef object frame  # The frame of the block if it is in a generator or coroutine, else None.
    cdef dict changes

    cdef Sink current_sink(self)


cdef Sink live

cpdef Scope current_scope()
cdef bint is_inside(Sink sink) except -1
cdef int enter_scope(object owner, dict changes) except -1
cdef int leave_scope(object owner, object error) except -1
