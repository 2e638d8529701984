"""DLPack: its structs, its element types, and capsules both ways. The caller does the ordering.

A consumer calls our deleter from any thread, and even as the process ends. So that is C, where one
written with ctypes would need an interpreter that may be gone.
"""

from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_IsValid, PyCapsule_New
from cpython.pycapsule cimport PyCapsule_SetName
from cpython.ref cimport Py_INCREF
from libc.stdint cimport uint32_t
from libc.stdlib cimport calloc, free

from ..views.view cimport MAX_NDIM

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .. import dtypes
from ..compat.feature import Feature
from ..errors import ArgumentError

CUDA: int = DL_CUDA
CUDA_MANAGED = 13


_CODES = {
    **{np.dtype(f"i{size}"): (0, 8 * size, 1) for size in (1, 2, 4, 8)},
    **{np.dtype(f"u{size}"): (1, 8 * size, 1) for size in (1, 2, 4, 8)},
    **{np.dtype(f"f{size}"): (2, 8 * size, 1) for size in (2, 4, 8)},
    **{np.dtype(f"c{size}"): (5, 8 * size, 1) for size in (8, 16)},
    dtypes.bf16: (4, 16, 1),
    dtypes.bool_: (6, 8, 1),
    dtypes.f8e4m3fn: (10, 8, 1),
    dtypes.f8e5m2: (12, 8, 1),
    dtypes.f8e8m0fnu: (14, 8, 1),
    dtypes.f4e2m1fnx2: (17, 4, 2),
}
_ELEMENTS = {code: dtype for dtype, code in _CODES.items()}

cdef enum:
    READ_ONLY = 1
    COPIED = 2

cdef extern from "Python.h" nogil:
    bint Py_IsInitialized()
    int PyGILState_Ensure()
    void PyGILState_Release(int state)
    void Py_XDECREF(PyObject* thing)

ctypedef void (*Deleter)(void*) noexcept nogil

cdef struct Managed:  # DLManagedTensor
    DLTensor tensor
    void* manager
    Deleter deleter

cdef struct Versioned:  # DLManagedTensorVersioned
    uint32_t major, minor
    void* manager
    Deleter deleter
    uint64_t flags
    DLTensor tensor

cdef struct ExchangeTable:  # DLPackExchangeAPI
    uint32_t major, minor
    void* unused[4]
    Describe describe

cdef union Header:
    Managed managed
    Versioned versioned

cdef struct Exported:  # The header comes first, so the deleter is given the address of all this.
    Header header
    PyObject* owner
    int64_t shape[MAX_NDIM]
    int64_t strides[MAX_NDIM]

cdef const char* MANAGED = "dltensor"
cdef const char* VERSIONED = "dltensor_versioned"
cdef const char* USED_MANAGED = "used_dltensor"
cdef const char* USED_VERSIONED = "used_dltensor_versioned"


cdef void delete(void* exported) noexcept nogil:
    if Py_IsInitialized():
        state = PyGILState_Ensure()
        Py_XDECREF((<Exported*>exported).owner)
        PyGILState_Release(state)
    free(exported)


cdef void delete_if_unused(object capsule) noexcept:
    """A consumer renames the capsule, and then calls the deleter itself."""
    if PyCapsule_IsValid(capsule, MANAGED):
        delete(PyCapsule_GetPointer(capsule, MANAGED))
    elif PyCapsule_IsValid(capsule, VERSIONED):
        delete(PyCapsule_GetPointer(capsule, VERSIONED))


cdef object new_capsule(View view, object owner, bint versioned, bint readonly):
    """A capsule that keeps `owner` alive. Raises `BufferError` for what DLPack cannot say."""
    cdef DLTensor tensor
    cdef int axis
    cdef uint64_t flags = READ_ONLY if readonly else 0
    if readonly and not versioned:
        raise BufferError("only DLPack 1.0 can say that a view is read-only; pass max_version")
    for axis in range(view.rank):
        if view.steps[axis] % view.itemsize and view.lengths[axis] > 1 and view.count:
            raise BufferError(f"DLPack's strides are whole elements; this view has {view.strides}")
    if view.element not in _CODES:
        name = dtypes.name(view.element)
        raise BufferError(f"DLPack has no code for {name}; export a cast of it")
    tensor.code, tensor.bits, tensor.lanes = _CODES[view.element]
    tensor.data, tensor.byte_offset, tensor.ndim = <void*>view._address, 0, view.rank
    tensor.device_type, tensor.device = DL_CUDA, view._block.context._ordinal

    cdef Exported* exported = <Exported*>calloc(1, sizeof(Exported))
    if exported == NULL:
        raise MemoryError
    for axis in range(view.rank):
        exported.shape[axis] = view.lengths[axis]
        exported.strides[axis] = view.steps[axis] // view.itemsize
    tensor.shape, tensor.strides = exported.shape, exported.strides
    if versioned:
        exported.header.versioned = Versioned(1, 0, exported, delete, flags, tensor)
    else:
        exported.header.managed = Managed(tensor, exported, delete)
    try:
        capsule = PyCapsule_New(exported, VERSIONED if versioned else MANAGED, delete_if_unused)
    except BaseException:
        free(exported)
        raise
    Py_INCREF(owner)
    exported.owner = <PyObject*>owner
    return capsule


