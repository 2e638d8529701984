"""What is in flight on each stream, and how the host learns that it has finished.

    tickets:   1  2  3 | 4  5  6 |
                 completed     issued

Each ticket in flight has a pooled event and perhaps some holds. A stream finishes in order, so
one answered query retires every ticket up to it, and "is it done?" is a comparison afterwards.
Retiring is plain C under the GIL and needs no lock. A retired event may be recorded again while
another thread still polls it; that thread then hears "done" late, never early.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Free, PyMem_Malloc, PyMem_Realloc
from cpython.ref cimport Py_INCREF, Py_XDECREF
from libc.math cimport INFINITY
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, nanosleep, timespec

from ..backend cimport table
from ..backend.table cimport NOT_READY, check, check_alive, driver
from . cimport backlog

from ..backend.select import active

cdef enum:
    RELAXED = 2  # a query in any other mode can ruin another thread's capture
    UNTIMED = 2

cdef double SPIN = 2e-3  # a wait spins this long, as the driver's does, before it starts to nap
cdef double SLICE = 1e-2  # and looks for Ctrl-C this often

busy = set()
cdef uint64_t serials = 0
cdef bint interrupted = False


cdef class ContextCore:
    """The part of a context that a launch needs. Contexts live as long as the process."""

    def _bind(self, size_t handle, int ordinal, ContextCore primary):
        self.handle, self._ordinal, self._primary = <Handle>handle, ordinal, primary or self
        self._peers, self.spare_blocks = set(), {}

    @property
    def _handle(self):
        return <size_t>self.handle

    cdef Status enter(self, bint* pushed) noexcept nogil:
        cdef Handle current = NULL
        cdef Status status = driver.context_get(&current)
        pushed[0] = False
        if current == NULL and self._ordinal == 0 and not status:
            # A new thread is on device 0 already. CuPy binds a thread once and trusts that it
            # stays bound, so this binding must outlast us.
            current = self._primary.handle
            status = driver.context_push(current)
        if current != self.handle and not status:
            status = driver.context_push(self.handle)
            pushed[0] = not status
        return status

    cdef int stock_event(self) except -1:
        cdef Handle event
        cdef bint pushed
        cdef Status status = self.enter(&pushed) or driver.event_create(&event, UNTIMED)
        leave(pushed)
        check(status)
        # Room for every event ever made, so that giving one back cannot fail.
        cdef void* grown = PyMem_Realloc(self.events, (self.event_total + 1) * sizeof(Handle))
        if grown == NULL:
            raise MemoryError
        self.events = <Handle*>grown
        self.event_total += 1
        self.give_back(event)
        return 0


cdef void leave(bint pushed) noexcept nogil:
    cdef Handle popped
    if pushed:
        driver.context_pop(&popped)


@cython.final
cdef class Inside:
    """`with Inside(context):` lets the block call the backend without disturbing anyone."""

    cdef ContextCore context
    cdef bint pushed
    cdef int mode

    def __cinit__(self, ContextCore context not None):
        self.context = context

    def __enter__(self):
        check_alive()
        check(self.context.enter(&self.pushed))
        self.mode = RELAXED
        driver.exchange_capture_mode(&self.mode)

    def __exit__(self, *error):
        driver.exchange_capture_mode(&self.mode)
        leave(self.pushed)


cdef double now() noexcept nogil:
    cdef timespec time
    clock_gettime(CLOCK_MONOTONIC, &time)
    return time.tv_sec + time.tv_nsec * 1e-9


cdef void nap(double seconds) noexcept nogil:
    cdef timespec time = timespec(tv_sec=0, tv_nsec=<long>(seconds * 1e9))
    nanosleep(&time, NULL)


cdef Status watch(
    ContextCore context, table.Query query, Handle event, double seconds, double pause
) noexcept nogil:
    """Query until the answer is not "not ready", for so long at most."""
    cdef bint pushed
    cdef int mode = RELAXED
    cdef double end = now() + seconds if seconds else 0
    cdef Status status = context.enter(&pushed)
    if not status:
        driver.exchange_capture_mode(&mode)
        status = query(event)
        while status == NOT_READY and seconds and now() < end:
            if pause:
                nap(pause)
            status = query(event)
        driver.exchange_capture_mode(&mode)
    leave(pushed)
    return status


@cython.no_gc
cdef class Timeline:
    """The submissions of one stream. It keeps its stream alive only while any is in flight."""

    def __cinit__(self, ContextCore context not None, size_t handle, stream_ref, bint exposed):
        global serials
        serials += 1
        self.serial, self.context, self.handle = serials, context, <Handle>handle
        self.stream_ref = stream_ref
        self.exposed = exposed  # others know the handle, so they may enqueue or capture on it

    def __dealloc__(self):
        PyMem_Free(self.slots)

    @property
    def raw(self):
        return <size_t>self.handle

    cdef int make_room(self) except -1:
        cdef uint64_t ticket, capacity = max(16, 2 * self.capacity)
        cdef Slot* slots = <Slot*>PyMem_Malloc(capacity * sizeof(Slot))
        if slots == NULL:
            raise MemoryError
        for ticket in range(self.completed + 1, self.issued + 1):
            slots[ticket & (capacity - 1)] = self.slots[ticket & (self.capacity - 1)]
        PyMem_Free(self.slots)
        self.slots, self.capacity = slots, capacity
        return 0

    cdef int keep(self, object stream, object holds) except -1:
        if holds is not None:
            Py_INCREF(holds)
            self.slots[self.issued & (self.capacity - 1)].holds = <PyObject*>holds
        if self.kept_stream is None:
            self.kept_stream = stream
            busy.add(self)
            backlog.wake()
        return 0

    cdef int retire(self, uint64_t ticket) except -1:
        cdef ContextCore context = self.context
        cdef Slot slot
        while self.completed < ticket:
            self.completed += 1
            slot = self.slots[self.completed & (self.capacity - 1)]
            context.give_back(slot.event)
            if slot.holds != NULL:
                backlog.discard(<object>slot.holds)
                Py_XDECREF(slot.holds)
        if self.completed == self.issued and self.kept_stream is not None:
            busy.discard(self)
            self.kept_stream = None
        return 0

    cdef bint probe(self, uint64_t ticket, bint advance) except -1:
        """Ask the device whether a ticket is complete, and retire it if so."""
        check_alive()
        if ticket <= self.completed:
            return True
        cdef table.Query query = driver.event_query if advance else driver.event_peek
        cdef Handle event = self.event(ticket)
        cdef Status status
        with nogil:
            status = watch(self.context, query, event, 0, 0)
        if status != NOT_READY:
            check(status)
            self.retire(ticket)
        return ticket <= self.completed

    cpdef int poll(self, bint advance) except -1:
        """Retire all that is complete."""
        cdef uint64_t middle, pending = self.issued
        if not self.probe(pending, advance):
            while self.completed + 1 < pending:
                middle = (self.completed + 1 + pending) // 2
                if not self.probe(middle, False):
                    pending = middle
        return 0

    cdef int trim(self) except -1:
        """Retire most of what is complete, with two queries at most."""
        if self.issued - self.completed > 8 and not self.probe(self.issued - 8, False):
            self.probe(self.completed + (self.issued - self.completed) // 4, False)
        return 0

    cdef bint wait(self, uint64_t ticket, double timeout) except -1:
        """Block until a ticket is complete; False if the time ran out first."""
        cdef double waited = 0, start = now(), seconds, pause
        cdef Handle event
        cdef Status status
        if self.probe(ticket, True):
            return True
        if table.runs_python and timeout == INFINITY:
            active().check_deadlock(<size_t>self.event(ticket))
        while ticket > self.completed:
            if waited >= timeout:
                return False
            event = self.event(ticket)
            seconds = min(SPIN if waited < SPIN else SLICE, timeout - waited)
            pause = 1e-3 if table.runs_python else 0 if waited < SPIN else min(waited / 64, 1e-3)
            with nogil:
                status = watch(self.context, driver.event_query, event, seconds, pause)
            if status != NOT_READY:
                check(status)
                self.retire(ticket)
            PyErr_CheckSignals()
            check_alive()
            waited = now() - start
        return True

    def abandon(self):
        """Call everything complete. Only for a simulator that has thrown its work away."""
        self.retire(self.issued)


@cython.final
cdef class Mark:
    """One submission: a point on a timeline."""

    def __cinit__(self, Timeline timeline not None, uint64_t ticket):
        self.timeline, self.ticket = timeline, ticket

    def done(self):
        return self.timeline.probe(self.ticket, True)

    def wait(self, double timeout=INFINITY):
        return self.timeline.wait(self.ticket, timeout)


def busy_marks():
    """The latest submission of every stream that has one in flight."""
    return [Mark(timeline, (<Timeline>timeline).issued) for timeline in list(busy)]


def watch_any(list marks, double seconds):
    """Poll without the GIL until a mark may be done, the time is up, or `interrupt_watch`."""
    global interrupted
    cdef Py_ssize_t index, count = len(marks)
    cdef double end = now() + seconds, pause = 1e-3 if table.runs_python else 2e-5
    cdef Status status = NOT_READY
    cdef Mark mark
    cdef Handle event
    cdef void** entries = <void**>PyMem_Malloc(2 * count * sizeof(void*))
    if entries == NULL:
        raise MemoryError
    for index, mark in enumerate(marks):
        if mark.ticket <= mark.timeline.completed:
            status = 0
        else:
            entries[2 * index] = <void*>mark.timeline.context
            entries[2 * index + 1] = mark.timeline.event(mark.ticket)
    with nogil:
        while status == NOT_READY and not interrupted and now() < end:
            nap(pause)
            for index in range(count):
                event = entries[2 * index + 1]
                status = watch(<ContextCore>entries[2 * index], driver.event_query, event, 0, 0)
                if status != NOT_READY:
                    break
    PyMem_Free(entries)
    interrupted = False


def interrupt_watch():
    global interrupted
    interrupted = True
