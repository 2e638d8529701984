"""One allocation as the runtime sees it: its bytes, its history, and who else can touch it.

Users hold views and storage, which can die at any moment. The block outlives them, because its
records are what says when the memory is really free.

Another library's work leaves no records. Its own arrays are ready on its current stream, as they
are for its own operations. What it was lent is ordered with each stream that it was seen on.
"""

cimport cython

from ..order.history cimport WRITE, Mode, shared
from ..order.region cimport contiguous
from ..order.timeline cimport fences_of

from typing import Any

from ..errors import ArgumentError

cdef enum:
    REMEMBERED_STREAMS = 16


@cython.final
cdef class Sharers:
    """The libraries that can touch a block without telling us, and their streams."""

    def __cinit__(self):
        self.streams, self.libraries, self.members = [], [], set()

    cdef int trim(self) except -1:
        """Forget the oldest streams, so that a stream for each request does not pile up.

        Call it after a submission that waited for them all. The streams that stay have waited for
        that submission, so the work on those that leave is still ordered.
        """
        if len(self.streams) > REMEMBERED_STREAMS:
            del self.streams[:-REMEMBERED_STREAMS]
        return 0


@cython.final
@cython.freelist(8)
@cython.no_gc  # Otherwise a cycle through a view would finalize the owner with work in flight.
cdef class Block:
    @property
    def ptr(self) -> int:
        return self.region.start

    @property
    def is_shared(self) -> bool:
        """Whether its address may be known outside the runtime."""
        return self.history is shared

    cpdef int share(self) except -1:
        """Move to the shared history, because other names for the address may now appear."""
        if self.history is not shared:
            shared.absorb(self.history)
            self.history = self.usage = shared
        return 0

    cpdef int see(self, stream: Any, library: Any = None) except -1:
        """Note that a sharer may have work for the block on this stream."""
        if self.sharers is None or (library is not None and library is self.sharers.owner):
            return 0
        if self.sharers.streams and self.sharers.streams[-1] is stream:
            return 0
        cdef Sharers sharers = own_sharers(self)
        if stream in sharers.streams:
            sharers.streams.remove(stream)
        else:
            counters.sharing_changes += 1
        sharers.streams.append(stream)
        return 0

    cpdef int check_not_resized(self) except -1:
        """PyTorch's `resize_` frees a storage's bytes, however many hold the storage itself."""
        storage = None if self.resizer is None else self.resizer()
        if storage is not None and (
            <uint64_t>storage.data_ptr() != self.region.start
            or <uint64_t>storage.nbytes() < self.nbytes
        ):
            raise ArgumentError(
                "a PyTorch tensor has been resized since it was imported or captured, and its old "
                "memory is gone; import or capture it again"
            )
        return 0

    def join(self, member: object, *libraries: Any) -> None:
        """Add a sharer, under any hashable name. Joining again only adds libraries."""
        own_sharers(self)
        self.share()
        self.sharers.members.add(member)
        self.add_libraries(*libraries)

    def add_libraries(self, *libraries: Any) -> None:
        """Have more libraries count as sharers, for as long as it has any members."""
        if self.sharers is None:
            return
        cdef Sharers sharers = own_sharers(self)
        for library in libraries:
            if library not in sharers.libraries:
                sharers.libraries.append(library)
        sharers.joins += 1
        counters.sharing_changes += 1

    def leave(self, member: object, Py_ssize_t recorded_at=-1) -> bool:
        """Remove a sharer, and say whether that was possible. It is safe to repeat.

        The last can leave only once the work on all the sharers' streams has been recorded. Pass
        the number of `joins` at that time, since a later one may have brought more work.
        """
        if self.sharers is None or member not in self.sharers.members:
            return True
        if len(self.sharers.members) > 1:
            self.sharers.members.remove(member)
        elif self.sharers.joins == recorded_at:
            self.sharers = None
        else:
            return False
        return True

    def note(self, Fence fence not None, Mode mode) -> None:
        """Count a submission that has been made already as an access to all of it."""
        self.history.add(&self.region, mode, fence.timeline, fence.ticket)

    def fences(self) -> list[Fence]:
        """For each stream that has not finished with it, the latest access."""
        cdef list waits = []
        self.usage.find_conflicts(&self.region, WRITE, None, waits, -1)
        return [fence for fence in fences_of(waits) if fence.ticket > fence.timeline.completed]


cdef class Handle:
    """What users' views hold of a block. Each import has one of its own."""


cdef Sharers own_sharers(Block block):
    """The block's sharers, as an object that can be changed."""
    if block.sharers is not None and not block.sharers.common:
        return block.sharers
    cdef Sharers fresh = Sharers()  # Making it can run a finalizer, so the test is made again.
    if block.sharers is None:
        block.sharers = fresh
    elif block.sharers.common:
        block.sharers.was_extended = True
        fresh.streams += block.sharers.streams
        fresh.libraries += block.sharers.libraries
        fresh.members |= block.sharers.members
        fresh.owner, block.sharers = block.sharers.owner, fresh
    return block.sharers


unused = History()


cdef Block new_block(Origin origin, Context context, uint64_t start, uint64_t nbytes):
    cdef Block block = Block.__new__(Block)
    counters.serials += 1
    block.origin, block.context, block.nbytes = origin, context, nbytes
    block.region, block.serial = contiguous(start, start + nbytes), counters.serials
    # A foreign block keeps the two apart, so that one import is not kept alive by the accesses
    # of another over the same bytes.
    block.usage = unused if origin == FOREIGN else History.__new__(History)
    block.history = shared if origin == FOREIGN else block.usage
    return block


cpdef Block foreign_block(Context context, uint64_t start, uint64_t nbytes, library: Any = None):
    """Someone else's memory. Its library, if given, is a sharer for good."""
    cdef Block block = new_block(FOREIGN, context, start, nbytes)
    if library is not None:
        block.library = library
        block.join("owner", library)
        block.sharers.owner = library
    return block
