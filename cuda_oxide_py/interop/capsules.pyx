"""DLPack capsules over our views.

The consumer calls the deleter, from any thread and even as the process ends. So that is C, where
one written with ctypes would need an interpreter that may be gone.
"""

from cpython.pycapsule cimport PyCapsule_New
from cpython.ref cimport Py_INCREF, PyObject
from libc.stdint cimport uint32_t
from libc.stdlib cimport calloc, free

from ..views.view cimport MAX_NDIM

from .dlpack import READ_ONLY, code_of


cdef extern from "Python.h" nogil:
    bint Py_IsInitialized()
    int PyGILState_Ensure()
    void PyGILState_Release(int state)
    void Py_XDECREF(PyObject* thing)
    bint PyCapsule_IsValid(PyObject* capsule, const char* name)
    void* PyCapsule_GetPointer(PyObject* capsule, const char* name)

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


cdef void delete(void* exported) noexcept nogil:
    if Py_IsInitialized():
        state = PyGILState_Ensure()
        Py_XDECREF((<Exported*>exported).owner)
        PyGILState_Release(state)
    free(exported)


cdef void delete_if_unused(object capsule) noexcept:
    """A consumer renames the capsule, and then calls the deleter itself."""
    if PyCapsule_IsValid(<PyObject*>capsule, MANAGED):
        delete(PyCapsule_GetPointer(<PyObject*>capsule, MANAGED))
    elif PyCapsule_IsValid(<PyObject*>capsule, VERSIONED):
        delete(PyCapsule_GetPointer(<PyObject*>capsule, VERSIONED))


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
    tensor.code, tensor.bits, tensor.lanes = code_of(view.element)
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
