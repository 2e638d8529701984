cimport cython
from cpython.ref cimport PyObject
from libc.stdint cimport uint64_t

from ..driver.table cimport Handle, Query, Status
from ..driver.work cimport Work
from .deferred cimport Holder
from .context cimport Context, PooledEvent

cdef enum:
    LEGACY = 1  # The driver's handles for its two kinds of default stream.
    PER_THREAD = 2

cdef struct Slot:  # One ticket in flight.
    PooledEvent* event
    PyObject* holds  # NULL, or objects that the sweeper drops once the ticket is complete.
    PyObject* blocks  # NULL, or a list of blocks for the pool to look at then.

cdef struct Waited:  # The latest ticket of another timeline that this one has waited for.
    uint64_t serial, ticket


@cython.final
cdef class Timeline:
    cdef readonly uint64_t issued, completed
    cdef uint64_t recorded  # Written without the GIL, so it is accessed atomically.
    cdef uint64_t sleepers  # How many threads sleep until `recorded` rises. Also atomic.
    cdef Slot* slots  # A ring that is indexed by ticket. Its capacity is a power of two.
    cdef uint64_t capacity
    cdef bint behind  # Whether the GPU, and not the host, set the pace when that was last asked.
    cdef Waited* waited  # NULL until the first wait; then a small table, indexed by serial.
    cdef Py_ssize_t position  # Where `add_wait` last put it, which is checked before use.

    cdef readonly uint64_t serial  # The number by which traces and reports name the stream.
    cdef readonly Context context
    cdef Handle handle
    cdef unsigned long long identity  # The driver's id, or 0 for a default or capturing stream.
    cdef bint permanent  # Whether the stream is never destroyed.
    cdef public bint exposed  # Whether others know the handle, and may enqueue or capture on it.
    cdef int suits_groups  # Whether a batch may keep its launches: 1 or -1, and 0 until one asks.
    cdef bint has_attributes  # Whether it had any that a node lacks, when that was last asked.
    cdef uint64_t launches  # How many have had their route chosen.
    cdef readonly object stream_ref  # A weak reference to its `Stream`.
    cdef object kept_stream  # A strong one, while any work is in flight.

    # For handshakes.
    cdef Timeline proxy  # None, or the blocking stream through which it meets the legacy one.
    cdef object proxy_owner  # What destroys that.
    cdef bint blocking  # Whether it has been found to need no proxy.

    cdef int make_room(self, bint may_wait) except -1
    cdef bint must_wait_for(self, Timeline other, uint64_t ticket) noexcept
    cdef uint64_t reserve(self, object stream, list waits) except 0
    cdef int enqueue(self, uint64_t ticket, list waits, Work work) except -1
    cdef int hold_until(self, uint64_t ticket, object holds) except -1
    cdef int report_at(self, uint64_t ticket, object block) except -1
    cdef int retire(self, uint64_t ticket) except -1
    cdef Status query(self, Query ask, uint64_t ticket, Handle event) noexcept nogil
    cdef bint probe(self, uint64_t ticket, bint advance) except -1
    cpdef int poll(self, bint advance) except -1
    cdef int trim(self) except -1
    cdef bint wait(self, uint64_t ticket, double timeout) except -1


@cython.final
cdef class Fence:
    cdef readonly Timeline timeline
    cdef readonly uint64_t ticket


@cython.final
cdef class Wait:
    cdef readonly Timeline timeline
    cdef readonly uint64_t ticket
    cdef readonly Py_ssize_t cause  # The index of the access that needs it, or -1 if none does.
    cdef readonly int earlier_mode  # The mode of the access that it conflicts with.
    cdef PooledEvent* event  # NULL, or the event to wait for, which is not reused meanwhile.


@cython.final
cdef class InFlight(Holder):
    cdef set timelines  # Those that have tickets which are not known to be complete.
    cdef list reported  # The blocks whose tickets have completed, until the pool looks at them.
    cdef uint64_t serials


cdef InFlight in_flight

cdef int add_wait(list waits, Timeline other, uint64_t ticket, Py_ssize_t cause, int mode) except -1
cdef int add_fences(list waits, Timeline waiter, object fences) except -1
cdef list fences_of(list waits)
cdef int lose_track(Status status) except -1
cdef void nap(double seconds) noexcept nogil

cdef inline Slot* slot_of(Timeline timeline, uint64_t ticket) noexcept:
    return &timeline.slots[ticket & (timeline.capacity - 1)]
