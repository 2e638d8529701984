"""Handing our memory to another library, and getting it back.

The exchange protocols order the two sides once, at the export. Nothing in them orders what either
side does later, or says that the consumer's kernels have finished when it lets go. So:

    export    The consumer's stream waits for our pending accesses, and the consumer joins the
              block's sharers.
    sharing   Each of our submissions waits for the sharers' streams, and they wait for it.
    release   Whatever is on the sharers' streams by now is recorded as a write, so later
              accesses and the free wait for it.

A finalizer cannot call the driver, so the last step is a pending release. Until that has been
made, the consumer still counts as a sharer.
"""

from functools import partial
from typing import Any

from ..errors import OxideError
from ..runtime.accesses import Accesses, Extent
from ..runtime.history import Mode
from ..runtime.placement import Library
from ..runtime.scope import current_scope
from ..runtime.stream import Stream, reachable
from ..runtime.submission import HAND_OVER, LIBRARY_WORK, Purpose, Submission
from .block import Block, Origin
from .deferred import OnDrop


def record_access(
    purpose: Purpose,
    block: Block,
    keep_alive: object,
    stream: Stream,
    region: object = None,
    mode: Mode = Mode.WRITE,
) -> None:
    """Make `stream` wait for the pending accesses to some memory, and count as one itself."""
    submission = Submission(purpose, stream)
    submission.accesses.add_block(block, keep_alive, mode, region)
    submission.submit(None)


def _in_use_block(extent: Extent) -> bool:
    """Whether an enclosing `ox.use` has named these bytes, and so has ordered them already."""
    return any(map(extent._is_claimed_by, current_scope().use_blocks))


def _is_read_only(extent: Extent) -> bool:
    return extent._readonly or extent._block.immutable


def _mode_of(extent: Extent | None) -> Mode:
    return Mode.READ if extent is not None and _is_read_only(extent) else Mode.WRITE


def _check_exportable(extent: Extent) -> None:
    extent._check_open()
    if not _in_use_block(extent):
        accesses = Accesses()
        accesses.add(extent, _mode_of(extent))
        accesses.check_borrows()


def _order_export(
    block: Block, keep_alive: object, stream: Stream | None, extent: Extent | None
) -> None:
    borrow = None if extent is None else extent._borrow
    while borrow is not None:
        # Another library is now working inside the borrow, so its work must meet the sharers.
        borrow.handed_over, borrow = False, borrow.parent
    if extent is not None and _in_use_block(extent):
        return
    if current_scope().sink.note_export(block, keep_alive) and stream is not None:
        block.see(stream)
        region = None if extent is None else extent._region
        record_access(HAND_OVER, block, keep_alive, stream, region, _mode_of(extent))


class Export:
    """Keeps memory alive for one consumer, which is a sharer until this object dies."""

    def __init__(self, extent: Extent, stream: Stream | None, *libraries: Library) -> None:
        _check_exportable(extent)
        self.block = block = extent._block
        block.expose()
        member = object()
        self._release = OnDrop(partial(release, block, member, extent._keep_alive), release=True)
        block.join(member, *libraries)
        _order_export(block, extent._keep_alive, stream, extent)


def share_for_good(
    block: Block, storage: Any, extent: Extent | None, *libraries: Library
) -> Stream:
    """Export by an interface that has no release, so the libraries stay until the storage dies.

    Returns the first library's current stream. All their current streams are ordered on return.
    """
    if extent is not None:
        _check_exportable(extent)
    block.expose()
    block.join(storage._membership(), *libraries)
    stream = libraries[0].current(block.context)
    _order_export(block, storage, stream, extent)
    return stream


def release(block: Block, member: object, keep_alive: object) -> bool:
    """Remove one sharer. False if that has to be tried again later, as during a capture."""
    # On our own memory the last member records for all. Foreign memory has one that never leaves.
    if (block.origin != Origin.FOREIGN and block.leave(member)) or block.sharers is None:
        return True
    joins, streams = block.sharers.joins, [reachable(each) for each in block.sharers.streams]
    if any(stream._timeline.is_capturing() for stream in streams):
        return False
    for stream in streams:
        record_access(LIBRARY_WORK, block, keep_alive, stream)
    return block.leave(member, joins)


def memory_pointer(address: int, nbytes: int, owner: object, block: Block) -> Any:
    """A `cupy.cuda.MemoryPointer` that keeps `owner` alive."""
    try:
        import cupy
    except ImportError as error:
        raise OxideError("this needs CuPy: install the cu12 or the cu13 extra") from error
    memory = cupy.cuda.UnownedMemory(address, nbytes, owner, block.context._ordinal)
    return cupy.cuda.MemoryPointer(memory, 0)
