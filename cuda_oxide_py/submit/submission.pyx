"""The one way by which anything reaches a stream: launch, copy, fill, replay or hand-over.

A submission gathers its accesses, settles its stream and its sink, and goes in one of three ways:

    run     Work that a call asks for. It is checked, and may be refused or wait at a cap.
    order   No work. The stream waits for the accesses' conflicts, as a `use` block begins.
    close   What a call that has returned still owes, such as the event after a `use` block or a
            batch's launches. Nothing may refuse it or hold it up.

The live sink, below, enqueues them. Two threads must never both find no conflict and then both
stamp their records. No lock is needed for that: `commit` runs no Python until it has stamped, and
allocates nothing that the collector tracks. So the GIL makes it atomic, and no finalizer or signal
handler can come inside it. Whatever can raise, block or run a user's code comes before it or after.
"""

cimport cython
from cpython.ref cimport PyObject

from ..compat.cpython cimport pop_last, references
from ..compat.cupy_pool cimport is_reused_on
from ..driver.table cimport Status, check, check_alive, give_up, state
from ..driver.work cimport KernelLaunch, no_work
from ..memory.accesses cimport Access, Accesses
from ..memory.block cimport Block, Handle, Origin, counters
from ..memory.pool cimport pool
from ..order.context cimport Context, leave
from ..order.deferred cimport queues, run_own_releases
from ..order.timeline cimport Fence, Timeline, add_fences
from .call_order cimport (
    OPAQUE_IN_POLICY, UNORDERED, add_earlier, displaced_streams, place_of, take_place
)
from .handshake cimport Handshake, has_other_sharers, new_handshake, sharer_streams, stalled_for
from .operands cimport immediate
from .placement cimport cupy_library
from .route cimport choose_route
from .sink cimport direct, recording_stream, sink_of
from .stream cimport is_capturing
from .unsent cimport send_before, unsent

from ..order import observer
from ..typing import StreamLike
from .foreign_capture import ForeignCapture

cdef list observers = observer.observers


@cython.final
@cython.no_gc
cdef class Submission(Operands):
    """Operands that are to be submitted once. With no `sink`, the enclosing blocks' takes them."""

    def __init__(
        self, str kind: str | None, stream: StreamLike = None, str name=None, Context home=None,
        Accesses accesses=None, Sink sink=None
    ) -> None:
        self.kind, self.home, self.waits = kind, home, []
        self.accesses = Accesses.__new__(Accesses) if accesses is None else accesses
        self.begin(stream, name or kind or "this call", sink)

    cpdef int run(self, Work work) except -1:
        cdef Sink first = settle(self)
        self.accesses.check_contexts(self.timeline.context, self.name, self.kind == "copy")
        first.run(self, admitted(self, work) if observers else work)
        return 0

    cpdef int order(self) except -1:
        cdef Sink first = settle(self)
        if observers:
            admitted(self, no_work)
        first.order(self)
        return 0

    cpdef int close(self, Work work=None) except -1:
        try:
            settle(self).close(self, no_work if work is None else work)
        finally:
            if self.opening is not None and self.opening.ticket and not self.ticket:
                close_regardless(self)
        return 0

    def closing(self) -> Submission:
        """The submission that ends the `use` block which this one begins."""
        cdef Submission last = Submission(self.kind, self.choose_stream(), accesses=self.accesses)
        self.wrappers, last.named_stream = [], self.named_stream
        last.opening, last.wrappers, last.met = self, self.wrappers, self.met
        return last

    cdef Sink find_outlet(self):
        if self.settled_outlet is None:
            if self.stream is None:
                self.choose_stream()
            self.settled_outlet = foreign_capture if is_capturing(self.timeline) else live
        return self.settled_outlet

    @property
    def outlet(self) -> Sink:
        """The sink that gets it if no block's sink takes it."""
        return self.find_outlet()

    @property
    def is_recorded(self) -> bool:
        """Whether its work goes into a graph, ours or another library's, and so does not run."""
        return self.find_outlet() is not live

    @property
    def fence(self) -> Fence | None:
        """Its place on the timeline, or None unless it has been enqueued."""
        return Fence(self.timeline, self.ticket) if self.ticket else None

    def untrack(self) -> bool:
        """Forget the memory, so that it waits for nothing. False if nobody else could track it."""
        if not self.accesses.private:
            self.accesses.drop_items()
            self.accesses.holds = self.accesses.use_hooks = self.met = None
        return not self.accesses.private

    def ignore_sharers(self) -> None:
        """Order it only with our own records, and not with other libraries' streams."""
        self.ignores_sharers, self.met = True, None

    def enqueue_bare(self, Work work not None) -> None:
        """Hand the work to the driver and record nothing, as a stream that is capturing needs."""
        cdef bint pushed
        cdef Status status
        with nogil:
            status = self.timeline.context.enter(&pushed) or work.enqueue(self.timeline.handle)
            leave(pushed)
        check(status)


