cimport cython
from libc.stdint cimport int64_t, uint64_t

from .timeline cimport Timeline

# The bytes [start, end), or with a pitch, only the first `width` of every `pitch` of them.
cdef struct Region:
    uint64_t start, end, pitch, width

cdef struct Record:
    Region region
    void* timeline
    uint64_t ticket
    bint write

cdef Region region_of(
    uint64_t address, int64_t itemsize, int ndim, const int64_t* shape, const int64_t* strides
) noexcept nogil
cdef bint rows_overlap(const Region* a, const Region* b) noexcept nogil

cdef inline bint overlap(const Region* a, const Region* b) noexcept nogil:
    return (
        a.start < b.end and b.start < a.end and (a.pitch | b.pitch == 0 or rows_overlap(a, b))
    )

cdef inline bint covers(const Region* a, const Region* b) noexcept nogil:
    return a.start <= b.start and b.end <= a.end and (
        a.pitch == 0
        or (a.pitch == b.pitch and (b.start - a.start) % a.pitch + b.width <= a.width)
    )

cdef inline bint in_flight(const Record* record) noexcept:
    return record.ticket > (<Timeline>record.timeline).completed


@cython.final
cdef class History:
    cdef Record* records
    cdef Py_ssize_t count, capacity
    cdef uint64_t longest
    cdef list claims

    cdef inline Py_ssize_t first(self, const Region* region) noexcept:
        """No record before this index reaches the region."""
        cdef Py_ssize_t middle, low = 0, high = self.count
        while high - low > 4:
            middle = (low + high) // 2
            if self.records[middle].region.start + self.longest <= region.start:
                low = middle + 1
            else:
                high = middle
        return low

    cdef inline int stamp(
        self, const Region* region, bint write, Timeline timeline, uint64_t ticket
    ) except -1:
        """Add a use that is ordered after its conflicts. Mostly it renews an earlier one."""
        cdef Record* record = self.records + self.first(region)
        cdef Record* end = self.records + self.count
        while record < end and record.region.start <= region.start:
            if (
                record.timeline == <void*>timeline
                and record.write == write
                and record.region.start == region.start
                and record.region.end == region.end
                and record.region.pitch == region.pitch
                and record.region.width == region.width
                and (self.count == 1 or not write)
            ):
                record.ticket = ticket
                return 0
            record += 1
        return self.replace(Record(region[0], <void*>timeline, ticket, write))

    cdef int replace(self, Record new) except -1
    cdef int insert(self, Record record) except -1
    cdef void shift(self, Py_ssize_t start, Py_ssize_t to) noexcept
    cdef void purge(self) noexcept
    cdef Record* pending(self, const Region* region, Timeline besides) noexcept
    cdef list conflicts(self, const Region* region, bint write)

cdef History shared
