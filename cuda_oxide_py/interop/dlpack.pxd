from cpython.ref cimport PyObject
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint64_t

from ..views.view cimport View

cdef enum:
    DL_CUDA = 2

cdef struct DLTensor:
    void* data
    int32_t device_type, device, ndim
    uint8_t code, bits
    uint16_t lanes
    int64_t* shape
    int64_t* strides  # In elements.
    uint64_t byte_offset

ctypedef int (*Describe)(PyObject*, DLTensor*) except -1

cdef object element_of(DLTensor* tensor)
cdef object new_capsule(View view, object owner, bint versioned, bint readonly)
