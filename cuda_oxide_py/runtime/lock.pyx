"""The lock that puts submissions in one order.

The GIL guards its state, so taking it uncontended is two stores. It is handed straight to a
waiter: the holder lets go of the GIL only inside the lock, so a waiter that had to race for it
would always find it taken.
"""

from cpython.pythread cimport (
    WAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_release_lock,
    PyThread_type_lock,
)

from ..errors import DeviceError

cdef PyThread_type_lock baton = PyThread_allocate_lock()
PyThread_acquire_lock(baton, WAIT_LOCK)


cdef int wait_for_turn() except -1:
    global waiters
    if holder == this_thread():
        raise DeviceError("a signal handler cannot submit work in the middle of a submission")
    waiters += 1
    with nogil:
        PyThread_acquire_lock(baton, WAIT_LOCK)
    return 0


cdef void pass_on() noexcept:
    global holder, waiters
    holder = NULL
    waiters -= 1
    PyThread_release_lock(baton)