cdef inline Sink settle(Submission self):
    """Fix its stream, and give the first sink."""
    if state.fault is not None:
        check_alive()
    if self.sink is direct:
        return self.find_outlet()
    if self.stream is None:
        self.choose_stream()
    return self.sink


cdef Work admitted(Submission self, Work work):
    for each in list(observers):
        work = each.admit(self, work)
    return work


@cython.final
cdef class Live(Sink):
    """The outlet that orders work, enqueues it, and keeps its memory."""

    cpdef run(self, submission, Work work):
        cdef Submission it = <Submission>submission
        catch_up(it)
        if type(work) is KernelLaunch:
            choose_route(<KernelLaunch>work, it.timeline)
        whole = prepared(it, work, True)
        it.accesses.check_borrows()
        commit(it, whole)
        if type(work) is KernelLaunch:
            (<KernelLaunch>work).graph = None  # The cache reuses only graphs that nobody holds.
        pool.after_submission(it.timeline, it.ticket)

    cpdef order(self, submission):
        cdef Submission it = <Submission>submission
        catch_up(it)
        commit(it, prepared(it, no_work, True))
        pool.after_submission(it.timeline, it.ticket)

    cpdef close(self, submission, Work work):
        cdef Submission it = <Submission>submission
        send_before(it.accesses, it.timeline)
        enqueue_closing(it, work)


live = Live()
cdef Sink foreign_capture = ForeignCapture()


cdef int enqueue_closing(Submission self, Work work) except -1:
    return commit(self, prepared(self, work, False))


cdef int close_regardless(Submission self) except -1:
    """A library has enqueued work that only this event covers, so it goes with nothing optional."""
    if self.settled_outlet is foreign_capture:
        return 0
    self.waits.clear()
    self.place = UNORDERED
    try:
        self.timeline.make_room(False)
        commit(self, no_work)
    except Exception as error:
        give_up(f"the end of a use block could not be recorded: {error}")
    return 0


cdef inline int catch_up(Submission self) except -1:
    """Put what has to come first on record: batches' work, ended exports and the owners' own."""
    if unsent:
        send_before(self.accesses, self.timeline)
    if queues.releases:
        run_own_releases()
    if self.accesses.use_hooks is not None:
        for hook, mode in self.accesses.use_hooks:
            self.enter(hook(self.stream, mode))
    return 0


cdef inline Work prepared(Submission self, Work work, bint refusable):
    """The work as it is to be enqueued. No Python may run between this and `commit`."""
    find_place(self)
    if observers or self.wrappers:
        work = observed(self, work)
    return with_room_and_handshake(self, work, refusable)


cdef inline int find_place(Submission self) except -1:
    self.place = UNORDERED
    if (self.scope.policy is not None or self.accesses.opaque) and self.kind is not None:
        self.place = place_of(self.scope, self.stream, self.timeline.context, self.accesses.opaque)
        if self.place == OPAQUE_IN_POLICY:
            for stream in displaced_streams(self.scope, self.timeline.context):
                self.meet(stream)
    return 0


cdef Work observed(Submission self, Work work):
    if self.wrappers is None:
        self.wrappers = []
    if not self.wrappers:  # The end of a `use` block keeps those of its beginning.
        self.wrappers.extend(filter(None, [each.follow(self) for each in list(observers)]))
    for wrapper in self.wrappers:
        work = wrapper(self, work)
    return work


