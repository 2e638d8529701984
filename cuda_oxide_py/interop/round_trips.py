"""Recognising our own memory when it comes back as an array of CuPy or PyTorch.

With DLPack and the array interface the consumer makes the array, so we first see it as foreign
memory, with a block of its own. The shared history orders our accesses through the two names. But
each block would know only the library streams that were seen through it, and work by one name would
race with the library's work by the other. So the two blocks get one set of sharers.

The protocols do not say whose memory an array was, so recent exports are remembered by address.
"""

import weakref
from collections import OrderedDict

from ..memory.block import Block
from ..views.sharing import Export, share_with_alias
from ..views.storage import Storage

_RECENT_EXPORTS = 1024
_exported: OrderedDict[int, weakref.ref[Storage]] = OrderedDict()  # The latest comes last.


def note_exported(storage: Storage, address: int) -> None:
    """Remember that a consumer was given the storage's bytes from this address on."""
    owner = storage._foreign_owner
    owner = owner.keep_alive if isinstance(owner, Export) else owner
    if isinstance(owner, Storage) and owner.ownership == "owned":
        _exported.pop(address, None)
        _exported[address] = weakref.ref(owner)
        if len(_exported) > _RECENT_EXPORTS:
            _exported.popitem(last=False)


def link_if_ours(block: Block) -> Export | None:
    """If a library's new block is an export of ours, what keeps it alive and shared. Else None."""
    storage = reference() if (reference := _exported.get(block.ptr)) else None
    if storage is None or storage._block.sharers is None:
        return None
    fits = block.ptr + block.nbytes <= storage._block.ptr + storage.nbytes
    return share_with_alias(storage._block, storage, block) if fits else None
