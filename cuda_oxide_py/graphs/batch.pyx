"""`ox.batch`: the speed of a graph, for code that runs every time.

A capture freezes its scalars, its arrays and its branches. A batch lets Python run as usual, and
checks each launch at its call, but keeps the launch until it has a group of them. That must never
show. So work goes at once, after the group, if anything could meet it that the runtime cannot see:
the host, another library, or a pointer that nobody has named.
"""

cimport cython
from cpython.ref cimport Py_INCREF, Py_XDECREF, PyObject

from ..driver.work cimport KernelLaunch, Work
from ..memory.accesses cimport Access, Accesses
from ..memory.block cimport Block, Origin
from ..memory.borrows cimport Borrow, Claim
from ..order.region cimport covers
from ..order.timeline cimport LEGACY, PER_THREAD, Timeline
from ..submit.route cimport honours_nodes
from ..submit.sink cimport current_sink, direct
from ..submit.submission cimport Submission, live
from ..submit.unsent cimport send_before, unsent
from .group cimport Group, Owner

from collections.abc import Iterator

from ..order.deferred import OnDrop
from ..order.history import Mode
from ..storage.borrow import borrowed
from ..submit.sink import sending_to
from ..support.with_block import with_block
from ..typing import ArrayLike


@cython.final
cdef class Batch(Owner):
    """The sink of `ox.batch()`."""

    cdef Group group  # The latest, or None.
    cdef list lent  # The views that its borrows have given.

    def __init__(self):
        outer = current_sink()
        self.groups, self.lent = outer is direct or outer.groups, []

    cdef int finish(self) except -1:
        self.groups = False
        try:
            self.send()
        except BaseException:
            self.send()  # Its calls have returned, so an interrupt must not lose their work.
            raise
        finally:
            self.group = None
            self.lent.clear()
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

    def note_export(self, block, keep_alive):
        """The new sharer has not agreed to leave the memory alone."""
        for view in self.lent:
            if view._block is block:
                view._borrow.handed_over = False
        return self.outer.note_export(block, keep_alive)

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
        timeline.suits_groups = 1 if suits_groups(submission.stream, timeline) else -1
    return (
        timeline.suits_groups > 0
        and is_ours_alone(submission.accesses)
        and (<size_t>timeline.handle == LEGACY or submission.find_outlet() is live)
    )


cdef bint suits_groups(object stream, Timeline timeline) except -1:
    """A group may be sent later and by another thread, when a bare handle may mean nothing."""
    lasts = (
        timeline.permanent
        or type(stream._owner) is OnDrop
        or type(stream._owner).__module__.startswith(("cupy.", "torch."))
    )
    return lasts and <size_t>timeline.handle != PER_THREAD and honours_nodes(timeline)


cdef bint is_ours_alone(Accesses accesses) except -1:
    """Whether only our own device work can reach all the memory. It runs no Python."""
    cdef Py_ssize_t index
    cdef Access* access
    cdef Block block
    for index in range(accesses.count):
        access = &accesses.items[index]
        block = <Block>access.block
        if block.origin == Origin.PINNED:
            return False
        # Virtual memory, which alone has `devices`, is foreign only to the pool.
        if block.sharers is not None or (block.origin == Origin.FOREIGN and block.devices is None):
            if access.borrow == NULL:
                use_batchs_borrow(access)
            if access.borrow == NULL:
                return False
            if block.sharers is not None and not (<Borrow>access.borrow).handed_over:
                return False
    return True


cdef int use_batchs_borrow(Access* access) except -1:
    """An array that a batch has borrowed goes by its own name, so its accesses name no borrow."""
    cdef Claim claim
    for claim in (<Block>access.block).history.claims:
        if claim.borrow.lent_to is not None and covers(&claim.region, &access.region):
            Py_INCREF(claim.borrow)
            Py_XDECREF(access.borrow)
            access.borrow = <PyObject*>claim.borrow
    return 0


cdef int leave_all(list managers) except -1:
    """Leave them all, even if one raises. An `ExitStack` is Python, which Ctrl-C can stop."""
    first_error = None
    while managers:
        try:
            managers.pop().__exit__(None, None, None)
        except BaseException as error:
            first_error = first_error or error
    if first_error is not None:
        raise first_error
    return 0


@with_block
def batch(*arrays: ArrayLike) -> Iterator[None]:
    """Send the block's launches, device copies and fills in groups, for a part of their usual cost.

    The results are those of the same code with no block. Each call is checked as usual, and its
    work is sent when its group is full, when the block ends, or before anything could see it.
    Neither end of the block waits for the GPU.

    Work on memory that another library can touch goes at once. To have that grouped too, pass
    it in `arrays`. Those are borrowed mutably until the block ends, and are used by their own
    names; their library must leave them alone, and other threads get `BorrowError`.

    An error of the device in sending a group is raised in the block, by a later call or its end.
    """
    cdef Batch sink = Batch()
    cdef list borrows = []
    with sending_to(sink):
        try:
            for array in arrays:
                borrow = borrowed(array, Mode.WRITE, "batch", sink.block)
                sink.lent.append(borrow.__enter__())
                borrows.append(borrow)
            yield
        finally:
            try:
                sink.finish()
            finally:
                leave_all(borrows)
