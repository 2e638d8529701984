from libc.stdint cimport uint64_t

from ..order.context cimport Context
from ..order.scope cimport Scope
from ..order.timeline cimport Timeline

cdef enum Place:  # The first three are the modes that give the order which each needs.
    TRACKED_IN_POLICY = 0
    OPAQUE_IN_POLICY = 1
    OPAQUE_BY_DEFAULT = 2  # Outside any policy, on the stream that work gets if it names none.
    UNORDERED = 3

cdef Place place_of(Scope scope, object stream, Context context, bint opaque) except *
cdef list displaced_streams(Scope scope, Context context)
cdef int add_earlier(Place place, Timeline timeline, list waits) except -1
cdef int take_place(Place place, Timeline timeline, uint64_t ticket) except -1
