cimport cython
from cpython.ref cimport PyObject
from libc.stdint cimport uint64_t

from ..backend.table cimport Handle, Status, driver

cdef class ContextCore:
    cdef Handle handle
    cdef readonly int _ordinal
    cdef readonly ContextCore _primary
    cdef readonly set _peers
    cdef Handle* events
    cdef Py_ssize_t event_count, event_total
    cdef dict spare_blocks

    @cython.final
    cdef inline Status enter_quickly(self, bint* pushed) noexcept nogil:
        cdef Handle current = NULL
        driver.context_get(&current)
        return 0 if current == self.handle else self.enter(pushed)

    @cython.final
    cdef inline void give_back(self, Handle event) noexcept:
        self.events[self.event_count] = event
        self.event_count += 1

    cdef Status enter(self, bint* pushed) noexcept nogil
    cdef int stock_event(self) except -1

cdef void leave(bint pushed) noexcept nogil

cdef struct Slot:
    Handle event
    PyObject* holds

cdef struct Waited:
    uint64_t timeline, ticket

cdef enum:
    WAITED_SLOTS = 64


@cython.final
cdef class Timeline:
    cdef readonly uint64_t issued, completed, serial
    cdef readonly ContextCore context
    cdef Handle handle
    cdef public bint exposed
    cdef Slot* slots
    cdef uint64_t capacity
    cdef object kept_stream
    cdef readonly object stream_ref
    cdef uint64_t rotation  # of the built-in policy that owns the stream, and its place there
    cdef Py_ssize_t place
    # Scratch for the submission under the lock: what it must wait for here, and why.
    cdef uint64_t wanted
    cdef Py_ssize_t cause
    cdef bint cause_wrote
    cdef Waited waited[WAITED_SLOTS]

    cdef inline Handle event(self, uint64_t ticket) noexcept nogil:
        return self.slots[ticket & (self.capacity - 1)].event

    cdef inline void note_wait(self, Timeline other) noexcept:
        self.waited[other.serial % WAITED_SLOTS] = Waited(other.serial, other.wanted)

    cdef inline uint64_t push(self, Handle event, object stream, object holds) except 0:
        self.issued += 1
        self.slots[self.issued & (self.capacity - 1)] = Slot(event, NULL)
        if holds is not None or self.kept_stream is None:
            self.keep(stream, holds)
        return self.issued

    cdef int keep(self, object stream, object holds) except -1
    cdef int make_room(self) except -1
    cdef int retire(self, uint64_t ticket) except -1
    cdef bint probe(self, uint64_t ticket, bint advance) except -1
    cpdef int poll(self, bint advance) except -1
    cdef int trim(self) except -1
    cdef bint wait(self, uint64_t ticket, double timeout) except -1

cdef class Mark:
    cdef readonly Timeline timeline
    cdef readonly uint64_t ticket

cdef set busy
