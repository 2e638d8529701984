cimport cython
from cpython.object cimport PyTypeObject
from cpython.ref cimport PyObject
from libc.stdint cimport int64_t, uint64_t

from ...order.history cimport Mode

cdef enum Route:  # Those before POINTER are for values, and the rest may take arrays.
    OTHER
    STRUCT  # One whose fields are known.
    ARRAY  # A field that is an array.
    INTEGER
    FLOAT
    DOUBLE
    POINTER
    SPAN
    ROWS
    MAYBE_POINTER  # Eight bytes of unknown type.

cdef enum:  # What the verdict on an element type depends on, as the bits of an index.
    OTHER_MODE = 1
    CAST = 2
    NAMES_MEMORY = 4
    CIRCUMSTANCES = 8

cdef struct Slot:  # One parameter, one field of a struct, or the items of an array or a list.
    Route route
    Py_ssize_t index  # Among the signature's slots.
    Py_ssize_t offset, nbytes  # Where its bytes begin in the launch or the struct, and how many.
    int64_t low, high  # The range of an integer.
    uint64_t size, align_mask  # Those of a pointee.
    Mode mode
    bint only_stores
    bint opaque  # Whether an array that is passed for it makes the launch opaque.
    bint is_special  # Whether that is so, or the kernel polls the array, or casts `const` away.
    PyObject* usual  # The element type of which any contiguous, aligned array will do.
    PyTypeObject* unconverted  # A NumPy scalar type that went as its own bytes. Those never die.
    Slot* parts  # Its fields, or the one slot for all its items. NULL if it has neither.
    Py_ssize_t length  # How many fields a struct has, or items an array.


@cython.final
cdef class Signature:
    cdef Slot* slots  # Those of the parameters come first.
    cdef list described  # The `Parameter` of each slot.
    cdef list uses  # The `Use` of each slot.
    cdef bint opaque  # Whether every launch is.
    cdef tuple parameters
    cdef Py_ssize_t words  # How many the parameters take together.
    cdef list accepted  # For each slot and circumstance, the element type that passed last.
