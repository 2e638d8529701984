"""The one way in for GPU work: launch, copy, fill, replay and `use` block alike.

    gather accesses -> choose a stream -> sink -> | find conflicts, reserve, stamp | -> enqueue
                                                  +------- runs no Python ---------+

Two threads must never both find no conflict and then both stamp their records. No lock is needed
for that: the middle step runs no Python and allocates nothing that the collector tracks, so the
GIL makes it atomic, and no finalizer or signal handler can come inside it. Whatever can raise,
block or run a user's code comes before it or after.
"""

cimport cython
from cpython.ref cimport PyObject

from ..driver.table cimport check_alive, state
from ..driver.work cimport KernelLaunch, no_work
from ..memory.block cimport Block, Origin, counters
from ..order.deferred cimport pop_last, queues, references, run_own_releases
from ..memory.pool cimport pool
from ..memory.accesses cimport Access
from .call_order cimport (
    OPAQUE_IN_POLICY, UNORDERED, Place, add_earlier, displaced_streams, place_of, take_place
)
from ..order.context cimport default_context
from .handshake cimport Handshake, has_other_sharers, new_handshake, note_launch, sharer_streams
from .placement cimport (
    ask_policy, cupy_library, default_stream, first_library_block, stream_in_capture
)
from .route cimport choose_route
from ..order.scope cimport current_scope, live
from .stream cimport as_stream, own_stream, timeline_of
from ..order.timeline cimport Fence, add_fences
from ..order.unsent cimport is_own, unsent

from contextlib import ExitStack

from ..driver.table import give_up
from ..compat.torch_private import version_bumper
from . import foreign_capture
from ..order import observer
from ..order.context import ContextGuard
from .stream import Stream

cdef list observers = observer.observers
cdef type stream_type = Stream


@cython.final
cdef class Purpose:
    """Why a submission is made, which fixes the rules that apply to it. All are listed below."""

    def __init__(
        self, str kind, *, bint bypasses_sink=False, bint may_untrack=False, bint checked=True,
        bint closing=False, bint meets_sharers=True, bint joins_foreign_capture=True
    ):
        self.kind, self.bypasses_sink, self.may_untrack = kind, bypasses_sink, may_untrack
        self.checked, self.closing, self.meets_sharers = checked, closing, meets_sharers
        self.joins_foreign_capture = joins_foreign_capture


# Work that the user asked for.
LAUNCH = Purpose("launch", may_untrack=True)
COPY = Purpose("copy", may_untrack=True)
FILL = Purpose("fill", may_untrack=True)
REPLAY = Purpose("replay", joins_foreign_capture=False)
# A launch that is only being checked, and must meet CuPy's own work as it would without us.
CUPY_LAUNCH = Purpose("launch", may_untrack=True, meets_sharers=False)
# A copy through memory that only the runtime knows of, so that nobody else could track it.
STAGED_COPY = Purpose("copy")
# Work that the caller needs done now: a copy to the host, and the zeroing of new bool memory.
DOWNLOAD = Purpose("copy", bypasses_sink=True, joins_foreign_capture=False)
CLEAR = Purpose("fill", bypasses_sink=True, joins_foreign_capture=False)
# The waits before a `use` block and the event after it. Opening its borrow made the checks.
USE_BEGIN = Purpose("use", checked=False)
USE_END = Purpose("use", checked=False, closing=True)
# No work, but an access that orders memory with its sharers as it passes to them or from them.
HAND_OVER = Purpose(None, bypasses_sink=True, checked=False)
HAND_BACK = Purpose(None, bypasses_sink=True, checked=False, closing=True)
# No work, but an access that stands for what another library has put on this very stream.
LIBRARY_WORK = Purpose(
    None, bypasses_sink=True, checked=False, closing=True, meets_sharers=False,
    joins_foreign_capture=False,
)
# The launches of a batch. Their calls made the checks, and have returned.
GROUP = Purpose(
    "batch", bypasses_sink=True, checked=False, closing=True, joins_foreign_capture=False
)
# Never submitted. It gives the import protocols the stream and the scope that they ask for.
IMPORT = Purpose(None)


