"""The bytes that an access touches, and whether two accesses meet.

Comparing first and last bytes alone would make the faces of a grid wait for its interior, and an
exact test for any two strided views is too slow for a launch. So a region is rows of rows of rows,
which is exact for a box of up to four axes. A view with more gaps than that loses the innermost.

Two boxes in one array have pitches that divide each other. Then all the rows of one that lie within
the other's bounds meet it alike, so three rows at most need a look. Where the pitches do not
divide, regions whose bounds share more rows than that are taken to meet.
"""

cdef enum:
    MAX_AXES = 32


cdef Region region_of(
    uint64_t address, int64_t itemsize, int ndim, const int64_t* shape, const int64_t* strides
) noexcept nogil:
    """The region of a strided view. The order of its axes makes no difference."""
    cdef uint64_t lengths[MAX_AXES]
    cdef uint64_t steps[MAX_AXES]
    cdef uint64_t step, start = address
    cdef int axis, place, count = 0
    for axis in range(ndim):
        if shape[axis] == 0:
            return contiguous(address, address)
        if shape[axis] == 1 or strides[axis] == 0:
            continue
        step = strides[axis] if strides[axis] > 0 else -strides[axis]
        if strides[axis] < 0:
            start -= step * (shape[axis] - 1)
        place = count
        while place and steps[place - 1] > step:
            steps[place], lengths[place] = steps[place - 1], lengths[place - 1]
            place -= 1
        steps[place], lengths[place] = step, shape[axis]
        count += 1
    cdef Region region = contiguous(start, start + itemsize)
    for axis in range(count):
        region = repeated(&region, steps[axis], lengths[axis])
    return region


cdef inline Region repeated(const Region* row, uint64_t step, uint64_t times) noexcept nogil:
    """A region and its copies, each `step` bytes after the one before."""
    cdef uint64_t width = row.end - row.start, end = row.end + step * (times - 1)
    cdef Region whole = row[0]
    if step < width or (step == width and not row.pitch):
        return contiguous(row.start, end)
    if row.pitch and step == width - row.width + row.pitch:  # Its rows go on at the same pitch.
        whole.end = end
        return whole
    return Region(row.start, end, step, width, row.pitch, row.width, row.pitch2, row.width2)


cdef inline Region row_of(const Region* rows, uint64_t index) noexcept nogil:
    cdef uint64_t start = rows.start + index * rows.pitch
    return Region(
        start, start + rows.width, rows.pitch2, rows.width2, rows.pitch3, rows.width3, 0, 0
    )


cdef inline bint row_meets(const Region* rows, uint64_t index, const Region* other) noexcept nogil:
    cdef Region row = row_of(rows, index)
    return overlap(&row, other)


cdef bint rows_overlap(const Region* a, const Region* b) noexcept nogil:
    """Whether two regions meet, given that their bounds do and that one of them has a pitch."""
    if a.pitch < b.pitch:
        a, b = b, a
    # These are the first and the last row of a that reach into the bounds of b.
    cdef uint64_t first = 0, last = (min(a.end, b.end) - 1 - a.start) // a.pitch
    if b.start >= a.start + a.width:
        first = (b.start - a.start - a.width) // a.pitch + 1
    if first > last:
        return False
    if last - first > 2 and b.pitch and a.pitch % b.pitch:
        return True
    return (
        row_meets(a, first, b)
        or (last > first and row_meets(a, last, b))
        or (last > first + 1 and row_meets(a, first + 1, b))
    )


cdef bint rows_cover(const Region* a, const Region* b) noexcept nogil:
    """Whether b surely lies in the rows of a, given that it lies in its bounds."""
    cdef Region row
    if b.pitch and b.pitch % a.pitch == 0:
        row = row_of(b, 0)
        return rows_cover(a, &row)
    row = row_of(a, (b.start - a.start) // a.pitch)
    return covers(&row, b)
