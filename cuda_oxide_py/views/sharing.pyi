# Generated from sharing.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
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
from typing import Any
from typing import final
from typing import Final
from ..memory.accesses import Extent
from ..memory.block import Block

@final
class Export:
    """Keeps memory alive for one consumer, which is a sharer until this object dies."""
    block: Final[Block]
    keep_alive: Final[Any]

    def __del__(self):
        """Its last use may be on the current stream. Asking which that is enqueues nothing."""

def share_with_alias(block: Block, storage: object, alias: Block) -> Export:
    """Give a library's new block, which has some of this one's bytes, this one's sharers.

    Whatever uses the alias must hold the result, since that keeps the sharers from being replaced.
    """

def share_for_good(block: Block, storage, extent: Extent, *libraries):
    """Export by an interface that has no release, so the libraries stay until the storage dies.

    Returns the first library's current stream. All their current streams are ordered on return.
    """

def release(block: Block, member, keep_alive, its_streams=()):
    """Remove one sharer. False if that has to be tried again later, as during a capture."""

def memory_pointer(start, nbytes, offset, owner: object, block: Block) -> object:
    """A `cupy.cuda.MemoryPointer` into some bytes, which keeps `owner` alive."""
