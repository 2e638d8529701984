"""The one way in for GPU work: launch, copy, fill, replay and `use` block alike.

    check -> | wait for conflicts -> enqueue -> record one event -> stamp the uses | -> sweep
             +------------------------------ under the lock ----------------------+

Whatever can raise, block or run a user's code happens outside the lock. Inside it, once the
enqueue has been tried the event and the records follow whatever came of it, so work that failed
half way is still ordered and still keeps its memory.
"""

from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.ref cimport Py_XDECREF, Py_XINCREF
from libc.math cimport INFINITY

from ..backend cimport table
from ..backend.table cimport check, check_alive, driver
from . cimport backlog, block as blocks, lock, pool
from .block cimport Claim, Origin, Party, check_claims
from .history cimport History, Record, in_flight, overlap
from .scope cimport (
    as_stream, capturing, current_scope, default_context, default_stream, reachable
)
from .timeline cimport WAITED_SLOTS, Mark, Waited, leave

from contextlib import ExitStack

from ..errors import BorrowError, CaptureError, ContextMismatchError
from .backlog import run_chores

cdef extern from "Python.h":
    int PyGC_Disable()
    int PyGC_Enable()

cdef enum:
    IN_FLIGHT = 512  # per stream; near 1,000 the driver itself blocks, and Ctrl-C cannot end that
    SWEEP_EVERY = 32

cdef object observe = None


def set_observer(factory):
    """While tracing, `factory(submission, stream)` is called before each submission."""
    global observe
    observe = factory


cdef void* grow(void* items, Py_ssize_t* capacity, size_t size) except NULL:
    items = PyMem_Realloc(items, (2 * capacity[0] + 8) * size)
    if items == NULL:
        raise MemoryError
    capacity[0] = 2 * capacity[0] + 8
    return items


