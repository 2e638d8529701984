"""Recognising our own memory when it comes back as an array of CuPy or PyTorch.

With DLPack and the array interface the consumer makes the array, so we first see it as foreign
memory, with a block of its own. The shared history orders our accesses through the two names. But
each block would know only the library streams that were seen through it, and work by one name would
race with the library's work by the other. So the two blocks get one set of sharers.

The protocols do not say whose memory an array was, so it is found by its address.
"""

from ..memory.block import Block
from ..views.addresses import storage_at
from ..views.sharing import Export, share_with_alias


def link_if_ours(block: Block) -> Export | None:
    """If a library's new block is an export of ours, what keeps it alive and shared. Else None."""
    storage = storage_at(block.ptr)
    if storage is None or storage._block.sharers is None:
        return None
    fits = block.ptr + block.nbytes <= storage._block.ptr + storage.nbytes
    return share_with_alias(storage._block, storage, block) if fits else None
