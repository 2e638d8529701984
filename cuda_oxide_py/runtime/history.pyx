"""Use records: which bytes each submission in flight reads or writes.

Records hold absolute addresses. A block whose address nobody else knows has a history of its
own, with a record or two in it. All other memory (imports, exports, anything whose `.ptr` was
read) is in the one `shared` history, so two names for the same bytes meet without a lookup.

A record is dead once its ticket is complete. Dead records are cleared when room runs out, which
keeps retiring free of any work per argument.
"""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.ref cimport Py_DECREF, Py_INCREF
from libc.string cimport memmove

from .timeline cimport Mark

cdef enum:
    MAX_AXES = 32


cdef Region region_of(
    uint64_t address, int64_t itemsize, int ndim, const int64_t* shape, const int64_t* strides
) noexcept nogil:
    """Exact for contiguous bytes and rectangles, in any axis order; else first to last byte."""
    cdef uint64_t lengths[MAX_AXES]
    cdef uint64_t steps[MAX_AXES]
    cdef uint64_t step, start = address, span = itemsize, width = itemsize, pitch = 0, rows = 1
    cdef int axis, place, count = 0
    for axis in range(ndim):
        if shape[axis] == 0:
            return Region(address, address, 0, 0)
        if shape[axis] == 1 or strides[axis] == 0:
            continue
        step = strides[axis] if strides[axis] > 0 else -strides[axis]
        span += step * (shape[axis] - 1)
        if strides[axis] < 0:
            start -= step * (shape[axis] - 1)
        place = count
        while place and steps[place - 1] > step:
            steps[place], lengths[place] = steps[place - 1], lengths[place - 1]
            place -= 1
        steps[place], lengths[place] = step, shape[axis]
        count += 1
    for axis in range(count):
        if not pitch and steps[axis] <= width:
            width += steps[axis] * (lengths[axis] - 1)
        elif not pitch:
            pitch, rows = steps[axis], lengths[axis]
        elif steps[axis] == pitch * rows:
            rows *= lengths[axis]
        else:
            pitch = 0
            break
    return Region(start, start + span, pitch, width if pitch else 0)


cdef inline bint rows_meet(const Region* rows, uint64_t start, uint64_t end) noexcept nogil:
    cdef uint64_t row = rows.start
    if start >= row + rows.width:
        row += ((start - row - rows.width) // rows.pitch + 1) * rows.pitch
    return row < end and row < rows.end


cdef bint rows_overlap(const Region* a, const Region* b) noexcept nogil:
    """For regions whose bounds overlap, when at least one has a pitch."""
    if a.pitch == 0 or (b.pitch and b.start < a.start):
        a, b = b, a
    if b.pitch == 0:
        return rows_meet(a, b.start, b.end)
    # With one pitch, every later row of b meets a only if its first row does.
    return a.pitch != b.pitch or rows_meet(a, b.start, b.start + b.width)


@cython.no_gc
cdef class History:
    """Records in order of their first byte, and the open borrows over the same memory."""

    def __dealloc__(self):
        cdef Py_ssize_t index
        for index in range(self.count):
            Py_DECREF(<object>self.records[index].timeline)
        PyMem_Free(self.records)

    cdef int replace(self, Record new) except -1:
        """Add a record in place of those that it implies."""
        cdef const Region* region = &new.region
        cdef Record* record
        cdef Py_ssize_t index = self.first(region), kept = index
        cdef bint placed = False
        while index < self.count and self.records[index].region.start < region.end:
            record = &self.records[index]
            index += 1
            if (new.write or (record.timeline == new.timeline and not record.write)) and covers(
                region, &record.region
            ):
                Py_DECREF(<object>record.timeline)
                if placed or record.region.start != region.start:
                    continue
                Py_INCREF(<object>new.timeline)
                record[0], placed = new, True
            if kept != index - 1:
                self.records[kept] = record[0]
            kept += 1
        if kept != index:
            self.shift(index, kept)
            self.count -= index - kept
        if not placed:
            self.insert(new)
        self.longest = max(self.longest, region.end - region.start)
        return 0

    cdef int insert(self, Record record) except -1:
        cdef void* resized
        cdef Py_ssize_t place, capacity
        if self.count == self.capacity:
            self.purge()
            capacity = 2 * self.count + 2
            if not capacity <= self.capacity <= 4 * capacity:
                resized = PyMem_Realloc(self.records, capacity * sizeof(Record))
                if resized == NULL:
                    raise MemoryError
                self.records, self.capacity = <Record*>resized, capacity
        place = self.count
        while place and self.records[place - 1].region.start > record.region.start:
            place -= 1
        self.shift(place, place + 1)
        Py_INCREF(<object>record.timeline)
        self.records[place] = record
        self.count += 1
        self.longest = max(self.longest, record.region.end - record.region.start)
        return 0

    cdef void shift(self, Py_ssize_t start, Py_ssize_t to) noexcept:
        memmove(&self.records[to], &self.records[start], (self.count - start) * sizeof(Record))

    cdef void purge(self) noexcept:
        cdef Py_ssize_t index, kept = 0
        cdef Record* record
        self.longest = 0
        for index in range(self.count):
            record = &self.records[index]
            if in_flight(record):
                self.longest = max(self.longest, record.region.end - record.region.start)
                self.records[kept] = record[0]
                kept += 1
            else:
                Py_DECREF(<object>record.timeline)
        self.count = kept

    cdef Record* pending(self, const Region* region, Timeline besides) noexcept:
        """Some use of the region that is in flight, and not on the timeline `besides`."""
        cdef Record* record
        cdef Py_ssize_t index
        for index in range(self.first(region), self.count):
            record = &self.records[index]
            if record.region.start >= region.end:
                break
            if (
                record.timeline != <void*>besides
                and in_flight(record)
                and overlap(region, &record.region)
            ):
                return record
        return NULL

    cdef list conflicts(self, const Region* region, bint write):
        """The uses that this one would come after, complete or not, as marks."""
        cdef Record record
        cdef Py_ssize_t index = self.first(region)
        cdef list marks = []
        while index < self.count and self.records[index].region.start < region.end:
            record = self.records[index]
            index += 1
            if (write or record.write) and overlap(region, &record.region):
                marks.append(Mark(<Timeline>record.timeline, record.ticket))
        return marks

    def needs(self, Region region, bint write):
        return self.conflicts(&region, write)

    def add(self, Region region, bint write, Mark mark not None):
        self.stamp(&region, write, mark.timeline, mark.ticket)


shared = History()
