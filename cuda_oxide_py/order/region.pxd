from libc.stdint cimport int64_t, uint64_t

# The bytes [start, end). With a pitch it has rows: only the first `width` of every `pitch` bytes.
# Each row is in turn a region with the second pitch and width, and its rows have the third.
cdef struct Region:
    uint64_t start, end, pitch, width, pitch2, width2, pitch3, width3

cdef Region region_of(
    uint64_t address, int64_t itemsize, int ndim, const int64_t* shape, const int64_t* strides
) noexcept nogil
cdef bint rows_overlap(const Region* a, const Region* b) noexcept nogil
cdef bint rows_cover(const Region* a, const Region* b) noexcept nogil

cdef inline Region contiguous(uint64_t start, uint64_t end) noexcept nogil:
    return Region(start, end, 0, 0, 0, 0, 0, 0)

cdef inline bint same(const Region* a, const Region* b) noexcept nogil:
    return a.start == b.start and a.end == b.end and a.pitch == b.pitch and (
        a.pitch == 0
        or a.width == b.width and a.pitch2 == b.pitch2 and a.width2 == b.width2
        and a.pitch3 == b.pitch3 and a.width3 == b.width3
    )

cdef inline bint overlap(const Region* a, const Region* b) noexcept nogil:
    return (
        a.start < b.end and b.start < a.end and (a.pitch | b.pitch == 0 or rows_overlap(a, b))
    )

cdef inline bint covers(const Region* a, const Region* b) noexcept nogil:
    return a.start <= b.start and b.end <= a.end and (a.pitch == 0 or rows_cover(a, b))


cdef inline uint64_t innermost_pitch(const Region* region) noexcept nogil:
    """The smallest of its pitches that divides the larger ones, or 0 if it has none."""
    if not region.pitch2 or region.pitch % region.pitch2:
        return region.pitch
    return region.pitch2 if not region.pitch3 or region.pitch2 % region.pitch3 else region.pitch3


cdef inline uint64_t width_within(const Region* region, uint64_t period) noexcept nogil:
    """How far its bytes reach past its start, if whole periods are left out of the count."""
    if not region.pitch or region.pitch % period:
        return region.end - region.start
    if not region.pitch2 or region.pitch2 % period:
        return region.width
    return region.width2 if not region.pitch3 or region.pitch3 % period else region.width3
