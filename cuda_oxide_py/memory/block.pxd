cimport cython
from libc.stdint cimport uint64_t

from ..order.context cimport Context
from ..order.history cimport History
from ..order.region cimport Region
from ..order.timeline cimport Fence

cpdef enum Origin:
    DEVICE  # From CuPy's allocator.
    PINNED  # From CuPy's pool of page-locked host memory.
    ADOPTED  # Handed to us for good, with a call that frees it.
    FOREIGN  # Somebody else's, which lasts as long as its owner.


@cython.final
cdef class Sharers:
    cdef readonly list libraries  # Those whose current stream is looked up at every access.
    cdef readonly list streams  # The streams that they were seen on, the latest last.
    cdef readonly set members  # A name for each export or import that keeps the sharing going.
    cdef readonly Py_ssize_t joins  # How often a member has joined.
    cdef object owner  # None, or the library whose memory it is. Its streams are not remembered.
    cdef bint was_extended  # Whether a block that had these has since been given more.
    cdef bint common  # Whether many blocks have this very object, so that it must not change.

    cdef int trim(self) except -1


@cython.final
cdef class Block:
    # What every access reads comes first, so that it shares a cache line.
    cdef History history  # The records that order its accesses.
    cdef readonly Sharers sharers  # type: Sharers | None  # None while only we can touch it.
    cdef readonly Context context
    cdef public object devices  # For virtual memory, the devices that were granted it; else None.
    cdef readonly Origin origin
    cdef public bint immutable  # Whether its owner says that nobody may write it.
    cdef public bint address_is_out  # Whether somebody has read its `.ptr`.
    cdef readonly object library  # The library that allocated it, if that has a current stream.

    cdef Region region  # All its bytes, which may be more than were asked for.
    cdef readonly uint64_t nbytes  # The size that was asked for.
    cdef readonly uint64_t serial  # What users see as `Storage.id`.
    cdef public object name  # type: str | None  # What the user calls it.
    cdef public object site  # Where it was allocated, if anyone was observing then.

    # Lifetime.
    cdef History usage  # The records that keep it alive. For our own memory this is `history`.
    cdef readonly object owner  # What frees it by dying. A foreign one is held only while in use.
    cdef public bint pooled  # Whether the owner's death only returns it to a pool, with no wait.
    cdef public bint free_waits  # Whether that death waits for the device, as `cudaFree` does.
    cdef readonly object resizer  # None, or a weak reference to a storage that may free it early.
    cdef object reused_after  # None, or the stream on which its library keeps it until work ends.
    cdef public object is_abandoned  # None, or a further test that the program has let go of it.
    cdef bint watched  # Whether some timeline is going to report it to the pool.
    cdef Block older, newer  # Its neighbours while it is parked, and else None.

    cpdef int share(self) except -1
    cpdef int see(self, object stream, object library=*) except -1
    cpdef int check_not_resized(self) except -1


cdef class Handle:
    cdef bint has_known_address  # Whether it can be found by an address in it.
    cdef public Fence imported_at  # type: Fence | None  # What every use through it has to follow.


cdef struct Counters:
    uint64_t serials
    uint64_t sharing_changes  # Rises whenever any block gains a sharer or a sharer's stream.

cdef Counters counters
cdef History unused  # The `usage` of every foreign block that has never been held.

cdef Block new_block(Origin origin, Context context, uint64_t start, uint64_t nbytes)
cpdef Block foreign_block(Context context, uint64_t start, uint64_t nbytes, object library=*)
