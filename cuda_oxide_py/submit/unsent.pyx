"""Work that batches have collected, and have not given to the device yet.

It has no ticket and no records, so nothing would wait for it. Whatever could see it or overtake it
has to send it first. That is anything that the batch's own block does, but of other threads and
tasks only what meets its memory or its streams, so that they do not break up each other's groups.
"""

cimport cython

from ..order.deferred cimport Holder
from ..order.history cimport WRITE


cdef class Unsent:
    """It is in `unsent` until the device has all of it. Any thread may send it, at any time."""

    cdef bint is_own(self) except -1:
        """Whether the caller is inside the block that collected it."""
        raise NotImplementedError

    cdef bint conflicts_with(self, const Region* region, Mode mode) except -1:
        raise NotImplementedError

    cdef int send(self) except -1:
        raise NotImplementedError


@cython.final
cdef class AllUnsent(Holder):
    """Unsent work holds its memory, so whoever waits for all work or for memory has it sent."""

    cdef bint holds_any(self) noexcept:
        return bool(unsent)

    cdef int hurry(self) except -1:
        for work in tuple(unsent):
            (<Unsent>work).send()
        return 0


unsent = []
cdef AllUnsent holder = AllUnsent()


cdef int add_unsent(Unsent work) except -1:
    unsent.append(work)
    return holder.request_sweep()


cpdef int send_own(Timeline timeline=None) except -1:
    """Send the caller's own work, and anybody's that is for the stream, if one is given."""
    cdef Unsent work
    for work in tuple(unsent):
        if work.is_own() or timeline in work.streams:
            work.send()
    return 0


cpdef int send_before(Accesses accesses, Timeline timeline, Unsent besides=None) except -1:
    """Send the work that new accesses on a stream must not overtake."""
    cdef Unsent work
    for work in tuple(unsent):
        if work is not besides and (
            work.is_own() or timeline in work.last_named or meets(accesses, work)
        ):
            work.send()
    return 0


cdef bint meets(Accesses accesses, Unsent work) except -1:
    cdef Py_ssize_t index
    for index in range(accesses.count):
        if work.conflicts_with(&accesses.items[index].region, accesses.items[index].mode):
            return True
    return False


cpdef int expose(Block block) except -1:
    """Share a block with somebody who may use its address at once."""
    cdef Unsent work
    for work in tuple(unsent):
        if work.is_own() or work.conflicts_with(&block.region, WRITE):
            work.send()
    return block.share()
