"""Storage: the handle on a block that views share. Its death gives the block back to the pool."""

cimport cython

from . cimport pool
from .block cimport new_block
from .scope cimport cupy_library

from functools import partial

from .backlog import OnDrop, add_chore


@cython.final
cdef class Storage:
    """One allocation. Views share it, and it lasts until the last of them and its last GPU use."""

    def __init__(self):
        raise TypeError("storage comes from ox.empty, ox.asarray and the like, as `.storage`")

    @property
    def ptr(self):
        """The address of the first byte."""
        self._block.share()
        return self.start

    @property
    def nbytes(self):
        """The size in bytes."""
        return self.size

    @property
    def context(self):
        """The context that it belongs to."""
        return self._block.context

    @property
    def ownership(self):
        """`"owned"`; `"foreign"` if its owner is held; `"borrowed"` if nothing is."""
        return self._ownership

    @property
    def id(self):
        """The number that stands for it in traces and memory reports."""
        return self._block.serial

    @property
    def memptr(self):
        """A `cupy.cuda.MemoryPointer` to it. CuPy's streams are ordered with it from now on."""
        from .party import lend_for_good, memory_pointer
        lend_for_good(self, None, cupy_library)
        return memory_pointer(self.start, self.size, self, self._block)

    def _lend(self):
        """Its name in its block's party, which it leaves when it dies."""
        self.member = self.member or object()
        return self.member

    def __repr__(self):
        return f"<Storage {self.id}: {self.size} bytes at {self.start:#x}, {self._ownership}>"

    def __del__(self):
        cdef Block block = self._block
        if pool.closing:
            pool.leaked.append((block, self._owner))
        if block is None or pool.closing:
            return
        if self.owns and block.origin == Origin.ADOPTED:
            block.owner, self._owner = OnDrop(self._owner), None
        if self.owns:
            pool.count_pending(block)
        if self.member is not None:
            add_chore(partial(block_parts, block, self.member, self._owner, self.owns))
        elif self.owns:
            pool.drop(block)
        elif self._owner is not block.owner:  # else it is in use, and the block has it
            pool.drop_owner(block, self._owner)
        self._owner = None


def block_parts(Block block, member, owner, bint owns):
    from .party import part
    if not part(block, member, block if owner is None else owner):
        return False
    if owns:
        pool.dropped.append(block)
    else:
        pool.drop_owner(block, owner)
    return True


cdef Storage open_storage(Block block):
    cdef Storage storage = Storage.__new__(Storage)
    storage._block, storage._ownership, storage.owns = block, "owned", True
    storage.start, storage.size = block.region.start, block.nbytes
    pool.count_live(block)
    return storage


cpdef Storage allocate(uint64_t nbytes, ContextCore context, StreamCore stream, Origin origin):
    """New storage. With a `stream`, it may be a block that only that stream still uses."""
    return open_storage(pool.take(nbytes, context, stream, origin))


def adopt(ContextCore context not None, uint64_t ptr, uint64_t nbytes, release):
    """Storage over memory that the sweeper frees with `release()` after its last use."""
    cdef Block block = new_block(Origin.ADOPTED, context, ptr, nbytes)
    block.share()
    cdef Storage storage = open_storage(block)
    storage._owner = release  # where the collector sees it: it may well refer to a view
    return storage


def foreign_storage(Block block not None, owner):
    """A handle on someone else's memory, which `owner` keeps alive unless it is None."""
    cdef Storage storage = Storage.__new__(Storage)
    storage._block, storage._owner = block, owner
    storage._ownership = "borrowed" if owner is None else "foreign"
    storage.start, storage.size = block.region.start, block.nbytes
    return storage


cdef int hold_foreign(Block block, object keeper) except -1:
    """Hold the owner itself, so that its references tell when the program has let it go."""
    if isinstance(keeper, Storage) and (<Storage>keeper)._ownership == "foreign":
        keeper = (<Storage>keeper)._owner
    return pool.hold(block, keeper)
