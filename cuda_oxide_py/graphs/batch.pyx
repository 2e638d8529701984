"""`ox.batch`: the speed of a graph, for code that runs every time.

A capture freezes its scalars, its arrays and its branches. A batch lets Python run as usual, and
checks each launch at its call, but keeps the launch until it has a group of them. That must never
show. So work goes at once, after the group, if anything could meet it that the runtime cannot see:
the host, another library, or a pointer that nobody has named.
"""

cimport cython

from ..driver.work cimport KernelLaunch, Work
from ..memory.accesses cimport Accesses
from ..memory.block cimport Block, Origin
from ..order.timeline cimport LEGACY, Timeline
from ..submit.route cimport honours_nodes, lasts
from ..submit.sink cimport current_sink, direct
from ..submit.submission cimport Submission, live
from ..submit.unsent cimport send_before, unsent
from .group cimport Group, Owner

from collections.abc import Iterator

from ..submit.sink import sending_to
from ..support.with_block import with_block


@cython.final
cdef class Batch(Owner):
    """The sink of `ox.batch()`."""

    cdef Group group  # The latest, or None.

    def __init__(self):
        outer = current_sink()
        self.groups = outer is direct or outer.groups

    cdef int finish(self) except -1:
        self.groups = False
        try:
            self.send()
        except BaseException:
            self.send()  # Its calls have returned, so an interrupt must not lose their work.
            raise
        finally:
            self.group = None
        return 0

    cdef int send(self) except -1:
        if self.group is not None:
            self.group.send()
        failure, self.failure = self.failure, None
        if failure is not None:
            raise failure
        return 0

    def check_may_wait(self, what):
        self.outer.check_may_wait(what)
        self.send()

    cpdef run(self, submission, Work work):
        if not (
            type(work) is KernelLaunch
            and (<KernelLaunch>work).fits_a_node
            and (<Submission?>submission).sink is self
            and self.defer(<Submission>submission, <KernelLaunch>work)
        ):
            self.send()
            self.outer.run(submission, work)

    cdef bint defer(self, Submission submission, KernelLaunch launch) except -1:
        """False if the launch has to go at once."""
        cdef Group fresh
        if not (self.groups and may_be_deferred(submission)):
            return False
        if len(unsent) > 1 or (unsent and unsent[0] is not self.group):
            send_before(submission.accesses, submission.timeline, self.group)
        while self.group is None or not self.group.has_room_for(submission, launch):
            self.send()
            submission.timeline.make_room(True)
            fresh = Group(self)
            if self.group not in unsent:  # Otherwise another thread has begun the next one.
                self.group = fresh
        # No Python runs from here until the launch has been added.
        submission.accesses.check_borrows()
        if not (self.groups and is_ours_alone(submission.accesses)):
            return False
        self.group.add(submission, launch)
        submission.accesses.tell_autograd()
        return True


cdef bint may_be_deferred(Submission submission) except -1:
    cdef Timeline timeline = submission.timeline
    if (
        submission.accesses.opaque
        or submission.accesses.use_hooks is not None
        or submission.exit_stack is not None
        or submission.met is not None
        or submission.scope.run is not None  # An op needs the fence of each step.
        or submission.scope.use_blocks
    ):
        return False
    if not timeline.suits_groups:
        # A group may be sent later, and by another thread.
        timeline.suits_groups = 1 if lasts(submission.stream) and honours_nodes(timeline) else -1
    return (
        timeline.suits_groups > 0
        and is_ours_alone(submission.accesses)
        and (<size_t>timeline.handle == LEGACY or submission.find_outlet() is live)
    )


cdef bint is_ours_alone(Accesses accesses) except -1:
    """Whether only our own device work can reach all the memory. It runs no Python."""
    cdef Py_ssize_t index
    cdef Block block
    for index in range(accesses.count):
        block = <Block>accesses.items[index].block
        if block.origin != Origin.DEVICE or block.sharers is not None or block.address_is_out:
            return False
    return True


@with_block
def batch() -> Iterator[None]:
    """Send the block's launches, device copies and fills in groups, for a part of their usual cost.

    The results are those of the same code with no block. Each call is checked as usual, and its
    work is sent when its group is full, when the block ends, or before anything could see it.
    Neither end of the block waits for the GPU.

    Only our own arrays are grouped, while they are not exported and their `.ptr` has not been read.
    Work on any other is sent immediately, since a library could touch it at any moment.

    An error of the device in sending a group is raised in the block, by a later call or its end.
    """
    cdef Batch sink = Batch()
    with sending_to(sink):
        try:
            yield
        finally:
            sink.finish()
