from cpython.ref cimport PyObject
from libc.stdint cimport uint64_t

from ..backend.table cimport Handle, Status
from .timeline cimport Timeline
from .uses cimport Uses

cdef struct Wait:
    PyObject* timeline
    Handle event

cdef class Submission(Uses):
    cdef Wait* waits
    cdef Py_ssize_t wait_count, wait_capacity
    cdef object work, observer
    cdef public bint may_untrack, closing, alone
    cdef uint64_t ticket

    cdef Status enqueue(self, Handle stream) noexcept nogil
    cdef int submit(self) except -1
