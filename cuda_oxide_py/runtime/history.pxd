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

cdef inline bint in_flight(const Record* record) noexcept:
    return record.ticket > (<Timeline>record.timeline).completed

cdef class History:
    cdef Record* records
    cdef Py_ssize_t count, capacity
    cdef uint64_t longest
    cdef list claims

    cdef Py_ssize_t first(self, const Region* region) noexcept
    cdef int stamp(self, const Region* region, bint write, Timeline timeline, uint64_t ticket) except -1
    cdef int insert(self, Record record) except -1
    cdef void purge(self) noexcept
    cdef Record* pending(self, const Region* region, Timeline besides) noexcept
    cdef list conflicts(self, const Region* region, bint write)

cdef History shared