cdef class Submission:
    """The uses of one piece of work, gathered and then submitted. Use it in a `with` block.

    eager           run now, even inside `ox.capture()`
    may_untrack     `ox.unsafe.untracked()` applies
    across_devices  a copy, which needs no peer access
    handover        only orders memory with a party, so borrows and contexts do not bind it
    alone           takes no notice of parties
    claimed         its uses are under a borrow of its own, checked when that was opened
    closing         ends a block or an export, so it must not wait for room
    """

    def __init__(self, stream=None, kind=None, name=None):
        self.begin(stream)
        self.kind, self.name = kind, name

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        self.end(error)

    def __dealloc__(self):
        drop_uses(self)
        PyMem_Free(self.uses)
        PyMem_Free(self.waits)

    cdef int begin(self, object stream) except -1:
        self.scope = current_scope()
        self.stream = self.scope.stream if stream is None else as_stream(stream)
        return 0

    cdef int end(self, object error) except -1:
        """Leave the third parties, and become as new."""
        entered, self.entered = self.entered, None
        try:
            if entered is not None:
                entered.__exit__(
                    None if error is None else type(error), error, error and error.__traceback__
                )
        finally:
            drop_uses(self)
            self.scope = self.stream = self.library = self.home = self.work = self.observer = None
            self.holds = self.guests = self.versioned = self.partners = self.marks = None
            self.has_party = False
        return 0

    cdef int restart(self) except -1:
        """Forget the uses gathered so far, and keep the stream."""
        scope, stream = self.scope, self.stream
        self.end(None)
        self.scope, self.stream = scope, stream
        return 0

    cdef int add_use(self, const Use* use) except -1:
        if self.count == self.capacity:
            self.uses = <Use*>grow(self.uses, &self.capacity, sizeof(Use))
        Py_XINCREF(use.block)
        Py_XINCREF(use.keeper)
        Py_XINCREF(use.borrow)
        self.uses[self.count] = use[0]
        self.count += 1
        if self.library is None and (<Block>use.block).library is not None:
            self.library, self.home = (<Block>use.block).library, (<Block>use.block).context
        return 0

    cpdef int add(self, Extent extent, bint write) except -1:
        cdef Use use
        if extent._keeper is None or extent._borrow is not None:
            extent._check_open()
        if write and extent._readonly and not self.handover:
            raise BorrowError(
                "cannot write through a read-only view"
                + ("" if extent._borrow is None else f" from {extent._borrow.description}")
            )
        if extent.region.start == extent.region.end:
            return 0
        use.region, use.write = extent.region, write
        use.block, use.keeper = <PyObject*>extent._block, <PyObject*>extent._keeper
        use.borrow = NULL if extent._borrow is None else <PyObject*>extent._borrow
        self.add_use(&use)
        if extent._guest is not None and not self.handover:
            self.guests = (self.guests or []) + [(extent._guest, write)]
        if write and extent._autograd is not None and not self.handover:
            self.versioned = (self.versioned or []) + [extent._autograd]
        return 0

    def add_block(self, Block block not None, keeper, bint write, region=None):
        cdef Use use = Use(block.region, write, <PyObject*>block, <PyObject*>keeper, NULL)
        if region is not None:
            use.region = region
        if use.region.start != use.region.end:
            self.add_use(&use)

    def merge(self, Submission other not None, dict places):
        """Take on another's uses and holds. `places` finds the uses that are here already."""
        cdef Py_ssize_t index
        cdef Use* use
        for index in range(other.count):
            use = &other.uses[index]
            key = (<size_t>use.block, <size_t>use.borrow, (<char*>&use.region)[:sizeof(Region)])
            if key in places:
                self.uses[<Py_ssize_t>places[key]].write |= use.write
            else:
                places[key] = self.count
                self.add_use(use)
        self.holds = joined(self.holds, other.holds)
        self.guests = joined(self.guests, other.guests)
        self.versioned = joined(self.versioned, other.versioned)

    cpdef int hold(self, object thing) except -1:
        """Keep an object alive until the work completes."""
        self.holds = (self.holds or []) + [thing]
        return 0

    def after(self, marks):
        self.marks = (self.marks or []) + list(marks)

    def meet(self, StreamCore stream not None):
        """Order the work with a foreign stream, as if that were in a party."""
        self.partners = (self.partners or []) + [stream]

    def enter(self, manager):
        """Enter a context manager now, and leave it when the submission ends."""
        if self.entered is None:
            self.entered = ExitStack()
        return self.entered.enter_context(manager)

    def prefer(self, ContextCore context):
        """Where to look for a default stream when nothing else says."""
        if self.home is None:
            self.home = context

    def listed_uses(self):
        """Block, keeper, region and whether it is written, for each use."""
        return [
            (<Block>self.uses[i].block, <object>self.uses[i].keeper, self.uses[i].region,
             self.uses[i].write)
            for i in range(self.count)
        ]

    def conflicts(self):
        """The submissions that this one depends on, complete or not."""
        cdef Py_ssize_t index
        cdef list marks = []
        for index in range(self.count):
            marks += (<Block>self.uses[index].block).history.conflicts(
                &self.uses[index].region, self.uses[index].write
            )
        return marks

    def claim(self, Borrow borrow not None):
        """Put every use under a borrow: shared for reads, exclusive for writes."""
        cdef Py_ssize_t index
        cdef Use* use
        cdef Claim claim
        cdef list claims = [Claim() for _ in range(self.count)]
        lock.acquire()
        try:
            check_borrows(self)
            for index, claim in enumerate(claims):
                use = &self.uses[index]
                claim.borrow, claim.block = borrow, <Block>use.block
                claim.region, claim.exclusive = use.region, use.write
                claim.block.history.claims = (claim.block.history.claims or []) + [claim]
            borrow.claims += claims
            self.claimed = True
        finally:
            lock.release()

    def check_borrows(self):
        check_borrows(self)

    def check_contexts(self):
        cdef Py_ssize_t index
        cdef ContextCore context = self.choose_stream()._timeline.context
        for index in range(self.count):
            self.check_context(<Block>self.uses[index].block, context)

    cpdef ContextCore likely_context(self):
        if self.stream is not None:
            return self.stream._timeline.context
        if self.scope.context is None and self.home is not None:
            return self.home
        return default_context(self.scope)

    def early_stream(self):
        """A stream to give a producer before the uses are known. It asks no policy."""
        capture = self.scope.open_capture
        if capture is not None:
            return capture.stream
        return self.stream or default_stream(self.likely_context(), self.library)

    cpdef StreamCore choose_stream(self):
        """Settle the stream. A policy is told of the streams whose latest work this needs."""
        cdef Mark mark
        if self.scope.capture is not None and self.scope.capture.open:
            capture = self.scope.capture
            if not self.eager:
                self.stream = capture.stream
            elif self.stream is None or self.stream is capture.stream:
                self.stream = self.likely_context()._side_stream
        if self.stream is not None:
            return self.stream
        if self.scope.policy is None:
            self.stream = default_stream(self.likely_context(), self.library)
            return self.stream
        follows = [
            mark.timeline.stream_ref()
            for mark in self.conflicts()
            if mark.ticket == mark.timeline.issued
        ]
        self.stream = as_stream(self.scope.policy.choose([s for s in follows if s is not None]))
        return self.stream

    def run(self, work=None):
        """Submit, with `work(stream_handle)` as the enqueue. The mark, unless captured."""
        self.work, self.ticket = work, 0
        self.submit()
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

    cdef int check_context(self, Block block, ContextCore context) except -1:
        cdef ContextCore home = block.context
        if block.devices is not None and context._ordinal not in block.devices:
            raise ContextMismatchError(
                f"this virtual memory has not been granted to device {context._ordinal}"
            )
        if home is context or home in context._peers or block.origin == Origin.PINNED:
            return 0
        if home._ordinal == context._ordinal:
            if block.origin == Origin.FOREIGN and home is home._primary:
                return 0  # other libraries know devices, not contexts
        elif self.across_devices or (block.origin == Origin.FOREIGN and any(
            [(<ContextCore>peer)._ordinal == home._ordinal for peer in context._peers]
        )):
            return 0
        raise ContextMismatchError(
            f"{self.name or self.kind}: the storage belongs to {home!r}, but the stream is in "
            f"{context!r}. Use a stream of the storage's context, or call "
            "stream.context.enable_peer(storage.context)."
        )

    cdef list gather_partners(self):
        """The foreign streams, other than ours, that the work has to be ordered with."""
        cdef list partners = None if self.partners is None else list(self.partners)
        cdef Py_ssize_t index
        cdef Block block
        cdef Party party
        cdef Library library, asked = None
        cdef ContextCore asked_in = None
        cdef StreamCore stream, current = None
        for index in range(self.count):
            block = <Block>self.uses[index].block
            party = block.party
            if party is None or (
                self.uses[index].borrow != NULL and (<Borrow>self.uses[index].borrow).handed_over
            ):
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
            if len(party.streams) == 1 and party.streams[0] is self.stream:
                continue
            self.has_party = True
            partners = partners or []
            for stream in party.streams:
                stream = reachable(stream)
                if stream not in partners:
                    partners.append(stream)
        if not partners:
            return None
        # Captured work does not run now, and a wait placed among it would ruin the capture.
        return [s for s in partners if s is not self.stream and not capturing((<StreamCore>s)._timeline)]

    cdef int submit(self) except -1:
        cdef Py_ssize_t index
        cdef Block block
        cdef uint64_t changes
        cdef bint collecting, any_party = self.partners is not None
        cdef list partners = None
        if table.fault is not None:
            check_alive()
        if backlog.chores and not self.handover:
            run_chores()
        cdef StreamCore stream = self.stream
        if stream is None or self.scope.capture is not None:
            stream = self.choose_stream()
        cdef Timeline timeline = stream._timeline
        for index in range(self.count):
            block = <Block>self.uses[index].block
            if (block.context is not timeline.context or block.devices is not None) and not self.handover:
                self.check_context(block, timeline.context)
        if self.may_untrack and self.scope.untracked:
            drop_uses(self)
            self.holds = self.partners = self.guests = None
            if timeline.exposed and capturing(timeline):
                self.enqueue_only()
                return 0
        if self.scope.capture is not None and not self.eager and self.scope.capture.open:
            check_borrows(self)
            self.scope.capture.add(self)
            return 0
        if timeline.exposed and capturing(timeline):
            refuse_foreign_capture(self)
        if self.guests is not None:
            guests, self.guests = self.guests, None
            for guest, write in guests:
                self.enter(guest(stream, write))
        if self.scope.run is not None and not self.eager:
            self.after(self.scope.run.before)
        if observe is not None and self.observer is None:
            self.observer = observe(self, stream)

        while True:
            if timeline.issued - timeline.completed >= IN_FLIGHT and not self.closing:
                timeline.wait(timeline.issued - IN_FLIGHT + SWEEP_EVERY, INFINITY)
            changes = blocks.party_changes
            for index in range(self.count):
                any_party |= (<Block>self.uses[index].block).party is not None
            if any_party and not self.alone:
                partners = self.gather_partners()
            lock.acquire()
            if changes == blocks.party_changes:
                break
            lock.release()  # a party changed in between, perhaps one of ours
        # A collection would run users' finalizers under the lock.
        collecting = (table.runs_python or self.work is not None or self.observer is not None) and PyGC_Disable()
        try:
            self.commit(partners)
        finally:
            lock.release()
            if collecting:
                PyGC_Enable()
            if self.scope.run is not None and self.ticket and not self.eager:
                self.scope.run.note(stream, Mark(timeline, self.ticket))

        if self.has_party:
            for index in range(self.count):
                if (<Block>self.uses[index].block).party is not None:
                    (<Block>self.uses[index].block).party.trim()
        if self.versioned is not None:
            for bump in self.versioned:
                bump()
        if not self.closing and (self.ticket % SWEEP_EVERY == 0 or pool.foreign_grew):
            timeline.trim()
            pool.tidy()
        return 0

    cdef int want(self, Timeline other, uint64_t ticket, Py_ssize_t cause, bint wrote) except -1:
        cdef Waited* waited = &self.stream._timeline.waited[other.serial % WAITED_SLOTS]
        if ticket <= other.wanted or (waited.timeline == other.serial and ticket <= waited.ticket):
            return 0
        if not other.wanted:
            if 2 * self.wait_count + 2 > self.wait_capacity:
                self.waits = <void**>grow(self.waits, &self.wait_capacity, sizeof(void*))
            Py_XINCREF(<PyObject*>other)
            self.waits[2 * self.wait_count] = <void*>other
            self.wait_count += 1
        other.wanted, other.cause, other.cause_wrote = ticket, cause, wrote
        return 0

    cdef int find_waits(self, Timeline timeline) except -1:
        """For each other stream, the latest conflicting ticket that no earlier wait implies."""
        cdef Py_ssize_t index, place
        cdef Use* use
        cdef Record* record
        cdef History history
        cdef Mark mark
        for index in range(self.count):
            use = &self.uses[index]
            history = (<Block>use.block).history
            if history.claims is not None and bound_by_borrows(self):
                check_claims(<Block>use.block, &use.region, use.write, borrow_of(use))
            for place in range(history.first(&use.region), history.count):
                record = &history.records[place]
                if record.region.start >= use.region.end:
                    break
                if (
                    (use.write or record.write)
                    and record.timeline != <void*>timeline
                    and in_flight(record)
                    and overlap(&use.region, &record.region)
                ):
                    self.want(<Timeline>record.timeline, record.ticket, index, record.write)
        if self.marks is not None:
            for mark in self.marks:
                if mark.timeline is not timeline and mark.ticket > mark.timeline.completed:
                    self.want(mark.timeline, mark.ticket, -1, False)
        return 0

    cdef int commit(self, list partners) except -1:
        cdef Timeline other, timeline = self.stream._timeline
        cdef ContextCore context = timeline.context
        cdef Py_ssize_t index
        cdef Status status, enqueued = 0, recorded = 0
        cdef bint pushed = False, in_python = self.work is not None or self.observer is not None
        cdef Handle event
        cdef StreamCore partner
        error = None
        self.ticket = 0
        try:
            timeline.make_room()
            if partners:
                check_borrows(self)
                for partner in partners:
                    wait_for_stream(timeline, partner._timeline)
            if not context.event_count:
                context.stock_event()
            self.find_waits(timeline)
            for index in range(self.wait_count):
                other = <Timeline>self.waits[2 * index]
                self.waits[2 * index + 1] = other.event(other.wanted)
            # Taken now: while the GIL is away others may give events back, but none can take.
            event = context.events[context.event_count - 1]
            context.event_count -= 1
            with nogil:
                status = context.enter(&pushed)
                for index in range(self.wait_count):
                    status = status or driver.stream_wait(timeline.handle, self.waits[2 * index + 1], 0)
                if not status and not in_python:
                    enqueued = self.enqueue(timeline.handle)
                    recorded = driver.event_record(event, timeline.handle)
            if status:
                context.events[context.event_count] = event
                context.event_count += 1
                check(status)
            for index in range(self.wait_count):
                other = <Timeline>self.waits[2 * index]
                timeline.waited[other.serial % WAITED_SLOTS] = Waited(other.serial, other.wanted)
            if in_python:
                try:
                    if self.observer is None:
                        self.enqueue_only()
                    else:
                        self.observer.enqueue(self, timeline.issued + 1, listed_waits(self), partners)
                except BaseException as raised:
                    error = raised
                with nogil:
                    recorded = driver.event_record(event, timeline.handle)
            timeline.push(event, self.stream, self.holds)
            self.ticket = timeline.issued
            backlog.activity += 1
            self.stamp(timeline)
            if partners and not recorded:
                for partner in partners:
                    recorded = recorded or wait_for_event(partner._timeline, event)
            if recorded:
                lose_track(recorded)
            if error is not None:
                raise error
            check(enqueued)
        finally:
            leave(pushed)
            for index in range(self.wait_count):
                (<Timeline>self.waits[2 * index]).wanted = 0
                Py_XDECREF(<PyObject*>self.waits[2 * index])
            self.wait_count = 0
        return 0

    cdef int stamp(self, Timeline timeline) except -1:
        cdef Py_ssize_t index
        cdef Use* use
        cdef Block block
        for index in range(self.count):
            use = &self.uses[index]
            block = <Block>use.block
            block.history.stamp(&use.region, use.write, timeline, self.ticket)
            if block.origin == Origin.FOREIGN:
                block.usage.stamp(&block.region, False, timeline, self.ticket)
                if block.owner is None:
                    pool.hold_foreign(block, <object>use.keeper)
        return 0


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
    launch.holds, launch.guests, launch.versioned = union.holds, union.guests, union.versioned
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


