"""Which stream PyTorch's allocator keeps an address for.

Work on that stream needs no `record_stream`, which costs a third of a launch for each tensor. The
allocator gives each segment to one stream for life, and the driver gives each an identity that
never comes again. Listing the segments can take milliseconds, so it is done only after many
questions have gone unanswered.
"""

cimport cython

from ..driver.table cimport driver
from ..order.timeline cimport LEGACY
from ..submit.stream cimport timeline_of

from bisect import bisect_right

from ..compat import torch_private

cdef enum:
    BUFFER_ID = 7  # Of `CUpointer_attribute`.
    LEAST_PATIENCE = 64
    MOST_SEGMENTS = 1 << 16


@cython.final
cdef class Segments:
    cdef dict streams  # By identity: the handle of its stream, or None if it is no segment.
    cdef dict unknown  # By identity: an address in it.
    cdef Py_ssize_t patience  # How many more questions go unanswered before the next listing.


cdef Segments segments = Segments()
segments.streams, segments.unknown, segments.patience = {}, {}, LEAST_PATIENCE


cdef uint64_t identity_at(uint64_t address) noexcept:
    cdef uint64_t identity = 0
    if driver.pointer_attribute != NULL:
        with nogil:
            driver.pointer_attribute(&identity, BUFFER_ID, address)
    return identity


cdef bint is_kept_for(uint64_t address, object stream) except -1:
    """False is always safe."""
    cdef uint64_t identity = identity_at(address)
    handle = segments.streams.get(identity, segments)
    if handle is not segments:
        return handle is not None and <size_t>handle == <size_t>timeline_of(stream).handle
    if identity:
        segments.unknown[identity], segments.patience = address, segments.patience - 1
        if segments.patience == 0:
            list_segments()
    return False


cdef int list_segments() except -1:
    unknown, segments.unknown, listed = segments.unknown, {}, []
    try:
        listed = torch_private.segments()
    finally:  # The listing's cost is spread over about as many questions as it has blocks.
        segments.patience = LEAST_PATIENCE + 8 * sum([blocks for _, _, _, blocks in listed])
    if len(segments.streams) > MOST_SEGMENTS:
        segments.streams.clear()
    for identity, address in unknown.items():
        if identity_at(address) == identity:
            index = bisect_right(listed, (address + 1,)) - 1
            is_inside = index >= 0 and address < listed[index][1]
            segments.streams[identity] = (listed[index][2] or LEGACY) if is_inside else None
    return 0
