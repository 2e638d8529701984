"""Keeps opaque work in its place when a policy spreads the work around it over streams.

Opaque work, such as a launch with a bare pointer, may touch memory that its accesses do not list.
With no policy it would share one stream with its neighbours, and so be in order with them.

One imaginary byte stands for all memory. Work under a policy reads it, and opaque work there writes
it. Opaque work on the default stream updates it atomically, which orders that with a policy's work
and with nothing else. The usual history then gives the waits.
"""

from ..order.history cimport History, Mode
from .placement cimport default_stream
from ..order.region cimport Region, contiguous

from .placement import running_libraries

cdef History history = History()
cdef Region ANY_MEMORY = contiguous(0, 1)


cdef Place place_of(Scope scope, object stream, Context context, bint opaque) except *:
    if scope.policy is not None:
        return OPAQUE_IN_POLICY if opaque else TRACKED_IN_POLICY
    return OPAQUE_BY_DEFAULT if opaque and stream is default_stream(context, None) else UNORDERED


cdef list displaced_streams(Scope scope, Context context):
    """Where work would go with no policy. What is there leaves no record on the imaginary byte."""
    while scope.policy is not None:
        scope = scope.parent
    if scope.stream is not None:
        return [scope.stream]
    return [default_stream(context, library) for library in running_libraries()]


cdef int add_earlier(Place place, Timeline timeline, list waits) except -1:
    """Add what work in this place has to wait for. It runs no Python."""
    return history.find_conflicts(&ANY_MEMORY, <Mode>place, timeline, waits, -1)


cdef int take_place(Place place, Timeline timeline, uint64_t ticket) except -1:
    return history.stamp(&ANY_MEMORY, <Mode>place, timeline, ticket)
