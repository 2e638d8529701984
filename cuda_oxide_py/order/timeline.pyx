"""The order of one stream's submissions, and how the host learns that they have finished.

    tickets:   1  2  3 | 4  5  6 | 7  8 |
                completed  recorded  issued

Threads have to agree on one order of submissions. A lock around the driver's calls would give
that, but the driver blocks when a stream's queue is full, and then every stream would stall. So a
submission takes two steps:

    reserve   Under the GIL, and running no Python, it takes the next ticket and an event.
    enqueue   Without the GIL, it waits until the ticket before its own is recorded, and the
              tickets that it depends on too. Then it calls the driver and records its event.

It waits only for earlier reservations, so there is no deadlock, and only for those that it needs.

A stream finishes in order, so one answered query retires every ticket up to it. A retired event
may be recorded again while another thread still polls it. That thread hears "done" late, but
never early.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.ref cimport Py_INCREF, Py_XDECREF
from libc.math cimport INFINITY
from posix.time cimport nanosleep, timespec

from ..compat.cpython cimport item_without_gil
from ..driver.table cimport NOT_READY, check, check_alive, driver, enqueuing, give_up, state
from ..driver.work cimport now
from .deferred cimport discard, hurry_all, queues
from .context cimport MORE_EVENTS, RELAXED, leave

import time

from ..backends import active
from ..errors import DeviceError
from .observer import observers


cdef extern from * nogil:
    """
    #include <pthread.h>
    static pthread_mutex_t sleep_mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t sleep_ended = PTHREAD_COND_INITIALIZER;
    #define load(counter) __atomic_load_n(counter, __ATOMIC_SEQ_CST)

    /* A sleeper counts itself before it looks, and a waker stores before it looks. So one of
       them always sees the other, and a waker with no sleepers needs no system call. */
    static void sleep_until(uint64_t* counter, uint64_t value, uint64_t* sleepers) {
        pthread_mutex_lock(&sleep_mutex);
        __atomic_add_fetch(sleepers, 1, __ATOMIC_SEQ_CST);
        while (load(counter) < value) pthread_cond_wait(&sleep_ended, &sleep_mutex);
        __atomic_sub_fetch(sleepers, 1, __ATOMIC_SEQ_CST);
        pthread_mutex_unlock(&sleep_mutex);
    }
    static inline void store_and_wake(uint64_t* counter, uint64_t value, uint64_t* sleepers) {
        __atomic_store_n(counter, value, __ATOMIC_SEQ_CST);
        if (!load(sleepers)) return;
        pthread_mutex_lock(&sleep_mutex);
        pthread_cond_broadcast(&sleep_ended);
        pthread_mutex_unlock(&sleep_mutex);
    }
    """
    uint64_t load(uint64_t* counter)
    void sleep_until(uint64_t* counter, uint64_t value, uint64_t* sleepers)
    void store_and_wake(uint64_t* counter, uint64_t value, uint64_t* sleepers)

cdef enum:
    MOST_IN_FLIGHT = 1020  # At 1,021 the driver itself blocks, and Ctrl-C cannot end that.
    FAR_BEHIND = 48
    WAITED_SLOTS = 64

cdef double TURN_SPIN = 2e-5  # Another thread's driver call is shorter than waking from a sleep.
cdef double WAIT_SPIN = 2e-3  # A wait spins this long, as the driver's does, before it naps.
cdef double WAIT_SLICE = 1e-2  # It looks for Ctrl-C this often.


cdef void nap(double seconds) noexcept nogil:
    cdef timespec length = timespec(tv_sec=0, tv_nsec=<long>(seconds * 1e9))
    nanosleep(&length, NULL)


@cython.final
@cython.no_gc
cdef class Timeline:
    """The submissions of one stream. With no stream, it is one chain of a graph's nodes."""

    def __init__(
        self, Context context not None, size_t handle=0, stream_ref: object = None
    ) -> None:
        in_flight.serials += stream_ref is not None
        self.serial, self.context = in_flight.serials, context
        self.handle, self.stream_ref = <Handle>handle, stream_ref

    def __dealloc__(self):
        PyMem_Free(self.slots)
        PyMem_Free(self.waited)

    @property
    def raw(self) -> int:
        """The driver's handle. Reading it here does not count as exposing it."""
        return <size_t>self.handle

    cdef int make_room(self, bint may_wait) except -1:
        """Return once `reserve` can go ahead. That holds until the caller next runs Python."""
        refuse_if_enqueuing()
        while True:
            if state.fault is not None:
                check_alive()
            if self.issued - self.completed >= MOST_IN_FLIGHT and may_wait:
                self.wait(self.issued - MOST_IN_FLIGHT + 1, INFINITY)
            elif self.issued - self.completed == self.capacity:
                grow(self)
            elif self.context.free_events == NULL:
                in_flight.sweep(False)  # Reusing events never blocks, and making them can.
                if self.context.free_events == NULL:
                    self.context.stock_events(MORE_EVENTS)
            else:
                return 0

    cdef bint must_wait_for(self, Timeline other, uint64_t ticket) noexcept:
        """False if the ticket is complete, or if this stream's order already implies it."""
        if other is self or ticket <= other.completed:
            return False
        if self.waited == NULL:
            return True
        cdef Waited* waited = &self.waited[other.serial % WAITED_SLOTS]
        return not (waited.serial == other.serial and ticket <= waited.ticket)

    cdef uint64_t reserve(self, object stream, list waits) except 0:
        """Take the next ticket. It runs no Python, and `enqueue` must follow come what may."""
        cdef Wait wait
        if waits and self.waited == NULL:
            self.waited = <Waited*>zeroed(WAITED_SLOTS, sizeof(Waited))
        if self.kept_stream is None:
            in_flight.timelines.add(self)
            in_flight.request_sweep()
            self.kept_stream = stream
        for wait in waits:
            wait.event = slot_of(wait.timeline, wait.ticket).event
            wait.event.users += 1
            self.waited[wait.timeline.serial % WAITED_SLOTS] = Waited(
                wait.timeline.serial, wait.ticket
            )
        cdef Slot* slot = slot_of(self, self.issued + 1)
        slot.event, slot.holds, slot.blocks = self.context.take_event(), NULL, NULL
        queues.submissions += 1
        self.issued += 1
        return self.issued

    cdef int enqueue(self, uint64_t ticket, list waits, Work work) except -1:
        """Enqueue the waits, the work and the ticket's event.

        The event follows even work that failed, so that whatever part of it was enqueued is still
        ordered and still keeps its memory.
        """
        cdef Handle event = slot_of(self, ticket).event.handle
        cdef Py_ssize_t index, count = len(waits)
        cdef PyObject* wait
        cdef Status ordered, worked = 0
        cdef bint pushed
        cdef bint* is_enqueuing = enqueuing()
        with nogil:
            is_enqueuing[0] = True
            await_recorded(self, ticket - 1)
            ordered = self.context.enter(&pushed)
            for index in range(count):
                wait = item_without_gil(<PyObject*>waits, index)
                await_recorded((<Wait>wait).timeline, (<Wait>wait).ticket)
                ordered = ordered or driver.stream_wait(self.handle, (<Wait>wait).event.handle, 0)
            if not ordered:
                worked = work.enqueue(self.handle)
                ordered = driver.event_record(event, self.handle)
            if pushed:
                leave(pushed)
            is_enqueuing[0] = False
            if not ordered:
                store_and_wake(&self.recorded, ticket, &self.sleepers)
        if ordered:
            # The device is given up first, because an event that was not recorded reads as done.
            try:
                lose_track(ordered)
            finally:
                store_and_wake(&self.recorded, ticket, &self.sleepers)
        return check(worked)

    def append(self, stream, fences, Work work not None):
        """Enqueue work that touches no memory, after some fences. Gives its own fence."""
        cdef list waits = []
        cdef tuple earlier = tuple(fences)
        self.make_room(True)
        add_fences(waits, self, earlier)
        cdef uint64_t ticket = self.reserve(stream, waits)
        self.enqueue(ticket, waits, work)
        if ticket % 128 == 0:
            self.trim()
        return Fence(self, ticket)

    cdef int hold_until(self, uint64_t ticket, object holds) except -1:
        """Keep an object alive until a ticket is complete. Each ticket takes one."""
        if ticket <= self.completed:
            discard(holds)
        else:
            Py_INCREF(holds)
            slot_of(self, ticket).holds = <PyObject*>holds
        return 0

    cdef int report_at(self, uint64_t ticket, object block) except -1:
        """Put a block into `in_flight.reported` once a ticket is complete."""
        cdef list first = [block]  # Made before the test, since making it can run a finalizer.
        cdef Slot* slot = slot_of(self, ticket)
        if ticket <= self.completed:
            in_flight.reported.append(block)
        elif slot.blocks != NULL:
            (<list>slot.blocks).append(block)
        else:
            Py_INCREF(first)
            slot.blocks = <PyObject*>first
        return 0

    cdef int retire(self, uint64_t ticket) except -1:
        cdef Slot slot
        while self.completed < ticket:
            self.completed += 1
            slot = slot_of(self, self.completed)[0]
            self.context.release_event(slot.event)
            if slot.holds != NULL:
                discard(<object>slot.holds)
                Py_XDECREF(slot.holds)
            if slot.blocks != NULL:
                in_flight.reported.extend(<list>slot.blocks)
                Py_XDECREF(slot.blocks)
        if self.completed == self.issued and self.kept_stream is not None:
            in_flight.timelines.discard(self)
            self.kept_stream = None
        return 0

    cdef Status query(self, Query ask, uint64_t ticket, Handle event) noexcept nogil:
        """Ask the device about a ticket's event, once that has been recorded."""
        cdef bint pushed
        cdef int capture_mode = RELAXED
        if load(&self.recorded) < ticket:
            return NOT_READY
        cdef Status status = self.context.enter(&pushed)
        if not status:
            driver.exchange_capture_mode(&capture_mode)
            status = ask(event)
            driver.exchange_capture_mode(&capture_mode)
        leave(pushed)
        return status

    cdef bint probe(self, uint64_t ticket, bint advance) except -1:
        """Whether a ticket is complete. With `advance`, the simulator first runs what it needs."""
        check_alive()
        if ticket <= self.completed:
            return True
        cdef Query ask = driver.event_query if advance else driver.event_peek
        cdef Handle event = slot_of(self, ticket).event.handle
        cdef Status status
        with nogil:
            status = self.query(ask, ticket, event)
        return retire_if_done(self, ticket, status)

    cpdef int poll(self, bint advance) except -1:
        """Retire all that is complete. If that is all or nothing, it takes two queries at most."""
        cdef uint64_t middle, pending = self.issued
        if self.probe(pending, advance):
            return 0
        if self.completed + 1 < pending and self.probe(self.completed + 1, False):
            while self.completed + 1 < pending:
                middle = (self.completed + 1 + pending) // 2
                if not self.probe(middle, False):
                    pending = middle
        return 0

    cdef int trim(self) except -1:
        """Retire most of what is complete, and note if the GPU lags, in three queries at most."""
        cdef uint64_t latest = self.issued
        if latest - self.completed <= 8 or self.probe(latest - 8, False):
            self.behind = False
        elif latest - self.completed > FAR_BEHIND and not self.probe(latest - FAR_BEHIND, False):
            self.behind = True
            self.probe(self.completed + (latest - self.completed) // 4, False)
        return 0

    cdef bint wait(self, uint64_t ticket, double timeout) except -1:
        """Block until a ticket is complete. False if the time ran out first."""
        cdef double waited = 0, start = now(), end, pause
        cdef bint may_deadlock = timeout == INFINITY
        cdef Handle event
        cdef Status status
        while not self.probe(ticket, True):
            if waited >= timeout:
                return False
            event = slot_of(self, ticket).event.handle
            if load(&self.recorded) < ticket:
                refuse_if_enqueuing()
            elif may_deadlock:
                may_deadlock = False
                active().check_deadlock(<size_t>event)
            end = now() + min(WAIT_SPIN if waited < WAIT_SPIN else WAIT_SLICE, timeout - waited)
            pause = max(0 if waited < WAIT_SPIN else min(waited / 64, 1e-3), state.least_pause)
            with nogil:
                status = self.query(driver.event_query, ticket, event)
                while status == NOT_READY and now() < end:
                    if pause:
                        nap(pause)
                    status = self.query(driver.event_query, ticket, event)
            retire_if_done(self, ticket, status)
            PyErr_CheckSignals()
            waited = now() - start
        return True

    def abandon(self) -> None:
        """Call everything complete. This is only for a simulator that has thrown its work away."""
        self.retire(self.issued)


cdef void* zeroed(size_t count, size_t size) except NULL:
    cdef void* items = PyMem_Calloc(count, size)
    if items == NULL:
        raise MemoryError
    return items


cdef int grow(Timeline timeline) except -1:
    cdef uint64_t ticket, capacity = max(16, 2 * timeline.capacity)
    cdef Slot* slots = <Slot*>zeroed(capacity, sizeof(Slot))
    for ticket in range(timeline.completed + 1, timeline.issued + 1):
        slots[ticket & (capacity - 1)] = slot_of(timeline, ticket)[0]
    PyMem_Free(timeline.slots)
    timeline.slots, timeline.capacity = slots, capacity
    return 0


cdef inline void await_recorded(Timeline timeline, uint64_t ticket) noexcept nogil:
    cdef double end
    if load(&timeline.recorded) < ticket:
        end = now() + TURN_SPIN
        while load(&timeline.recorded) < ticket:
            if now() > end:
                sleep_until(&timeline.recorded, ticket, &timeline.sleepers)


cdef bint retire_if_done(Timeline timeline, uint64_t ticket, Status status) except -1:
    if status != NOT_READY:
        check(status)
        check_alive()
        timeline.retire(ticket)
    return ticket <= timeline.completed


cdef inline int refuse_if_enqueuing() except -1:
    if enqueuing()[0]:
        raise DeviceError("a signal handler cannot submit work in the middle of a submission")
    return 0


cdef int lose_track(Status status) except -1:
    """Give the device up, because an order that the records promise could not be enqueued."""
    try:
        check(status)
    except Exception as error:
        give_up(f"a submission could not be recorded: {error}")
    return check_alive()


@cython.final
@cython.no_gc
@cython.freelist(8)
cdef class Fence:
    """One submission as a point on a timeline, which the host or another stream can wait for."""

    def __init__(self, Timeline timeline not None, uint64_t ticket) -> None:
        self.timeline, self.ticket = timeline, ticket

    def done(self) -> bool:
        return self.timeline.probe(self.ticket, True)

    def done_by_itself(self) -> bool:
        """As `done`, but the simulator runs nothing to find out."""
        return self.timeline.probe(self.ticket, False)

    def wait(self, double timeout=INFINITY) -> bool:
        if not observers or self.ticket <= self.timeline.completed:
            return self.timeline.wait(self.ticket, timeout)
        start = time.perf_counter()
        is_done = self.timeline.wait(self.ticket, timeout)
        for observer in list(observers):
            observer.host_waited(self, time.perf_counter() - start)
        return is_done


@cython.final
@cython.no_gc
@cython.freelist(8)
cdef class Wait:
    """Another timeline's ticket that a submission depends on, with the reason."""

    def __dealloc__(self):
        if self.event != NULL:
            self.timeline.context.release_event(self.event)


cdef int add_wait(
    list waits, Timeline other, uint64_t ticket, Py_ssize_t cause, int mode
) except -1:
    """Keep only the latest ticket of each timeline in `waits`. This runs no Python."""
    cdef Wait wait = <Wait>waits[other.position] if other.position < len(waits) else None
    if wait is None or wait.timeline is not other:
        wait = Wait.__new__(Wait)
        wait.timeline, other.position = other, len(waits)
        waits.append(wait)
    if ticket > wait.ticket:
        wait.ticket, wait.cause, wait.earlier_mode = ticket, cause, mode
    return 0


cdef int add_fences(list waits, Timeline waiter, object fences) except -1:
    cdef Fence fence
    for fence in <tuple?>fences:
        if waiter.must_wait_for(fence.timeline, fence.ticket):
            add_wait(waits, fence.timeline, fence.ticket, -1, 0)
    return 0


cdef list fences_of(list waits):
    return [Fence((<Wait>wait).timeline, (<Wait>wait).ticket) for wait in waits]


@cython.final
cdef class InFlight(Holder):
    """The streams that have work in flight. It keeps them alive until that is complete."""

    def __cinit__(self):
        self.timelines, self.reported = set(), []

    cdef bint holds_any(self) noexcept:
        return bool(self.timelines)

    cdef int sweep(self, bint thorough) except -1:
        for timeline in list(self.timelines):
            (<Timeline>timeline).poll(thorough)
        return 0


in_flight = InFlight()


def busy_fences() -> list[Fence]:
    """The latest submission of every stream that has one in flight. Holders start theirs first."""
    hurry_all()
    return [Fence(each, (<Timeline>each).issued) for each in list(in_flight.timelines)]
