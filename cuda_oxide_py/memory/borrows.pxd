cimport cython

from .block cimport Block
from ..order.history cimport Mode
from ..order.region cimport Region


@cython.final
cdef class Borrow:
    cdef readonly str description  # What error messages call it.
    cdef readonly Borrow parent  # type: Borrow | None  # The one through whose view it was opened.
    cdef readonly bint open
    cdef public bint handed_over  # Whether its memory's sharers have agreed to leave it alone.
    cdef list claims


@cython.final
cdef class Claim:
    cdef Borrow borrow
    cdef Block block
    cdef Region region
    cdef bint exclusive  # Whether it keeps out reads as well as writes.


cdef Claim blocking_claim(Block block, const Region* region, Mode mode, Borrow through)
cdef object refusal(Claim claim, Block block, const Region* region, Mode mode)
