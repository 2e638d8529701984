"""The launches that a batch has collected, the order that their data gives them, and their send.

    open --first call of send--> sealed --all its work is enqueued--> no longer unsent

Any thread may need a group sent. A lock would make that thread wait for one that Ctrl-C or a
finalizer has interrupted. So instead everybody who finds a group unsent submits it, on the stream
that it was sealed with. A stream's submissions take turns, and the work remembers how far it has
got, so each launch is enqueued once. The same lets a send go on where an interrupt stopped it.
"""

cimport cython

from ..compat.cpython cimport pop_last
from ..driver.table cimport enqueuing
from ..driver.work cimport no_work
from ..memory.pool cimport pool
from ..order.history cimport Mode
from ..order.region cimport Region
from ..order.scope cimport is_inside
from ..order.timeline cimport Fence
from ..submit.operands cimport immediate
from ..submit.route cimport choose_group_route
from ..submit.stream cimport is_capturing, own_stream, refuse_foreign_capture, timeline_of
from ..submit.submission cimport enqueue_closing
from ..submit.unsent cimport add_unsent, unsent

from ..errors import OxideError
from ..order import observer

cdef enum:
    FEWEST_NODES = 128
    MOST_NODES = 256
    MOST_NEW_BYTES = 128 << 20  # A group keeps every temporary, so these would pile up.


cdef class Owner(Sink):
    """The block that a group belongs to."""


@cython.final
cdef class Group(Unsent):
    def __init__(self, Owner batch):
        self.batch, self.live_bytes = batch, pool.device.live
        self.work, self.accesses, self.planner = LaunchGroup([]), Accesses(), Planner()
        self.accesses.holds, self.names, self.needs, self.edges = [], [], [], []
        self.streams, self.last_named = {}, {}

    cdef bint has_room_for(self, Submission submission, KernelLaunch launch) noexcept:
        """It is full where its first kernel comes again, so that a loop gives equal groups."""
        cdef list launches = self.work.launches
        cdef Py_ssize_t count = len(launches)
        return not count or (
            self.stream is None
            and submission.timeline.context is self.first.context
            and submission.scope.policy is self.scope.policy
            and count < MOST_NODES
            and (count < FEWEST_NODES or launch.function != (<KernelLaunch>launches[0]).function)
            and pool.device.live <= self.live_bytes + MOST_NEW_BYTES
        )

    cdef int add(self, Submission submission, KernelLaunch launch) except -1:
        """It runs no Python, so nobody can send the group half way through."""
        self.plan(submission)
        self.accesses.merge_items(submission.accesses, None)
        if submission.accesses.holds is not None:
            self.accesses.holds.extend(submission.accesses.holds)
        self.names.append(submission.name)
        self.work.launches.append(launch)
        if submission.timeline is not self.first:
            self.streams[submission.timeline] = submission.stream
        if self.first is None:
            self.first, self.scope = submission.timeline, submission.scope
            add_unsent(self)
        return 0

    cdef int plan(self, Submission submission) except -1:
        """Give a new launch its edges: those of its data, and that of a stream which it names."""
        self.planner.find(submission.accesses, self.needs)
        if submission.named_stream is not None:
            last = self.last_named.get(submission.timeline)
            if last is not None and last not in self.needs:
                self.needs.append(last)
            self.last_named[submission.timeline] = len(self.names)
        self.planner.drop_implied(self.needs)
        index = self.planner.add(self.needs)
        self.planner.stamp(submission.accesses)
        while self.needs:
            self.edges.append(pop_last(self.needs))
            self.edges.append(index)
        return 0

    cdef bint is_own(self) except -1:
        """Ctrl-C can leave work behind when its block ends. That is then everybody's."""
        return self.batch.block is None or is_inside(self.batch.block)

    cdef bint conflicts_with(self, const Region* region, Mode mode) except -1:
        cdef list waits = []
        self.planner.history.find_conflicts(region, mode, None, waits, -1)
        return bool(waits)

    cdef int send(self) except -1:
        """An error of the device ends the group. After any other, it is still unsent.

        Only the batch raises that error, since the sender may be a finalizer or the collector.
        """
        if self not in unsent or enqueuing()[0]:
            return 0
        try:
            submit(self)
        except OxideError as error:
            if self in unsent:
                unsent.remove(self)
            if self.batch.block is None:
                raise
            self.batch.failure = error
        finally:
            if self not in unsent:
                # Its batch may keep it for long, but must not add to it or keep its memory.
                self.stream = self.stream or self.streams[self.first]
                self.accesses = Accesses()
        return 0


cdef int submit(Group self) except -1:
    """All its streams wait for each other before it and after it.

    If another library has begun a capture on one of them since, the group is no part of that graph.
    """
    cdef Timeline other
    cdef Accesses accesses = self.accesses
    stream = self.streams[self.first]
    if is_capturing(self.first):
        stream = own_stream(self.first.context, "side")
    if self.stream is None:
        self.stream = stream
        choose_group_route(self.work, self.edges, timeline_of(stream))
    cdef Timeline timeline = timeline_of(self.stream)
    name = describe(self.names) if observer.observers else None
    cdef Submission submission = Submission("batch", self.stream, name, None, accesses, immediate)
    submission.scope = self.scope
    if submission.is_recorded:
        refuse_foreign_capture(submission.name)
    cdef list others = [other for other in self.streams if other is not timeline]
    if others:
        timeline.append(self.stream, [fence_after_all(self, other) for other in others], no_work)
    enqueue_closing(submission, self.work)
    cdef Fence fence = submission.fence
    for other in others:
        if is_capturing(other):
            fence.wait()
        else:
            other.append(self.streams[other], (fence,), no_work)
    if self in unsent:
        unsent.remove(self)
    return pool.after_submission(timeline, fence.ticket)


cdef Fence fence_after_all(Group self, Timeline timeline):
    if timeline.exposed and not is_capturing(timeline):
        return timeline.append(self.streams[timeline], (), no_work)
    return Fence(timeline, timeline.issued)


cdef str describe(list names):
    return ", ".join([f"{names.count(name)} x {name}" for name in dict.fromkeys(names)])
