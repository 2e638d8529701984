cimport cython
from libc.stdint cimport uint64_t

from ..driver.table cimport Status
from ..driver.work cimport Work
from ..memory.accesses cimport Accesses
from ..order.timeline cimport Timeline, Wait


@cython.final
cdef class Handshake(Work):
    cdef Work work
    cdef list before  # For each of the other streams, a `Wait` with an event to record there.
    cdef Py_ssize_t unawaited  # How many of those, at the front, the work does not wait for.
    cdef Wait after  # The event that they all wait for afterwards.
    cdef Timeline proxy  # None, or the one among them that acts for the legacy stream.
    cdef Status failure  # Nonzero if they could not be made to wait.

    cdef int finish(self, Accesses accesses) except -1


cdef bint has_other_sharers(Accesses accesses, object stream, object library) noexcept
cdef list sharer_streams(Accesses accesses, object stream, list also, str what)
cdef Handshake new_handshake(Timeline timeline, list streams, list also, Work work, list stalled)
cdef int note_polling(list flags, list stalled, ready, done) except -1
cdef list stalled_for(Accesses accesses, list streams, Timeline timeline, list waits)
