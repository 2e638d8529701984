cimport cython
from cpython.pythread cimport PyThread_type_lock


cdef struct Bell:
    PyThread_type_lock lock  # The sweeper sleeps on it, and ringing releases it.
    bint rung  # Whether a ring is yet to be answered. The GIL guards it.


cdef class Holder:
    cdef bint queued  # Whether it is among `queues.holders`.

    cdef int request_sweep(self) except -1
    cdef bint holds_any(self) noexcept
    cdef int sweep(self, bint thorough) except -1
    cdef int hurry(self) except -1


@cython.final
cdef class Cache(Holder):
    cdef dict entries

    cdef int put(self, object key, object value) except -1


@cython.final
cdef class Queues:
    cdef list trash, holders
    cdef list postponed  # Trash whose free waits for the device, and so for an idle moment.
    cdef unsigned long long postponed_bytes
    cdef Py_ssize_t open_holds  # How many `testing.hold` blocks are open.
    cdef dict releases  # The pending releases, by the thread that caused them.
    cdef set releasing  # The threads that are in the middle of one.
    cdef list leaked  # What must never be freed, since the device may still be using it.
    cdef bint closed  # Whether the process is ending or has forked, so that nothing is freed.
    cdef unsigned long long submissions  # Counted so that the sweeper can tell an idle program.
    cdef Bell work_bell, trash_bell


cdef Queues queues

cpdef discard(object thing)
cpdef discard_postponed()
cpdef add_release(object call)
cdef int hurry_all() except -1
cpdef int run_own_releases() except -1
