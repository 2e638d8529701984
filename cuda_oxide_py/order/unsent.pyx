"""Work that batches have collected, and have not given to the device yet.

It has no ticket and no records, so nothing would wait for it. Whatever could see it or overtake it
has to send it first. That is anything that the batch's own block does, but of other threads and
tasks only what meets its memory or its streams, so that they do not break up each other's groups.
"""

from .scope cimport is_inside


cdef class Unsent:
    """It is in `unsent` until the device has all of it. Any thread may send it, at any time."""

    cdef int send(self) except -1:
        raise NotImplementedError

    cdef bint conflicts_with(self, const Region* region, int mode) except -1:
        raise NotImplementedError


unsent = []


cdef bint is_own(Unsent work) except -1:
    """Ctrl-C can leave work behind when its block ends. That is then everybody's."""
    return is_inside(work.batch) or not work.batch.open


cpdef int send_own() except -1:
    """Send the work of the batches that enclose the caller."""
    for work in tuple(unsent):
        if is_own(work):
            (<Unsent>work).send()
    return 0


cpdef int send_all() except -1:
    for work in tuple(unsent):
        (<Unsent>work).send()
    return 0


cdef int send_on(object timeline) except -1:
    """Send the caller's own work, and anybody's that is for a stream."""
    for work in tuple(unsent):
        if is_own(work) or timeline in (<Unsent>work).streams:
            (<Unsent>work).send()
    return 0


cdef int send_touching(const Region* region, int mode) except -1:
    """Send the caller's own work, and anybody's that conflicts with an access."""
    for work in tuple(unsent):
        if is_own(work) or (<Unsent>work).conflicts_with(region, mode):
            (<Unsent>work).send()
    return 0
