"""Ordering memory as it passes to another library, and as it comes back.

The library's work leaves no records. So a submission with no work, on the library's stream, stands
for it: that waits for our earlier accesses, and our later ones wait for it.
"""

from cpython.ref cimport PyObject

from ..memory.accesses cimport Extent, append
from ..memory.block cimport Handle
from ..order.history cimport WRITE
from .operands cimport immediate
from .sink cimport current_sink, recording_stream
from .stream cimport is_capturing, reachable, timeline_of
from .submission cimport Submission, live, new_submission, recycle

from collections.abc import Callable


cdef Submission access_on(stream, Block block, keep_alive, const Region* region, Mode mode):
    cdef Submission submission = new_submission(None, stream, "this call", immediate)
    if region.start != region.end:
        append(submission.accesses, region, mode, <PyObject*>block, <PyObject*>keep_alive, NULL)
    return submission


cdef int hand_over(Block block, keep_alive, stream, const Region* region, Mode mode) except -1:
    """Make a library's stream wait for the pending accesses to some memory."""
    cdef Submission submission = access_on(stream, block, keep_alive, region, mode)
    submission.order()
    recycle(submission)
    return 0


def record_library_work(Block block not None, keep_alive, streams) -> bool:
    """Count all that is on these streams now as writes to a block. False if one is capturing."""
    cdef Submission each
    submissions = [access_on(stream, block, keep_alive, &block.region, WRITE) for stream in streams]
    for each in submissions:
        if each.find_outlet() is not live:
            return False
    for each in submissions:
        each.ignore_sharers()
        each.close()
    return True


def note_import(Block block not None, Handle handle not None) -> None:
    """See to it that every use of a new import follows what its sharers have enqueued so far.

    In our own capture, that is in the graph.
    """
    if block.sharers is None or recording_stream(current_sink()) is not None:
        return
    for library in block.sharers.libraries:
        stream = library.current(block.context)
        block.see(stream, library)
        if library is block.sharers.owner and not is_capturing(timeline_of(stream)):
            marker = new_submission(None, stream, "this call", immediate)
            marker.close()
            handle.imported_at = marker.fence


def take_from_sharers(Extent extent not None) -> Callable[[], None] | None:
    """Order some bytes with their sharers' streams, once for all the work that follows.

    Gives a call that makes those streams wait for that work, or None if there was none to ask.
    """
    cdef Block block = extent._block
    cdef Region region = extent.region
    keep_alive = extent._keep_alive
    stream = sharer_stream(block) if recording_stream(current_sink()) is None else None
    if stream is None:
        return None

    def give_back():
        access_on(sharer_stream(block) or stream, block, keep_alive, &region, WRITE).close()

    hand_over(block, keep_alive, stream, &region, WRITE)
    return give_back


cdef object sharer_stream(Block block):
    """A stream of the block's sharers, on which a hand-over costs no wait. None if it has none."""
    sharers = block.sharers
    if sharers is not None:
        for each in [each.current(block.context) for each in sharers.libraries] + sharers.streams:
            if not is_capturing(timeline_of(reachable(each))):
                return reachable(each)
    return None
