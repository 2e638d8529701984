"""Handing our memory to another library, and getting it back.

    birth   the consumer's stream waits for pending uses, and joins the block's party
    life    every submission waits for the party's streams, and they wait for it
    death   what the party's streams have enqueued by then counts as a write

A finalizer cannot call the driver, so a death is a chore; until it is done the party stays.
"""

from functools import partial
from typing import TYPE_CHECKING, Any

from ..errors import OxideError
from .backlog import OnDrop
from .block import Block, Extent, Origin
from .scope import Library, capturing, current_scope, reachable
from .submission import Submission

if TYPE_CHECKING:
    from .storage import Storage
    from .stream import Stream


def hand_over(
    block: Block,
    keeper: object,
    stream: "Stream",
    region: object = None,
    *,
    write: bool = True,
    closing: bool = False,
    alone: bool = False,
) -> None:
    """Order `stream`, and the party, with all pending uses, and count as a use on it."""
    with Submission(stream) as marker:
        marker.eager = marker.handover = True
        marker.closing, marker.alone = closing, alone
        marker.add_block(block, keeper, write, region)
        marker.run()


def _welcome(block: Block, keeper: object, stream: "Stream | None", extent: Extent | None) -> None:
    scope = current_scope()
    borrow = None if extent is None else extent._borrow
    while borrow is not None:
        borrow.handed_over, borrow = False, borrow.parent  # an outsider is inside now
    bracketed = extent is not None and any(each.covers(extent) for each in scope.brackets)
    # A graph is ordered when it is replayed, and a `use` block has been ordered already.
    if scope.open_capture is not None and not bracketed:
        scope.open_capture.touch(block, keeper)
    if stream is None or scope.open_capture is not None or bracketed or scope.untracked:
        return
    assert block.party is not None
    block.party.see(stream)
    if extent is None:
        hand_over(block, keeper, stream)
    else:
        hand_over(block, keeper, stream, extent._region, write=not extent._readonly)


def _check_exportable(extent: Extent) -> None:
    extent._check_open()
    if not any(each.covers(extent) for each in current_scope().brackets):
        with Submission() as access:
            access.add(extent, not extent._readonly)
            access.check_borrows()


class Export:
    """Keeps memory alive for one consumer, which is in the party until this object dies."""

    def __init__(self, extent: Extent, stream: "Stream | None", *libraries: Library) -> None:
        _check_exportable(extent)
        self.block = block = extent._block
        member = object()
        self._farewell = OnDrop(partial(part, block, member, extent._keeper), chore=True)
        block.join(member, *libraries)
        _welcome(block, extent._keeper, stream, extent)


def lend_for_good(storage: "Storage", extent: Extent | None, *libraries: Library) -> "Stream":
    """For interfaces with no release: the libraries stay in the party as long as the storage.

    Returns the first library's current stream. All their current streams are ordered on return.
    """
    if extent is not None:
        _check_exportable(extent)
    block = storage._block
    block.join(storage._lend(), *libraries)
    stream = libraries[0].current(block.context)
    _welcome(block, storage, stream, extent)
    return stream


def part(block: Block, member: object, keeper: object) -> bool:
    """One member leaves the party. False if that has to wait, as during a capture."""
    # On our own memory the last member marks for all. Foreign memory has one that never leaves.
    if (block.origin != Origin.FOREIGN and block.leave(member)) or block.party is None:
        return True
    joins, streams = block.party.joins, [reachable(each) for each in block.party.streams]
    if any(capturing(stream._timeline) for stream in streams):
        return False
    for stream in streams:
        hand_over(block, keeper, stream, closing=True, alone=True)
    return block.leave(member, joins)


def memory_pointer(address: int, nbytes: int, owner: object, block: Block) -> Any:
    """A `cupy.cuda.MemoryPointer` that keeps `owner` alive."""
    try:
        import cupy
    except ImportError as error:
        raise OxideError("this needs CuPy: install the cu12 or the cu13 extra") from error
    memory = cupy.cuda.UnownedMemory(address, nbytes, owner, block.context._ordinal)
    return cupy.cuda.MemoryPointer(memory, 0)
