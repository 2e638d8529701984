"""The launches that a batch has collected, the order that their data gives them, and their send.

    open --first call of send--> sealed --all its work is enqueued--> no longer unsent

Any thread may need a group sent. A lock would make that thread wait for one that Ctrl-C or a
finalizer has interrupted. So instead everybody who finds a group unsent submits it, on the stream
that it was sealed with. A stream's submissions take turns, and the work remembers how far it has
got, so each launch is enqueued once. The same lets a send go on where an interrupt stopped it.
"""

cimport cython
from libc.string cimport memset

from ..driver.table cimport enqueuing
from ..driver.work cimport no_work
from ..order.deferred cimport pop_last
from ..memory.pool cimport pool
from ..memory.accesses cimport Access, append
from ..order.history cimport Mode
from ..order.region cimport Region, same
from ..order.scope cimport is_inside
from ..submit.stream cimport own_stream, timeline_of
from ..order.timeline cimport Fence, Wait
from ..order.unsent cimport unsent
from .group_graphs cimport SET_WORDS, add_node, choose_group_route

from ..errors import OxideError
from ..order import observer
from ..submit.submission import GROUP

cdef enum:
    FEWEST_NODES = 128
    MOST_NEW_BYTES = 128 << 20  # A group keeps every temporary, so these would pile up.


cdef class Owner(Passing):
    """The block that a group belongs to."""


cdef Group new_group(Owner batch):
    cdef Group group = Group.__new__(Group)
    group.batch, group.live_bytes = batch, pool.device.live
    group.work, group.accesses, group.history = LaunchGroup([]), Accesses(), History()
    group.names, group.holds, group.waits, group.chains = [], [], [], []
    group.streams, group.last_named = {}, {}
    return group


@cython.final
cdef class Group(Unsent):
    cdef bint has_room_for(self, Submission submission, KernelLaunch launch) noexcept:
        """It is full where its first kernel comes again, so that a loop gives equal groups."""
        cdef Py_ssize_t count = len(self.work.launches)
        return not count or (
            self.stream is None
            and submission.timeline.context is self.first.context
            and submission.scope.policy is self.scope.policy
            and count < MOST_NODES
            and (count < FEWEST_NODES or launch.function != self.nodes[0].function)
            and pool.device.live <= self.live_bytes + MOST_NEW_BYTES
        )

    cdef int add(self, Submission submission, KernelLaunch launch) except -1:
        """It runs no Python, so nobody can send the group half way through."""
        cdef Py_ssize_t index = len(self.work.launches), position
        cdef Timeline chain = order(self, submission, index)
        submission.accesses.stamp(self.history, chain, index + 1)
        for position in range(submission.accesses.count):
            keep(self, &submission.accesses.items[position])
        if submission.accesses.holds is not None:
            self.holds.extend(submission.accesses.holds)
            self.accesses.holds = self.holds
        self.nodes[index].function = launch.function
        self.chains.append(chain)
        self.names.append(submission.name)
        self.streams[submission.timeline] = submission.stream
        self.work.launches.append(launch)
        if not index:
            self.first, self.scope = submission.timeline, submission.scope
            unsent.append(self)
        return 0

    cdef bint conflicts_with(self, const Region* region, int mode) except -1:
        cdef list waits = []
        self.history.find_conflicts(region, <Mode>mode, None, waits, -1)
        return bool(waits)

    cdef int send(self) except -1:
        """An error of the device ends the group. After any other, it is still unsent."""
        if self not in unsent or enqueuing()[0]:
            return 0
        try:
            submit(self)
        except OxideError as error:
            if self in unsent:
                unsent.remove(self)
            if is_inside(self.batch):
                raise
            (<Owner>self.batch).failure = error
        finally:
            if self not in unsent:
                # Its batch may keep it for long, but must not add to it or keep its memory.
                self.stream = self.stream or self.streams[self.first]
                self.accesses, self.holds = Accesses(), None
        return 0


