from cpython.ref cimport PyObject
from libc.stdint cimport uint64_t

from ..backend.table cimport Handle, Status
from .block cimport Block, Borrow, Extent
from .history cimport Region
from .scope cimport Library, Scope, StreamCore
from .timeline cimport ContextCore, Timeline

cdef struct Use:
    Region region
    bint write
    PyObject* block
    PyObject* keeper
    PyObject* borrow

cdef class Submission:
    cdef Use* uses
    cdef Py_ssize_t count, capacity
    cdef void** waits
    cdef Py_ssize_t wait_count, wait_capacity
    cdef readonly Scope scope
    cdef StreamCore stream
    cdef Library library
    cdef ContextCore home
    cdef readonly list holds, guests, versioned
    cdef list partners, marks
    cdef object entered, work
    cdef public object kind, name, observer
    cdef public bint eager, may_untrack, across_devices, handover, closing, alone
    cdef bint has_party, claimed
    cdef uint64_t ticket

    cdef int begin(self, object stream) except -1
    cdef int end(self, object error) except -1
    cdef int restart(self) except -1
    cdef int add_use(self, const Use* use) except -1
    cpdef int add(self, Extent extent, bint write) except -1
    cpdef int hold(self, object thing) except -1
    cpdef StreamCore choose_stream(self)
    cpdef ContextCore likely_context(self)
    cdef Status enqueue(self, Handle stream) noexcept nogil
    cdef int submit(self) except -1
    cdef int check_context(self, Block block, ContextCore context) except -1
    cdef list gather_partners(self)
    cdef int want(self, Timeline other, uint64_t ticket, Py_ssize_t cause, bint wrote) except -1
    cdef int find_waits(self, Timeline timeline) except -1
    cdef int commit(self, list partners) except -1
    cdef int stamp(self, Timeline timeline) except -1