cdef inline Work with_room_and_handshake(Submission self, Work work, bint refusable):
    """Both steps can run Python, in which memory can gain a sharer. They are then taken again."""
    cdef uint64_t sharing_changes
    while True:
        sharing_changes = counters.sharing_changes
        whole = with_handshake(self, work, refusable)
        self.timeline.make_room(refusable)
        if sharing_changes == counters.sharing_changes:
            return whole


cdef inline Work with_handshake(Submission self, Work work, bint refusable):
    if self.met is None and (
        self.ignores_sharers or not has_other_sharers(self.accesses, self.stream, self.library)
    ):
        return work
    # Inside our own capture CuPy's current stream is capturing, and that is no mistake.
    refusable = refusable and recording_stream(sink_of(self.scope)) is None
    what = self.name if refusable else None
    self.other_streams = sharer_streams(self.accesses, self.stream, self.met, what)
    if not self.other_streams:
        return work
    stalled = stalled_for(self.accesses, self.other_streams, self.timeline, self.waits)
    return new_handshake(self.timeline, self.other_streams, self.met, work, stalled)


cdef inline int commit(Submission self, Work work) except -1:
    """The atomic step, which finds conflicts, takes a ticket and stamps; and then the enqueue."""
    cdef Timeline timeline = self.timeline
    cdef bint stamped = False
    run = None if self.sink is immediate else self.scope.run
    self.accesses.find_conflicts(None, timeline, self.waits)
    if self.place != UNORDERED:
        add_earlier(self.place, timeline, self.waits)
    if run is not None:
        add_fences(self.waits, timeline, run.before)
    self.ticket = timeline.reserve(self.stream, self.waits)
    try:
        self.accesses.stamp(None, timeline, self.ticket)
        if self.place != UNORDERED:
            take_place(self.place, timeline, self.ticket)
        stamped = True
    finally:
        try:
            timeline.enqueue(self.ticket, self.waits, work if stamped else no_work)
        finally:
            keep_memory(self)
            if run is not None:
                run.note(self.stream, Fence(timeline, self.ticket))
    if type(work) is Handshake:
        (<Handshake>work).finish(self.accesses)
    return 0 if self.accesses.tensors is None else self.accesses.tell_autograd()


cdef inline int keep_memory(Submission self) except -1:
    """Our own blocks need nothing here, since their records say when they are free."""
    cdef Accesses accesses = self.accesses
    cdef Py_ssize_t index
    for index in range(accesses.count):
        access = &accesses.items[index]
        if (<Block>access.block).origin == Origin.FOREIGN and may_be_reused_early(self, access):
            pool.hold(<Block>access.block, <object>access.keep_alive, self.timeline, self.ticket)
    if accesses.holds:
        self.timeline.hold_until(self.ticket, accesses.holds)
    return 0


cdef inline bint may_be_reused_early(Submission self, const Access* access) except -1:
    """False if its allocator keeps it for this very stream.

    That another stream waits for the work is not enough, since the next owner may use it anywhere.
    """
    cdef Block block = <Block>access.block
    if block.reused_after is self.stream:
        return False
    if block.pooled and block.library is cupy_library:
        array = <object>access.keep_alive
        array = array._foreign_owner if isinstance(array, Handle) else array
        if is_reused_on(array, <size_t>self.timeline.handle):
            block.reused_after = self.stream
    return block.reused_after is not self.stream


@cython.final
cdef class Spare:
    """Making and freeing a submission's objects would cost as much as all its checks."""

    cdef Submission submission


cdef Spare spare = Spare()


cdef Submission new_submission(str kind, object stream, str name, Sink sink):
    """As the constructor, but with the objects of an earlier submission if there are any."""
    cdef Submission submission = spare.submission
    if submission is None:
        return Submission(kind, stream, name, sink=sink)
    spare.submission, submission.kind = None, kind
    submission.begin(stream, name, sink)
    return submission


cdef void recycle(Submission self) noexcept:
    """Keep an ended submission for the next, unless anybody else has kept it or a part of it."""
    if (
        references(<PyObject*>self) == 1 == references(<PyObject*>self.accesses)
        and self.other_streams is self.wrappers is self.met is None
    ):
        self.stream = self.timeline = self.scope = self.library = self.home = None
        self.sink = self.settled_outlet = self.named_stream = None
        self.ticket = self.ignores_sharers = 0
        while self.waits:
            pop_last(self.waits)
        self.accesses.clear()
        spare.submission = self