@cython.final
@cython.no_gc
@cython.freelist(8)
cdef class Submission:
    """Accesses, a stream and a purpose, to be submitted once. Use it in a `with` block."""

    def __init__(
        self, Purpose purpose not None, stream=None, str name=None, Context home=None,
        Accesses accesses=None
    ):
        self.home, self.waits = home, []
        self.accesses = Accesses.__new__(Accesses) if accesses is None else accesses
        begin(self, purpose, stream, name or purpose.kind or "this call")

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        self.end(error)

    cdef int end(self, object error) except -1:
        if self.exit_stack is not None:
            stack, self.exit_stack = self.exit_stack, None
            stack.__exit__(error and type(error), error, error and error.__traceback__)
        return 0

    cdef int restart(self) except -1:
        """Forget the accesses that have been gathered so far, and keep the stream."""
        self.accesses, self.other_streams = Accesses(), None
        return self.end(None)

    def enter(self, manager):
        """Enter a context manager now, and leave it when the submission ends."""
        if self.exit_stack is None:
            self.exit_stack = ExitStack()
        return self.exit_stack.enter_context(manager)

    def meet(self, stream):
        """Order the work with another library's stream, and so with all else that meets that."""
        self.other_streams = [*(self.other_streams or ()), stream]

    def untrack(self):
        """Forget the memory, so that the work waits for nothing and holds nothing."""
        self.accesses.drop_items()
        self.accesses.holds = self.accesses.use_hooks = self.other_streams = None

    def ignore_sharers(self):
        """Order a launch only with our own records, and not with other libraries' streams."""
        self.purpose, self.other_streams = CUPY_LAUNCH, None

    @property
    def tells_owners(self):
        """Whether an argument's owner has to hear of each use."""
        return self.exit_stack is not None or self.accesses.use_hooks is not None

    def use_end(self):
        """The submission that ends the `use` block which this one begins."""
        cdef Submission last = Submission(USE_END, self.choose_stream(), accesses=self.accesses)
        last.wrappers = self.wrappers = []
        return last

    @property
    def fence(self):
        """Its place on the timeline, or None unless it has been enqueued."""
        return Fence(self.timeline, self.ticket) if self.ticket else None

    cpdef Context likely_context(self):
        """The context that it will run in, as far as the accesses so far can tell."""
        if self.timeline is not None:
            return self.timeline.context
        cdef Block block = first_library_block(self.accesses)
        cdef Context home = self.home if block is None else block.context
        return home if home is not None and self.scope.context is None else default_context(
            self.scope
        )

    def early_stream(self):
        """A stream to give a producer before all the accesses are known. It asks no policy."""
        cdef Block block = first_library_block(self.accesses)
        return self.stream or default_stream(self.likely_context(), block and block.library)

    cpdef object choose_stream(self):
        """Settle the stream, from the accesses so far if none was given."""
        if self.stream is not None:
            return self.stream
        cdef Block block = first_library_block(self.accesses)
        cdef Context context = self.likely_context()
        policy, library = self.scope.policy, cupy_library if block is None else block.library
        # Below, the library's own current stream is taken whether it is capturing or not.
        stream = stream_in_capture(context, library if policy is None else None)
        if stream is None and policy is not None:
            return set_stream(self, ask_policy(policy, self.accesses, self.waits))
        set_stream(self, stream or default_stream(context, library))
        if self.purpose is CLEAR and self.timeline.is_capturing():
            return set_stream(self, own_stream(context, "side"))
        if stream is None and block is not None and block.context is self.timeline.context:
            self.library = library
        return self.stream

    def check_contexts(self):
        self.choose_stream()
        self.accesses.check_contexts(self.timeline.context, self.name, self.purpose.kind == "copy")

    cpdef int submit(self, Work work) except -1:
        """Give the work, or None for no work, to the sink. It waits only at the caps."""
        if state.fault is not None:
            check_alive()
        if self.stream is None:
            self.choose_stream()
        if self.purpose.checked:
            self.accesses.check_contexts(
                self.timeline.context, self.name, self.purpose.kind is COPY_KIND
            )
        work = no_work if work is None else work
        if observers:
            for each in list(observers):
                work = each.admit(self, work)
        if self.sink is live:
            return self.enqueue(work)
        self.sink.submit(self, work)
        return 0

    cpdef int enqueue(self, Work work) except -1:
        """What the live sink does: order the work, enqueue it, and keep its memory."""
        cdef bint captured = False
        try:
            if unsent and self.purpose is not GROUP:
                send_earlier(self, None)
            captured = self.timeline.exposed and self.timeline.is_capturing()
            if captured:
                foreign_capture.submit(self, work)
            else:
                prepare_and_commit(self, work)
        finally:
            if not (self.ticket or captured) and self.purpose is USE_END:
                end_use_regardless(self)
        if self.accesses.tensors is not None:
            version_bumper()(self.accesses.tensors)
        if captured or self.purpose.closing:
            return 0
        if self.other_streams and self.purpose is LAUNCH:
            note_launch(self.timeline, self.ticket, self.other_streams, self.name)
        return pool.after_submission(self.timeline, self.ticket)

    def enqueue_untracked(self, Work work not None):
        """Hand the work to the driver and record nothing, as a stream that is capturing needs."""
        with ContextGuard(self.timeline.context):
            work(self.timeline.raw)


