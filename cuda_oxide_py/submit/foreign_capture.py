"""The sink for work on a stream that CuPy or PyTorch is capturing.

Their graph is replayed without telling us, so no record can order it and no ticket can keep its
memory. The library's own arrays are its own affair, as with any kernel. For all other memory:

    earlier uses   The host waits for them now, since a capture cannot wait for outside work.
    later uses     The library becomes a sharer, so they are ordered with its current stream.
    lifetime       Unless CuPy or PyTorch allocated it, it is kept until `release_captured`.

Only a CUDA user object could tell us when the graph is gone. But with driver 580, a graph that has
one can crash `cuGraphLaunch` and `cuGraphExecDestroy`; docs/testing.md says how to show that.
"""

from typing import TYPE_CHECKING

from ..driver.interface import LEGACY_STREAM
from ..driver.work import GraphLaunch, Work
from ..errors import CaptureError
from ..memory.accesses import Accesses
from ..memory.block import Block
from .placement import Library, running_libraries
from .sink import Sink
from .stream import refuse_foreign_capture
from .unsent import send_before

if TYPE_CHECKING:
    from .submission import Submission

_kept: dict[int, object] = {}  # What keeps the captured memory alive, by its id.


class ForeignCapture(Sink):
    def run(self, submission: "Submission", work: Work) -> None:
        if isinstance(work, GraphLaunch):
            refuse_foreign_capture(submission.name)
        submission.accesses.check_borrows()
        self.order(submission)
        submission.enqueue_bare(work)

    def order(self, submission: "Submission") -> None:
        _check_recordable(submission)
        send_before(submission.accesses, submission.choose_stream()._timeline)
        _give_to_replayers(submission)
        submission.accesses.tell_autograd()

    def close(self, submission: "Submission", work: Work) -> None:
        if type(work) is not Work:  # Its call has returned, so it must run and not be recorded.
            refuse_foreign_capture(submission.name)
        self.order(submission)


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
        if block.library is None:
            _kept[id(keep_alive)] = keep_alive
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


def release_captured() -> None:
    """Stop keeping the memory that work in CuPy's and PyTorch's captures has named so far.

    The runtime cannot tell when such a graph is gone, so until this call it keeps that memory. An
    array that you still hold is not affected. It never waits.

    You owe: every such graph has finished its last replay, or you hold all the arrays that it uses.
    """
    _kept.clear()
