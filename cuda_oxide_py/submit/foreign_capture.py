"""The sink for work on a stream that CuPy or PyTorch is capturing.

Their graph is replayed without telling us, so no record can order it and no ticket can keep its
memory. The library's own arrays are its own affair, as with any kernel. For all other memory:

    earlier uses   The host waits for them now, since a capture cannot wait for outside work.
    later uses     The library becomes a sharer, so they are ordered with its current stream.
    lifetime       Unless CuPy or PyTorch allocated it, it is kept until their graph is gone and its
                   last replay is over. If no such graph is found, it is until `release_captured`.
"""

import weakref
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from ..backends import active
from ..driver.interface import LEGACY_STREAM, ForeignGraph
from ..driver.work import GraphLaunch, PythonWork, Work
from ..errors import CaptureError
from ..memory.accesses import Accesses
from ..memory.block import Block, Origin
from ..order.context import Context, ContextGuard
from ..order.deferred import OnDrop
from .placement import Library, running_libraries
from .sink import Sink
from .stream import hold_behind, own_stream, refuse_foreign_capture
from .unsent import send_before

if TYPE_CHECKING:
    from .submission import Submission

TABLE = "the table of a list"  # The name of such storage.


class _Kept(NamedTuple):
    graph: ForeignGraph | None
    memory: dict[int, object]  # What keeps each piece alive, by its id.


_kept: dict[int, _Kept] = {}  # By the id of the capture.


class ForeignCapture(Sink):
    def run(self, submission: "Submission", work: Work) -> None:
        if isinstance(work, GraphLaunch):
            refuse_foreign_capture(submission.name)
        submission.accesses.check_borrows()
        self.order(submission)
        submission.enqueue_bare(work)
        _keep(submission)

    def order(self, submission: "Submission") -> None:
        _check_recordable(submission)
        send_before(submission.accesses, submission.choose_stream()._timeline)
        _give_to_replayers(submission)
        submission.accesses.tell_autograd()

    def close(self, submission: "Submission", work: Work) -> None:
        if type(work) is not Work:  # Its call has returned, so it must run and not be recorded.
            refuse_foreign_capture(submission.name)
        self.order(submission)
        _keep(submission)


def _check_recordable(submission: "Submission") -> None:
    # The legacy stream cannot capture. It is only out of use while a blocking stream does.
    if submission.choose_stream()._timeline.raw == LEGACY_STREAM:
        refuse_foreign_capture(submission.name)
    if submission.tells_owners:
        raise CaptureError(
            f"{submission.name}: another library is capturing the stream, and its replays "
            "would not call an argument's __cuda_oxide_use__; use ox.capture()"
        )


def _give_to_replayers(submission: "Submission") -> None:
    stream, running = submission.choose_stream(), running_libraries()
    owners = [each for each in running if each.current(stream.context) is stream]
    # A stream that is nobody's current one could be replayed by either.
    replayers = owners or list(running)
    others = Accesses()
    for block, keep_alive, region, mode in submission.accesses.listed():
        if block.library not in owners:
            others.add_block(block, keep_alive, mode, region)
            _share(block, keep_alive, replayers)
    for fence in others.conflicts():
        fence.wait()


def _share(block: Block, keep_alive: object, libraries: list[Library]) -> None:
    """Our storage stays shared until it dies. Any other handle is a sharer's own array."""
    if hasattr(keep_alive, "_membership"):
        block.join(keep_alive._membership(), *libraries)
    else:
        block.add_libraries(*libraries)
        if block.pooled and block.library is not None:
            block.library.remember(keep_alive, block)


def _keep(submission: "Submission") -> None:
    """Keep the memory of work that has just been captured."""
    stream, listed = submission.choose_stream(), submission.accesses.listed()
    memory = {id(keep_alive): keep_alive for block, keep_alive, *_ in listed if not block.library}
    if not memory:
        return
    with ContextGuard(stream.context):
        number = active().capture_id(stream.ptr)
        if number not in _kept:
            graph = active().foreign_graph(stream.ptr)
            _kept[number] = _Kept(graph, {})
            if graph is not None:
                graph.keep(OnDrop(partial(_release, number, graph, stream.context), True))
        kept = _kept[number]
        kept.memory.update(memory)
        if kept.graph is not None:
            kept.graph.note_work(stream.ptr)
        else:
            _tie_to_an_array(submission)


def _tie_to_an_array(submission: "Submission") -> None:
    """Tables and staging must outlast `release_captured`, since users have no way to hold them."""
    ours, theirs = list[Any](), list[Any]()
    for block, keep_alive, *_ in submission.accesses.listed():
        is_staging = block.origin == Origin.PINNED and submission.name == "upload"
        (ours if block.name is TABLE or is_staging else theirs).append(keep_alive)
    if ours and theirs:
        owner = getattr(theirs[0], "_foreign_owner", theirs[0])
        weakref.finalize(owner if type(owner).__weakrefoffset__ else theirs[0], ours.clear)


def _release(number: int, graph: ForeignGraph, context: Context) -> bool:
    hold_behind(own_stream(context, "graphs"), PythonWork(graph.wait), _kept.pop(number))
    return True


def release_captured() -> None:
    """Stop keeping the memory that work in a capture with no known owner has named so far.

    A graph of CuPy's or PyTorch's releases our arrays by itself. One that is captured from C++ or
    through the driver cannot, so its memory is kept until this call. It never waits.

    You owe: every such graph has finished its last replay, or you hold all the arrays that it uses.
    """
    for number, kept in list(_kept.items()):
        if kept.graph is None:
            _kept.pop(number, None)
