"""One copy or fill as one submission, and the usual transfers that need no more than that.

A solver makes as many small copies as launches, so these have to cost what a launch does. Whatever
takes several steps, or has to be refused, is left to `transfer.py`.
"""

from libc.string cimport memcmp

from ..driver.walk cimport Elements, Side, copy_work, fill_work
from ..driver.work cimport Work
from ..memory.block cimport Origin
from ..order.context cimport Context
from ..order.history cimport READ, WRITE
from ..order.region cimport overlap
from ..submit.sink cimport Sink
from ..submit.submission cimport Submission, new_submission, recycle
from ..order.timeline cimport Fence
from .staging cimport move_if_contiguous
from .view cimport View, staging_for

import numpy as np

from ..typing import StreamLike

cdef enum:
    SIMPLE_UPLOAD = 1 << 20  # Past this, the copy on the host dwarfs any other cost.

cdef type ndarray = np.ndarray


cdef inline Elements elements_of(View view) noexcept:
    return Elements(view.rank, &view.lengths[0], view.itemsize)


cdef inline Side side_of(View view) noexcept:
    return Side(view._address, &view.steps[0])


cdef inline bint is_pinned(View view) noexcept:
    return view._block.origin == Origin.PINNED


cdef inline Context device_of(Submission submission):
    submission.choose_stream()
    return submission.timeline.context._primary


def fill(View view not None, bytes pattern not None, stream: StreamLike, Sink sink=None) -> None:
    cdef Submission submission = new_submission("fill", stream, "fill", sink)
    submission.home = view._block.context
    try:
        submission.accesses.add(view, WRITE)
        if view.count * view.itemsize:
            submission.run(fill_work(
                device_of(submission).fill_kernel, elements_of(view), side_of(view), pattern,
                submission.sink.groups,
            ))
    except BaseException as error:
        submission.end(error)
        raise
    submission.end(None)
    recycle(submission)


cpdef Work work_to_copy(Submission submission, View target, View source):
    """Add a copy's accesses to a submission, and give its work."""
    submission.home = (source if is_pinned(target) else target)._block.context
    submission.accesses.add(source, READ)
    submission.accesses.add(target, WRITE)
    cdef bint as_launch = (
        submission.sink.groups
        and not (is_pinned(target) or is_pinned(source))
        and target._block.context._primary is source._block.context._primary
    )
    return copy_work(
        device_of(submission).copy_kernel, elements_of(target), side_of(target), side_of(source),
        as_launch,
    )


cpdef Fence copy_step(
    View target, View source, stream: StreamLike, Sink sink=None, bint staged=False,
    after: StreamLike = None
):  # type: (...) -> Fence | None
    """One step of a transfer. It is ordered with the stream `after`, if there is one.

    A `staged` step is one of a transfer that goes through memory of the runtime's own.
    """
    name = "download" if is_pinned(target) else "upload" if is_pinned(source) else "copy"
    cdef Submission submission = new_submission("copy", stream, name, sink)
    submission.accesses.private = staged
    try:
        if after is not None:
            submission.meet(after)
        work = work_to_copy(submission, target, source)
        if target.count * target.itemsize:
            submission.run(work)
    except BaseException as error:
        submission.end(error)
        raise
    submission.end(None)
    cdef Fence fence = submission.fence
    recycle(submission)
    return fence


def copy_if_simple(View target not None, source: object, stream: StreamLike) -> bool:
    """Copy from a like view on the same device, or from a small NumPy array. Else give False."""
    cdef View view
    if isinstance(source, View):
        view = <View>source
        if not (
            view.element is target.element
            and view.rank == target.rank
            and not memcmp(view.lengths, target.lengths, view.rank * sizeof(view.lengths[0]))
            and view._block.context is target._block.context
            and not overlap(&view.region, &target.region)
        ):
            return False
        copy_step(target, view, stream)
        return True
    if not (
        type(source) is ndarray
        and target.unrestricted
        and target.count * target.itemsize <= SIMPLE_UPLOAD
        and source.dtype is target.element
        and source.shape == target.shape
    ):
        return False
    view = staging_for(target)
    if not move_if_contiguous(view, source, True):
        return False
    copy_step(target, view, stream, None, True)
    return True