cdef list joined(list first, list second):
    return first if not second else second if not first else first + second


cdef inline Borrow borrow_of(const Use* use):
    return None if use.borrow == NULL else <Borrow>use.borrow


cdef inline void drop_uses(Submission submission) noexcept:
    cdef Use* use
    while submission.count:
        submission.count -= 1
        use = &submission.uses[submission.count]
        Py_XDECREF(use.keeper)
        Py_XDECREF(use.block)
        Py_XDECREF(use.borrow)


cdef inline bint bound_by_borrows(Submission submission) noexcept:
    return not (submission.handover or submission.claimed)


cdef int check_borrows(Submission submission) except -1:
    cdef Py_ssize_t index
    cdef Use* use
    for index in range(submission.count):
        use = &submission.uses[index]
        if (<Block>use.block).history.claims is not None and bound_by_borrows(submission):
            check_claims(<Block>use.block, &use.region, use.write, borrow_of(use))
    return 0


cdef list listed_waits(Submission submission):
    """The mark waited for, the index of the use that needs it, and whether that mark wrote."""
    cdef Py_ssize_t index
    cdef Timeline other
    cdef list waits = []
    for index in range(submission.wait_count):
        other = <Timeline>submission.waits[2 * index]
        waits.append((Mark(other, other.wanted), other.cause, other.cause_wrote))
    return waits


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


cdef int refuse_foreign_capture(Submission submission) except -1:
    raise CaptureError(
        f"{submission.name or submission.kind or 'this call'}: another library is capturing the "
        "stream, and its graph would neither order nor keep this memory. Use ox.capture(), or "
        "take that on yourself inside `with ox.unsafe.untracked():`."
    )
