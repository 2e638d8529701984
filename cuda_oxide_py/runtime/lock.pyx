"""The lock that puts submissions in one order.

The GIL guards its state, so taking it uncontended is two stores. It is handed straight to a
waiter: the holder lets go of the GIL only inside the lock, so a waiter that had to race for it
would always find it taken.
"""

from cpython.pythread cimport (
    WAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_get_thread_ident,
    PyThread_release_lock,
    PyThread_type_lock,
)

from ..errors import DeviceError

cdef bint locked = False
cdef long holder = 0
cdef Py_ssize_t waiters = 0
cdef PyThread_type_lock baton = PyThread_allocate_lock()
PyThread_acquire_lock(baton, WAIT_LOCK)


cdef int acquire() except -1:
    global locked, holder, waiters
    cdef long me = PyThread_get_thread_ident()
    if locked:
        if holder == me:
            raise DeviceError("a signal handler cannot submit work in the middle of a submission")
        waiters += 1
        with nogil:
            PyThread_acquire_lock(baton, WAIT_LOCK)
    locked, holder = True, me
    return 0


cdef void release() noexcept:
    global locked, holder, waiters
    holder = 0
    if waiters:
        waiters -= 1
        PyThread_release_lock(baton)
    else:
        locked = False
