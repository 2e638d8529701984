from cpython.ref cimport PyObject

from ..memory.block cimport Block
from ..order.history cimport Mode
from ..order.region cimport Region
from ..submit.operands cimport Operands
from ..views.view cimport View

# A contiguous CuPy array. Nothing in it is a reference of its own.
cdef struct Contiguous:
    Region region
    PyObject* element
    PyObject* base  # The array that owns the allocation.

cpdef View view_of(object array, Mode mode, Operands operands)
cpdef View library_view(object array, bint lasting=*)
cdef Block read_contiguous(object array, Contiguous* found, bint lasting)