cdef object element_of(DLTensor* tensor):
    code, bits, lanes = key = tensor.code, tensor.bits, tensor.lanes
    if key not in _ELEMENTS:
        raise ArgumentError(f"unknown DLPack element type: code {code}, {bits} bits, {lanes} lanes")
    return _ELEMENTS[key]


class Described(NamedTuple):
    """A foreign array, whichever protocol told of it."""

    address: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None  # In bytes, or None for C order.
    readonly: bool


cdef object described(DLTensor* tensor, bint readonly):
    if tensor.device_type not in (CUDA, CUDA_MANAGED):
        raise ArgumentError(f"the DLPack tensor is on device type {tensor.device_type}, not CUDA")
    if not 0 <= tensor.ndim <= MAX_NDIM or (tensor.ndim and tensor.shape == NULL):
        raise ArgumentError(
            f"the DLPack tensor needs a shape of at most {MAX_NDIM} axes; it claims {tensor.ndim}"
        )
    dtype, strides = element_of(tensor), None
    shape = tuple([length for length in tensor.shape[:tensor.ndim]])
    if tensor.strides != NULL:
        strides = tuple([dtype.itemsize * step for step in tensor.strides[:tensor.ndim]])
    # The sum is Python's, so a wild offset cannot wrap round into a valid allocation.
    address = <object><size_t>tensor.data + tensor.byte_offset
    return Described(address, dtype, shape, strides, readonly)


cdef class Taken:
    """The contents of a capsule that we have taken over."""

    cdef Header* header
    cdef bint is_versioned

    def read(self):
        if not self.is_versioned:
            return described(&self.header.managed.tensor, False)
        cdef Versioned* found = &self.header.versioned
        if found.major != 1:
            raise ArgumentError(f"DLPack {found.major}.{found.minor} is not supported; 1.x is")
        if found.flags & COPIED:
            raise ArgumentError(
                "the DLPack tensor is a copy, so its producer would not see our writes"
            )
        return described(&found.tensor, found.flags & READ_ONLY)

    def release(self):
        header = self.header
        deleter = header.versioned.deleter if self.is_versioned else header.managed.deleter
        if deleter != NULL:
            deleter(header)


def consume(capsule: object) -> tuple[Callable[[], Described], Callable[[], object]]:
    """Take a capsule over. Gives a call that reads it, and the one that must release it."""
    cdef Taken taken = Taken()
    taken.is_versioned = PyCapsule_IsValid(capsule, VERSIONED)
    if not (taken.is_versioned or PyCapsule_IsValid(capsule, MANAGED)):
        raise ArgumentError("__dlpack__ did not return an unused DLPack capsule")
    taken.header = <Header*>PyCapsule_GetPointer(
        capsule, VERSIONED if taken.is_versioned else MANAGED
    )
    PyCapsule_SetName(capsule, USED_VERSIONED if taken.is_versioned else USED_MANAGED)
    return taken.read, taken.release


def find_describer(torch):
    """The address of the C function that fills a `DLTensor` for one of PyTorch's tensors."""
    capsule = torch.Tensor.__dlpack_c_exchange_api__
    cdef ExchangeTable* table = <ExchangeTable*>PyCapsule_GetPointer(capsule, "dlpack_exchange_api")
    if table.major != 1:  # Another version may have any function in that slot.
        raise TypeError(f"its DLPack exchange table has version {table.major}")
    if table.describe == NULL:  # The standard allows that.
        raise TypeError("its DLPack exchange table cannot describe a tensor")
    return <size_t>table.describe


DESCRIBER = Feature("torch", "tensors are read more slowly", find_describer, needs_gpu=False)