cdef Timeline order(Group self, Submission submission, Py_ssize_t index):
    """Set the edges to a new launch, and give the chain that it continues or begins."""
    cdef NodeSet needs
    cdef NodeSet* ancestors = &self.ancestors[index]
    cdef Py_ssize_t word, need, chain_end = -1
    cdef Wait wait
    memset(&needs, 0, sizeof(NodeSet))
    submission.accesses.find_conflicts(self.history, None, self.waits)
    while self.waits:
        wait = pop_last(self.waits)
        need = wait.ticket - 1
        follow(self, need, &needs, ancestors)
        if need > chain_end and self.chains[need] is not None:
            chain_end = need
    if submission.names_stream:
        if submission.timeline in self.last_named:
            follow(self, self.last_named[submission.timeline], &needs, ancestors)
        self.last_named[submission.timeline] = index
    # An edge that others imply is left out, since the driver schedules a graph better without.
    for word in range(SET_WORDS):
        self.nodes[index].needs.words[word] = needs.words[word] & ~ancestors.words[word]
        ancestors.words[word] |= needs.words[word]
    if chain_end < 0:
        return Timeline.__new__(Timeline)
    chain, self.chains[chain_end] = self.chains[chain_end], None
    return <Timeline>chain


cdef inline void follow(Group self, Py_ssize_t need, NodeSet* needs, NodeSet* implied) noexcept:
    cdef Py_ssize_t word
    add_node(needs, need)
    for word in range(SET_WORDS):
        implied.words[word] |= self.ancestors[need].words[word]


cdef inline int keep(Group self, const Access* new) except -1:
    cdef uint64_t mixed = (new.region.start + new.mode) * 0x9E3779B97F4A7C15ULL
    cdef Py_ssize_t* recent = &self.recent[(mixed >> 32) % RECENT_ACCESSES]
    cdef Access* old
    if recent[0]:
        old = &self.accesses.items[recent[0] - 1]
        if (
            old.block == new.block and old.mode == new.mode and old.borrow == new.borrow
            and same(&old.region, &new.region)
        ):
            return 0
    append(self.accesses, &new.region, new.mode, new.block, new.keep_alive, new.borrow)
    recent[0] = self.accesses.count
    return 0


cdef inline bint is_captured(Timeline timeline) except -1:
    """Whether another library has begun a capture since. The group is no part of that graph."""
    return timeline.exposed and timeline.is_capturing()


cdef int submit(Group self) except -1:
    """All its streams wait for each other before it and after it."""
    cdef Timeline other
    cdef Accesses accesses = self.accesses
    stream = self.streams[self.first]
    if is_captured(self.first):
        stream = own_stream(self.first.context, "side")
    if self.stream is None:
        self.stream = stream
        choose_group_route(self.work, self.nodes, timeline_of(stream))
    cdef Timeline timeline = timeline_of(self.stream)
    cdef list others = [other for other in self.streams if other is not timeline]
    if others:
        timeline.append(self.stream, [fence_after_all(self, other) for other in others], no_work)
    name = describe(self.names) if observer.observers else None
    cdef Submission submission = Submission(GROUP, self.stream, name, accesses=accesses)
    submission.scope = self.scope
    submission.enqueue(self.work)
    cdef Fence fence = submission.fence
    for other in others:
        if is_captured(other):
            fence.wait()
        else:
            other.append(self.streams[other], (fence,), no_work)
    if self in unsent:
        unsent.remove(self)
    return pool.after_submission(timeline, fence.ticket)


cdef Fence fence_after_all(Group self, Timeline timeline):
    if timeline.exposed and not timeline.is_capturing():
        return timeline.append(self.streams[timeline], (), no_work)
    return Fence(timeline, timeline.issued)


cdef str describe(list names):
    return ", ".join([f"{names.count(name)} x {name}" for name in dict.fromkeys(names)])
