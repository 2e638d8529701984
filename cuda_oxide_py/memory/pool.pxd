cimport cython
from libc.stdint cimport uint64_t

from ..order.context cimport Context
from ..order.timeline cimport Timeline
from .block cimport Block, Origin
from ..order.deferred cimport Holder

cdef struct Totals:  # Bytes, as they were asked for.
    uint64_t live, pending


@cython.final
cdef class Pool(Holder):
    cdef object backend  # None until the first allocation or hold.
    cdef uint64_t granule  # What the backend rounds sizes up to.

    cdef list dropped  # Blocks that finalizers have handed in, and nobody has looked at yet.
    cdef Block parked  # A dummy in the ring of parked blocks, between the newest and the oldest.
    cdef dict held  # The foreign blocks whose owner is held, oldest first, by `key_of`.
    cdef set with_spares  # The contexts that have spare blocks.

    cdef Totals device, pinned
    cdef uint64_t peak, spare_bytes
    cdef uint64_t newly_held  # Foreign bytes that were first held since the cap was last checked.

    cdef Block take(self, uint64_t nbytes, Context context, Timeline timeline, Origin origin)
    cdef bint has_parked(self) except -1
    cdef int count_live(self, Block block) except -1
    cdef void count_pending(self, Block block) noexcept
    cdef int drop(self, Block block) except -1
    cdef int hold(self, Block block, keep_alive, Timeline timeline, uint64_t ticket) except -1
    cdef int after_submission(self, Timeline timeline, uint64_t ticket) except -1


cdef Pool pool

cdef int drop_owner(Block block, object owner) except -1
