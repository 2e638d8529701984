"""Storage: the handle on a block that views share. Its death gives the block back to the pool.

The block cannot be that handle itself, because records and graphs have to refer to it for longer
than the user does.
"""

cimport cython

from ..order.context cimport Context
from ..submit.placement cimport cupy_library
from ..submit.unsent cimport expose
from ..memory.block cimport Origin, new_block
from ..order.deferred cimport add_release, queues
from ..memory.pool cimport drop_owner, pool
from .addresses cimport note_address

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Literal, Never

from . import sharing
from ..order.deferred import OnDrop

if TYPE_CHECKING:
    import cupy


@cython.final
cdef class Member:
    """A storage's name among its block's sharers, where the collector cannot see what it holds.

    The sharers' work is recorded only as the storage dies. If that were in a cycle, the collector
    would finalize a foreign owner at the same moment, with the work still in flight.
    """

    cdef object owner

    def __init__(self, owner):
        self.owner = owner


@cython.final
cdef class Storage(Handle):
    """One allocation. Views share it, and it lasts until the last of them and its last GPU use."""

    def __init__(self, *args: Never, **kwargs: Never) -> None:
        raise TypeError("storage comes from ox.empty, ox.asarray and the like, as `.storage`")

    @property
    def ptr(self) -> int:
        """The address of the first byte."""
        self._block.address_is_out = True
        expose(self._block)
        note_address(self)
        return self.start

    @property
    def nbytes(self) -> int:
        """The size in bytes."""
        return self.size

    @property
    def context(self) -> Context:
        """The context that it belongs to."""
        return self._block.context

    @property
    def ownership(self) -> Literal["owned", "foreign", "borrowed"]:
        """`"owned"`; `"foreign"` if its owner is held; `"borrowed"` if nothing is."""
        return self._ownership

    @property
    def id(self) -> int:
        """The number that stands for it in traces and memory reports."""
        return self._block.serial

    @property
    def memptr(self) -> cupy.cuda.MemoryPointer:
        """A `cupy.cuda.MemoryPointer` to it. CuPy's streams are ordered with it from now on."""
        sharing.share_for_good(self._block, self, None, cupy_library)
        return sharing.memory_pointer(self.start, self.size, 0, self, self._block)

    @property
    def _foreign_owner(self) -> object:
        """What really keeps the bytes alive, which for our own memory is this object."""
        return self if self.owns or self.owner is None else self.owner

    def _membership(self) -> object:
        self.member = self.member or Member(None if self.owns else self.owner)
        return self.member

    def __repr__(self):
        return f"<Storage {self.id}: {self.size} bytes at {self.start:#x}, {self._ownership}>"

    def __del__(self):
        cdef Block block = self._block
        if queues.closed:
            queues.leaked.append((block, self.owner))
        if block is None or queues.closed:
            return
        if self.owns and block.origin == Origin.ADOPTED:
            block.owner, self.owner = OnDrop(self.owner), None
        if self.owns:
            pool.count_pending(block)
        if self.member is not None:
            add_release(partial(stop_sharing, block, self.member, self.owner, self.owns))
        else:
            give_back(block, self.owner, self.owns)
        self.owner = None


cdef int give_back(Block block, object owner, bint owns) except -1:
    if owns:
        return pool.drop(block)
    # If the block has the owner, it is in use, and the pool lets go of it later.
    return 0 if owner is block.owner else drop_owner(block, owner)


def stop_sharing(Block block, member, owner, bint owns):
    if not sharing.release(block, member, block if owner is None else owner):
        return False
    give_back(block, owner, owns)
    return True


cdef Storage owning(Block block):
    cdef Storage storage = Storage.__new__(Storage)
    storage._block, storage._ownership, storage.owns = block, "owned", True
    storage.start, storage.size = block.region.start, block.nbytes
    pool.count_live(block)
    return storage


def adopt(
    Context context not None, uint64_t ptr, uint64_t nbytes, release: Callable[[], object]
) -> Storage:
    """Storage over memory that the sweeper frees with `release()` after its last access."""
    cdef Block block = new_block(Origin.ADOPTED, context, ptr, nbytes)
    block.share()
    block.address_is_out = True
    cdef Storage storage = owning(block)
    storage.owner = release  # The collector can see it here, and it may well refer to a view.
    return storage


def foreign_storage(Block block not None, owner: object) -> Storage:
    """A handle on someone else's memory, which `owner` keeps alive unless it is None."""
    cdef Storage storage = Storage.__new__(Storage)
    storage._block, storage.owner = block, owner
    storage._ownership = "borrowed" if owner is None else "foreign"
    storage.start, storage.size = block.region.start, block.nbytes
    return storage