@cython.final
cdef class Spare:
    """Making and freeing a submission's objects would cost as much as all its checks."""

    cdef Submission submission


cdef Spare spare = Spare()
cdef str COPY_KIND = COPY.kind


cdef Submission new_submission(Purpose purpose, object stream, str name):
    """As the constructor, but with the objects of an earlier submission if there are any."""
    cdef Submission submission = spare.submission
    if submission is None:
        return Submission(purpose, stream, name)
    spare.submission = None
    begin(submission, purpose, stream, name)
    return submission


cdef void recycle(Submission self) noexcept:
    """Keep an ended submission for the next, unless anybody else has kept it or a part of it."""
    if (
        references(<PyObject*>self) == 1 == references(<PyObject*>self.accesses)
        and self.other_streams is self.wrappers is None
    ):
        self.stream = self.timeline = self.scope = self.sink = self.library = self.home = None
        self.ticket = 0
        while self.waits:
            pop_last(self.waits)
        self.accesses.clear()
        spare.submission = self


def submit(Purpose purpose, stream, str name, Context home, Accesses accesses, Work work):
    """Submit work whose accesses are known already."""
    cdef Submission submission = Submission.__new__(Submission)
    submission.home, submission.accesses, submission.waits = home, accesses, []
    begin(submission, purpose, stream, name)
    try:
        submission.submit(work)
    except BaseException as error:
        submission.end(error)
        raise
    submission.end(None)


cdef int send_earlier(Submission self, Unsent besides) except -1:
    """Send the work of batches that this must not overtake."""
    cdef Unsent work
    for work in tuple(unsent):
        if work is not besides and (is_own(work) or follows(self, work)):
            work.send()
    return 0


cdef bint follows(Submission self, Unsent work) except -1:
    cdef Py_ssize_t index
    for index in range(self.accesses.count):
        access = &self.accesses.items[index]
        if work.conflicts_with(&access.region, access.mode):
            return True
    return self.timeline in work.last_named


cdef inline object set_stream(Submission self, object stream):
    self.stream, self.timeline = stream, timeline_of(stream)
    return stream


cdef inline int begin(Submission self, Purpose purpose, object stream, str name) except -1:
    self.purpose, self.name, self.scope = purpose, name, current_scope()
    self.sink = live if self.scope.innermost_sink is live else self.scope.current_sink()
    if stream is None:
        stream = self.scope.stream
    elif type(stream) is not stream_type:
        stream = as_stream(stream)
    self.names_stream = stream is not None
    if self.sink is not live:
        recording = self.sink.recording_stream
        if not purpose.bypasses_sink:
            stream = recording or stream
        else:
            self.sink = live
            if recording is not None and (stream is None or stream is recording):
                context = self.likely_context() if stream is None else stream.context
                stream = own_stream(context, "side")
    if stream is not None:
        set_stream(self, stream)
    return 0


