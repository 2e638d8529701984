cimport cython

from ..driver.table cimport Handle, Status
from .scope cimport Scope

cdef enum:
    RELAXED = 2  # The capture mode in which a call cannot ruin another thread's capture.
    MORE_EVENTS = 64

cdef struct PooledEvent:
    Handle handle
    Py_ssize_t users  # The ticket that it marks, and the waits for it that are not yet enqueued.
    PooledEvent* next  # The rest of the free list.


@cython.final
cdef class Context:
    cdef Handle handle
    cdef readonly int _ordinal  # The number of its device.
    cdef readonly Context _primary  # Its device's primary context, which may be itself.
    cdef readonly object _properties  # type: DeviceProperties
    cdef readonly dict _streams  # The runtime's own streams in it, by their role.
    cdef object _device
    cdef set peers  # The contexts whose storage it may use.
    cdef int multiprocessors
    # These are the runtime's own. Only a primary context has them.
    cdef Handle copy_kernel, fill_kernel, moves_kernel
    cdef PooledEvent* free_events
    cdef dict spare_blocks  # The pool's free blocks in it, by their size and origin.
    cdef object __weakref__

    cdef Status enter(self, bint* pushed) noexcept nogil
    cdef int stock_events(self, int count) except -1
    cdef PooledEvent* take_event(self) except NULL
    cdef void release_event(self, PooledEvent* event) noexcept


cdef void leave(bint pushed) noexcept nogil
cpdef Context primary_context(int ordinal)
cdef Context context_of_stream(size_t handle, Context guess)
cdef Context default_context(Scope scope)
cdef int check_default_stream(Context context) except -1
