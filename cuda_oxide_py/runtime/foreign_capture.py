"""The sink for work on a stream that CuPy or PyTorch is capturing.

Their graph is replayed without telling us, so no record can order it and no ticket can keep its
memory. The library's own arrays are its own affair, as with any kernel. For all other memory:

    earlier uses   The host waits for them now, since a capture cannot wait for outside work.
    later uses     The library becomes a sharer, so they are ordered with its current stream.
    lifetime       The driver tells us when the graph is gone, and the memory is kept until then.
"""

import weakref
from typing import TYPE_CHECKING

from ..device.interface import LEGACY_STREAM
from ..device.select import active
from ..device.work import Work
from ..errors import CaptureError
from ..memory.block import Block
from ..memory.deferred import discard_when_called
from .accesses import Accesses
from .context import ContextGuard
from .placement import Library, running_libraries
from .scope import Sink
from .stream import Stream, refuse_foreign_capture

if TYPE_CHECKING:
    from .submission import Submission


class ForeignCapture(Sink):
    def __init__(self, stream: Stream) -> None:
        running = running_libraries()
        self._owners = [each for each in running if each.current(stream.context) is stream]
        # A stream that is nobody's current one could be replayed by either.
        self._replayers = self._owners or list(running)
        self._kept: dict[int, object] = {}

    def submit(self, submission: "Submission", work: Work) -> None:
        if submission.tells_owners:
            raise CaptureError(
                f"{submission.name}: another library is capturing the stream, and its replays "
                "would not call an argument's __cuda_oxide_use__; use ox.capture()"
            )
        if submission.purpose.checked:
            submission.accesses.check_borrows()
        others = Accesses()
        for block, keep_alive, region, mode in submission.accesses.listed():
            if block.library not in self._owners:
                others.add_block(block, keep_alive, mode, region)
                _share(block, keep_alive, self._replayers)
                self._kept[id(keep_alive)] = keep_alive
        self._kept |= {id(thing): thing for thing in submission.accesses.holds or ()}
        for fence in others.conflicts():
            fence.wait()
        submission.enqueue_untracked(work)


def _share(block: Block, keep_alive: object, libraries: list[Library]) -> None:
    """Our storage stays shared until it dies. Any other handle is a sharer's own array."""
    if hasattr(keep_alive, "_membership"):
        block.join(keep_alive._membership(), *libraries)
    else:
        block.add_libraries(*libraries)


# By the driver's id for the capture. The graph itself holds the only strong reference.
_sinks: weakref.WeakValueDictionary[int, ForeignCapture] = weakref.WeakValueDictionary()


def submit(submission: "Submission", work: Work) -> None:
    stream = submission.choose_stream()
    handle = stream._timeline.raw
    # The legacy stream cannot capture. It is only out of use while a blocking stream does.
    if handle == LEGACY_STREAM or not submission.purpose.joins_foreign_capture:
        refuse_foreign_capture(submission.name)
    with ContextGuard(stream.context):
        identity = active().capture_id(handle)
        sink = _sinks.get(identity)
        if sink is None:
            sink = _sinks[identity] = ForeignCapture(stream)
            active().call_after_graph(handle, *discard_when_called(sink))
    sink.submit(submission, work)
