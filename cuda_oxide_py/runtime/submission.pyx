"""The one way in for GPU work: launch, copy, fill, replay and `use` block alike.

    check -> | wait for conflicts -> enqueue -> record one event -> stamp the uses | -> sweep
             +------------------------------ under the lock ----------------------+

Whatever can raise, block or run a user's code happens outside the lock. Inside it, once the
enqueue has been tried the event and the records follow whatever came of it, so work that failed
half way is still ordered and still keeps its memory.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from cpython.ref cimport Py_XDECREF, Py_XINCREF
from libc.math cimport INFINITY

from ..backend cimport table
from ..backend.table cimport check, check_alive, driver
from . cimport backlog, block as blocks, lock, pool
from .block cimport Block, Borrow, Origin, Party
from .history cimport History, Record, in_flight, overlap
from .scope cimport Library, StreamCore, capturing, reachable
from .storage cimport hold_foreign
from .timeline cimport WAITED_SLOTS, ContextCore, Mark, Waited, leave
from .uses cimport Use, grown

import sys

from ..errors import CaptureError, ClosedError
from .backlog import run_chores

cdef extern from "Python.h":
    int PyGC_Disable()
    int PyGC_Enable()

cdef enum:
    IN_FLIGHT = 512  # per stream; near 1,000 the driver itself blocks, and Ctrl-C cannot end that
    SWEEP_EVERY = 128  # a sweep costs about 2 us

cdef object observe = None, bump_versions = None


def set_observer(factory):
    """While tracing, `factory(submission, stream)` is called before each submission."""
    global observe
    observe = factory


cdef class Submission(Uses):
    """Uses that can be submitted.

    may_untrack  `ox.unsafe.untracked()` applies
    alone        takes no notice of parties
    closing      ends a block or an export, so it must not wait for room
    """

    def __dealloc__(self):
        PyMem_Free(self.waits)

    def run(self, work=None):
        """Submit, with `work(stream_handle)` as the enqueue. The mark, unless captured."""
        self.work, self.ticket = work, 0
        try:
            self.submit()
        except BaseException:
            if self.closing and self.claimed and not self.ticket and self.scope is not None:
                close_regardless(self)
            raise
        return Mark(self.stream._timeline, self.ticket) if self.ticket else None

    def run_now(self, work=None):
        """As `run`, outside any capture, so that there is a mark."""
        self.eager = True
        return self.run(work)

    def enqueue_only(self):
        """Hand the work to the driver and record nothing, as a capture needs."""
        cdef Timeline timeline = self.stream._timeline
        cdef bint pushed
        check(timeline.context.enter(&pushed))
        try:
            if self.work is None:
                check(self.enqueue(timeline.handle))
            else:
                self.work(<size_t>timeline.handle)
        finally:
            leave(pushed)

    cdef Status enqueue(self, Handle stream) noexcept nogil:
        return 0

    cdef int end(self, object error) except -1:
        if self.special:
            self.work = self.observer = None
        return Uses.end(self, error)

    cdef int submit(self) except -1:
        cdef list partners = None
        if self.scope is None:
            raise ClosedError("this submission has ended")
        cdef bint unusual = (
            self.special or not self.scope.plain or observe is not None
            or table.fault is not None or len(backlog.chores)
        )
        if unusual:
            if not prepare(self):
                return 0
        elif self.stream is None:
            self.choose_stream()
        cdef Timeline timeline = self.stream._timeline
        if timeline.exposed and not unusual and capturing(timeline):
            refuse_foreign_capture(self)
        if unusual or not ready(self, timeline):
            partners = lock_when_ready(self, timeline)
        elif table.runs_python:
            lock.acquire()
        else:
            lock.take_free()
        try:
            commit(self, timeline, partners)
        finally:
            lock.release()
            if unusual:
                note_in_run(self)
        if self.autograd is not None:
            tell_autograd(self.autograd)
        if (self.ticket % SWEEP_EVERY == 0 or pool.foreign_grew) and not self.closing:
            timeline.trim()
            pool.tidy()
        return 0


cdef int close_regardless(Submission self) except -1:
    """A library has enqueued work that only this event covers. The borrow kept conflicts out."""
    self.observer = self.marks = None
    lock.acquire()
    try:
        commit(self, self.stream._timeline, None)
    except Exception as error:
        table.give_up(f"the end of a use block could not be recorded: {error}")
    finally:
        lock.release()
    return 0


cdef int note_in_run(Submission self) except -1:
    if self.scope.run is not None and self.ticket and not self.eager:
        self.scope.run.note(self.stream, Mark(self.stream._timeline, self.ticket))
    return 0


cdef bint prepare(Submission self) except -1:
    """All that the usual launch can skip. False if the work has been dealt with here."""
    check_alive()
    self.ticket = 0
    if backlog.chores and not self.handover:
        run_chores()
    cdef StreamCore stream = self.choose_stream()
    cdef Timeline timeline = stream._timeline
    if self.scope.untracked or self.scope.capture is not None:
        self.check_contexts()
    if self.may_untrack and self.scope.untracked:
        self.drop_uses()
        self.holds = self.partners = self.guests = None
        if timeline.exposed and capturing(timeline):
            self.enqueue_only()
            return False
    if self.scope.capture is not None and not self.eager and self.scope.capture.open:
        self.check_borrows()
        self.scope.capture.add(self)
        return False
    if timeline.exposed and capturing(timeline):
        refuse_foreign_capture(self)
    if self.guests is not None:
        guests, self.guests = self.guests, None
        for guest, write in guests:
            self.enter(guest(stream, write))
    if self.scope.run is not None and not self.eager:
        self.after(self.scope.run.before)
    if observe is not None and self.observer is None:
        self.observer, self.special = observe(self, stream), True
    return True


cdef inline bint ready(Submission self, Timeline timeline) noexcept:
    """Whether it can go ahead at once. Lets no other thread run, so the answer keeps."""
    cdef Py_ssize_t index
    cdef PyObject* block
    for index in range(self.count):
        block = self.uses[index].block
        if (<Block>block).context is not timeline.context or (<Block>block).devices is not None:
            return False
        if (<Block>block).party is not None and not (
            self.sighted is self.stream and (<Block>block).party.is_only(self.library, self.stream)
        ):
            return False
    return not lock.locked and timeline.issued - timeline.completed < IN_FLIGHT


cdef list lock_when_ready(Submission self, Timeline timeline):
    """Take the lock once there is room. Gives the foreign streams to be ordered with."""
    cdef uint64_t changes
    cdef list partners = None
    self.check_contexts()
    while True:
        if timeline.issued - timeline.completed >= IN_FLIGHT and not self.closing:
            timeline.wait(timeline.issued - IN_FLIGHT + 1, INFINITY)
        changes = blocks.party_changes
        if not self.alone:
            partners = gather_partners(self)
        lock.acquire()
        if changes == blocks.party_changes:
            return partners
        lock.release()  # a party changed in between, perhaps one of ours


cdef list gather_partners(Submission self):
    """The foreign streams, other than ours, that the work has to be ordered with."""
    cdef list partners = [] if self.partners is None else list(self.partners)
    cdef Py_ssize_t index
    cdef Block block
    cdef Party party
    cdef Library library, asked = None
    cdef ContextCore asked_in = None
    cdef StreamCore stream, current = None
    for index in range(self.count):
        block = <Block>self.uses[index].block
        party = block.party
        if party is None or handed_over(&self.uses[index]):
            continue
        for library in party.libraries:
            if library is not asked or block.context is not asked_in:
                asked, asked_in = library, block.context
                current = library.current(block.context)
                if current is not self.stream and capturing(current._timeline):
                    if self.scope.open_capture is None and not self.closing:
                        refuse_foreign_capture(self)
                    current = None
            if current is not None:
                party.see(current)
        for stream in party.streams:
            stream = reachable(stream)
            if stream is not self.stream and stream not in partners:
                partners.append(stream)
    # Captured work does not run now, and a wait placed among it would ruin the capture.
    return [
        stream for stream in partners
        if stream is not self.stream and not capturing(stream._timeline)
    ] or None


cdef inline bint handed_over(const Use* use) noexcept:
    return use.borrow != NULL and (<Borrow>use.borrow).handed_over


cdef int want(
    Submission self, Timeline other, uint64_t ticket, Py_ssize_t cause, bint wrote
) except -1:
    cdef Waited* waited = &self.stream._timeline.waited[other.serial % WAITED_SLOTS]
    if ticket <= other.wanted or (waited.timeline == other.serial and ticket <= waited.ticket):
        return 0
    if not other.wanted:
        if self.wait_count == self.wait_capacity:
            self.waits = <Wait*>grown(self.waits, &self.wait_capacity, sizeof(Wait))
        Py_XINCREF(<PyObject*>other)
        self.waits[self.wait_count].timeline = <PyObject*>other
        self.wait_count += 1
    other.wanted, other.cause, other.cause_wrote = ticket, cause, wrote
    return 0


cdef inline int find_waits(Submission self, Timeline timeline) except -1:
    """For each other stream, the latest conflicting ticket that no earlier wait implies."""
    cdef Py_ssize_t index
    cdef Use* use
    cdef Record* record
    cdef Record* end
    cdef PyObject* history
    cdef bint borrowed = False
    for index in range(self.count):
        use = &self.uses[index]
        history = <PyObject*>(<Block>use.block).history
        borrowed |= (<History>history).claims is not None
        record = (<History>history).records + (<History>history).first(&use.region)
        end = (<History>history).records + (<History>history).count
        while record < end and record.region.start < use.region.end:
            if (
                (use.write or record.write)
                and record.timeline != <void*>timeline
                and in_flight(record)
                and overlap(&use.region, &record.region)
            ):
                want(self, <Timeline>record.timeline, record.ticket, index, record.write)
            record += 1
    if borrowed:
        self.check_borrows()
    if self.marks is not None:
        want_marks(self, timeline)
    return 0


cdef int want_marks(Submission self, Timeline timeline) except -1:
    cdef Mark mark
    for mark in self.marks:
        if mark.timeline is not timeline and mark.ticket > mark.timeline.completed:
            want(self, mark.timeline, mark.ticket, -1, False)
    return 0


cdef inline int commit(Submission self, Timeline timeline, list partners) except -1:
    cdef Py_ssize_t index
    cdef Status status, enqueued = 0, recorded = 0
    cdef bint pushed = False, in_python = self.work is not None or self.observer is not None
    # A collection would run users' finalizers under the lock.
    cdef bint collecting = (in_python or table.runs_python) and PyGC_Disable()
    cdef Handle event
    cdef Wait* wait
    error = None
    try:
        if partners is not None:
            wait_for_partners(self, timeline, partners)
        if timeline.issued - timeline.completed == timeline.capacity:
            timeline.make_room()
        if not timeline.context.event_count:
            timeline.context.stock_event()
        find_waits(self, timeline)
        for index in range(self.wait_count):
            wait = &self.waits[index]
            wait.event = (<Timeline>wait.timeline).event((<Timeline>wait.timeline).wanted)
        # Taken now: while the GIL is away others may give events back, but none can take.
        timeline.context.event_count -= 1
        event = timeline.context.events[timeline.context.event_count]
        with nogil:
            status = timeline.context.enter_quickly(&pushed)
            for index in range(self.wait_count):
                status = status or driver.stream_wait(timeline.handle, self.waits[index].event, 0)
            if not status and not in_python:
                enqueued = self.enqueue(timeline.handle)
                recorded = driver.event_record(event, timeline.handle)
        if status:
            timeline.context.give_back(event)
            check(status)
        for index in range(self.wait_count):
            timeline.note_wait(<Timeline>self.waits[index].timeline)
        if in_python:
            error = enqueue_in_python(self, timeline, partners)
            with nogil:
                recorded = driver.event_record(event, timeline.handle)
        self.ticket = timeline.push(event, self.stream, self.holds)
        backlog.activity += 1
        stamp(self, timeline)
        if partners is not None and not recorded:
            recorded = hand_back(self, partners, event)
        if recorded:
            lose_track(recorded)
        if error is not None:
            raise error
        check(enqueued)
    finally:
        if pushed:
            leave(pushed)
        while self.wait_count:
            self.wait_count -= 1
            (<Timeline>self.waits[self.wait_count].timeline).wanted = 0
            Py_XDECREF(self.waits[self.wait_count].timeline)
        if collecting:
            PyGC_Enable()
    return 0


cdef inline int stamp(Submission self, Timeline timeline) except -1:
    cdef Py_ssize_t index
    cdef Use* use
    for index in range(self.count):
        use = &self.uses[index]
        (<Block>use.block).history.stamp(&use.region, use.write, timeline, self.ticket)
        if (<Block>use.block).origin == Origin.FOREIGN:
            (<Block>use.block).usage.stamp(&(<Block>use.block).region, False, timeline, self.ticket)
            if (<Block>use.block).owner is None:
                hold_foreign(<Block>use.block, <object>use.keeper)
    return 0


cdef object enqueue_in_python(Submission self, Timeline timeline, list partners):
    """Gives what it raised, to be raised once the work has been recorded."""
    cdef Py_ssize_t index
    cdef Timeline other
    cdef list waits = []
    try:
        if self.observer is None:
            self.enqueue_only()
            return None
        for index in range(self.wait_count):
            other = <Timeline>self.waits[index].timeline
            waits.append((Mark(other, other.wanted), other.cause, other.cause_wrote))
        self.observer.enqueue(self, timeline.issued + 1, waits, partners)
    except BaseException as error:
        return error


cdef int wait_for_partners(Submission self, Timeline timeline, list partners) except -1:
    cdef StreamCore partner
    self.check_borrows()
    for partner in partners:
        wait_for_stream(timeline, partner._timeline)
    return 0


cdef Status hand_back(Submission self, list partners, Handle event) except? -2:
    cdef StreamCore partner
    cdef Status status = 0
    cdef Py_ssize_t index
    for partner in partners:
        status = status or wait_for_event(partner._timeline, event)
    for index in range(self.count):
        if (<Block>self.uses[index].block).party is not None and not handed_over(&self.uses[index]):
            (<Block>self.uses[index].block).party.trim()
    return status


cdef Status wait_for_event(Timeline timeline, Handle event) noexcept:
    cdef bint pushed
    cdef Status status
    with nogil:
        status = timeline.context.enter(&pushed) or driver.stream_wait(timeline.handle, event, 0)
        leave(pushed)
    return status


cdef int wait_for_stream(Timeline timeline, Timeline other) except -1:
    """A queued wait is not changed by recording its event again, so a pooled one can be lent."""
    cdef bint pushed
    cdef Status status
    if not other.context.event_count:
        other.context.stock_event()
    cdef Handle event = other.context.events[other.context.event_count - 1]
    with nogil:
        status = other.context.enter(&pushed) or driver.event_record(event, other.handle)
        leave(pushed)
    return check(status or wait_for_event(timeline, event))


cdef int lose_track(Status status) except -1:
    """Work is enqueued, and its end cannot be marked: nothing after it can be trusted."""
    try:
        check(status)
    except Exception as error:
        table.give_up(f"a submission could not be recorded: {error}")
    return check_alive()


cdef int tell_autograd(list tensors) except -1:
    """Or PyTorch would use a saved tensor that has been overwritten, and say nothing."""
    global bump_versions
    if bump_versions is None:
        bump_versions = sys.modules["torch"]._C._increment_version
    bump_versions(tensors)
    return 0


cdef int refuse_foreign_capture(Submission submission) except -1:
    raise CaptureError(
        f"{submission.name or submission.kind or 'this call'}: another library is capturing the "
        "stream, and its graph would neither order nor keep this memory. Use ox.capture(), or "
        "take that on yourself inside `with ox.unsafe.untracked():`."
    )


@cython.final
cdef class Replay(Submission):
    cdef Handle graph

    cdef Status enqueue(self, Handle stream) noexcept nogil:
        return driver.launch_graph(self.graph, stream)


def replay(Submission union not None, size_t graph, stream):
    """Launch a graph as one submission over all its uses, which are lent and not copied."""
    cdef Replay launch = Replay.__new__(Replay)
    launch.begin(stream)
    if launch.scope.capture is not None and launch.scope.capture.open:
        raise CaptureError("a graph cannot be launched inside ox.capture(); repeat its calls there")
    launch.graph, launch.kind, launch.name = <Handle>graph, "replay", union.name
    launch.library, launch.home = union.library, union.home
    launch.holds, launch.guests, launch.autograd = union.holds, union.guests, union.autograd
    launch.special = union.guests is not None
    launch.uses, launch.count = union.uses, union.count
    error = None
    try:
        launch.submit()
    except BaseException as raised:
        error = raised
        raise
    finally:
        launch.uses, launch.count = NULL, 0
        launch.end(error)
        error = None
