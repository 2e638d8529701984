from cpython.ref cimport PyObject
from libc.stdint cimport uint64_t

from ..runtime.history cimport Region
from ..runtime.uses cimport Uses
from .view cimport View

# A contiguous CuPy array that has been seen before. Nothing in it is a reference of its own.
cdef struct Seen:
    Region region
    PyObject* element
    PyObject* block
    PyObject* base

cpdef View view_of(object array, bint write, Uses submission)
cpdef View library_view(object array)
cdef Seen* seen_before(object array) except? NULL
