from ..memory.accesses cimport Accesses
from ..memory.block cimport Block
from ..order.history cimport Mode
from ..order.region cimport Region
from ..order.timeline cimport Timeline


cdef class Unsent:
    cdef dict streams  # By their timelines, the streams of its work.
    cdef dict last_named  # For each timeline that a call named, the position of the last one.

    cdef bint is_own(self) except -1
    cdef bint conflicts_with(self, const Region* region, Mode mode) except -1
    cdef int send(self) except -1


cdef list unsent

cdef int add_unsent(Unsent work) except -1
cpdef int send_own(Timeline timeline=*) except -1
cpdef int send_before(Accesses accesses, Timeline timeline, Unsent besides=*) except -1
cpdef int expose(Block block) except -1