cdef int prepare_and_commit(Submission self, Work work) except -1:
    """All that may run Python comes first. The loop ends once none of it needs doing again."""
    cdef Purpose purpose = self.purpose
    cdef Handshake handshake
    cdef uint64_t sharing_changes
    cdef Place place = UNORDERED
    if (self.scope.policy is not None or self.accesses.opaque) and purpose.kind is not None:
        place = place_of(self.scope, self.stream, self.timeline.context, self.accesses.opaque)
        if place == OPAQUE_IN_POLICY:
            for stream in displaced_streams(self.scope, self.timeline.context):
                self.meet(stream)
    cdef list also = self.other_streams
    if queues.releases and not purpose.closing:
        run_own_releases()
    if self.accesses.use_hooks is not None and purpose is not USE_END:
        for hook, mode in self.accesses.use_hooks:
            self.enter(hook(self.stream, mode))
    if type(work) is KernelLaunch:
        choose_route(<KernelLaunch>work, self.timeline)
    if observers or self.wrappers:
        work = observed(self, work)
    while True:
        sharing_changes, handshake = counters.sharing_changes, None
        if also is not None or (
            purpose.meets_sharers and has_other_sharers(self.accesses, self.stream, self.library)
        ):
            # Inside our own capture CuPy's current stream is capturing, and that is no mistake.
            tolerant = purpose.closing or self.scope.current_sink().recording_stream is not None
            self.other_streams = sharer_streams(
                self.accesses, self.stream, also, None if tolerant else self.name
            )
            if self.other_streams:
                handshake = new_handshake(self.timeline, self.other_streams, also, work)
        self.timeline.make_room(not purpose.closing)
        if sharing_changes == counters.sharing_changes:
            break
    commit(self, work if handshake is None else handshake, place)
    return 0 if handshake is None else handshake.finish(self.accesses)


cdef Work observed(Submission self, Work work):
    if self.wrappers is None:
        self.wrappers = []
    if not self.wrappers:  # The end of a `use` block keeps those of its beginning.
        self.wrappers.extend(filter(None, [each.follow(self) for each in list(observers)]))
    for wrapper in self.wrappers:
        work = wrapper(self, work)
    return work


cdef inline int commit(Submission self, Work work, Place place) except -1:
    """The atomic step, and the enqueue. It must follow `make_room` with no Python in between."""
    cdef Timeline timeline = self.timeline
    cdef bint stamped = False
    run = None if self.purpose.bypasses_sink else self.scope.run
    if self.purpose.checked:
        self.accesses.check_borrows()
    self.accesses.find_conflicts(None, timeline, self.waits)
    if place != UNORDERED:
        add_earlier(place, timeline, self.waits)
    if run is not None:
        add_fences(self.waits, timeline, run.before)
    self.ticket = timeline.reserve(self.stream, self.waits)
    try:
        self.accesses.stamp(None, timeline, self.ticket)
        if place != UNORDERED:
            take_place(place, timeline, self.ticket)
        stamped = True
    finally:
        try:
            timeline.enqueue(self.ticket, self.waits, work if stamped else no_work)
        finally:
            keep_memory(self)
            if run is not None:
                run.note(self.stream, Fence(timeline, self.ticket))
    return 0


cdef inline int keep_memory(Submission self) except -1:
    """Our own blocks need nothing here, since their records say when they are free."""
    cdef Accesses accesses = self.accesses
    cdef Py_ssize_t index
    for index in range(accesses.count):
        access = &accesses.items[index]
        if (<Block>access.block).origin == Origin.FOREIGN and may_be_reused_early(self, access):
            pool.hold(<Block>access.block, <object>access.keep_alive, self.timeline, self.ticket)
    if accesses.holds is not None:
        self.timeline.hold_until(self.ticket, accesses.holds)
    return 0


cdef inline bint may_be_reused_early(Submission self, const Access* access) except -1:
    """False if the block's allocator reuses it only after a stream that now follows this work."""
    stream = (<Block>access.block).reused_after
    if stream is self.stream:
        return False
    # A stream that is destroyed hands its blocks on to the next with its handle, but not its waits.
    return not (
        stream is not None
        and timeline_of(stream).permanent
        and self.other_streams is not None
        and stream in self.other_streams
    )


cdef int end_use_regardless(Submission self) except -1:
    """A library has enqueued work that only this event covers, so it goes with nothing optional."""
    self.waits.clear()
    try:
        self.timeline.make_room(False)
        commit(self, no_work, UNORDERED)
    except Exception as error:
        give_up(f"the end of a use block could not be recorded: {error}")
    return 0
