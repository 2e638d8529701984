from .region cimport Region
from .scope cimport Sink


cdef class Unsent:
    cdef Sink batch  # The block that collected it.
    cdef dict streams  # By their timelines, the streams of its work.
    cdef dict last_named  # For each timeline that a call named, the position of the last one.

    cdef int send(self) except -1
    cdef bint conflicts_with(self, const Region* region, int mode) except -1


cdef list unsent

cdef bint is_own(Unsent work) except -1
cpdef int send_own() except -1
cpdef int send_all() except -1
cdef int send_on(object timeline) except -1
cdef int send_touching(const Region* region, int mode) except -1
