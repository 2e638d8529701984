# Every private or unstable name of CPython that we use, and every reliance on how it lays out or
# counts its objects. They are for CPython 3.11 to 3.14, with the GIL. All are macros or inline
# functions, so a name that has gone stops the build, and none costs a call.

from cpython.object cimport PyTypeObject
from cpython.ref cimport Py_DECREF, PyObject
from libc.stdint cimport int64_t


cdef extern from "Python.h":
    """
    #define frames_are_hooked() \\
        (_PyInterpreterState_GetEvalFrameFunc(PyInterpreterState_Main()) \\
            != _PyEval_EvalFrameDefault)
    #define weak_target(reference) (((PyWeakReference*)(reference))->wr_object)
    #define read_attribute(descriptor, owner) \\
        Py_TYPE(descriptor)->tp_descr_get(descriptor, owner, NULL)

    static inline void allow_vectorcall(PyTypeObject* type, Py_ssize_t offset) {
        type->tp_vectorcall_offset = offset;
        type->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
    }

    static inline int small_int(PyObject* number, int64_t* value) {
        int overflow = 0;
        if (!PyLong_CheckExact(number)) return 0;
    #if PY_VERSION_HEX >= 0x030C0000
        if (PyUnstable_Long_IsCompact((PyLongObject*)number)) {
            *value = PyUnstable_Long_CompactValue((PyLongObject*)number);
            return 1;
        }
    #endif
        *value = PyLong_AsLongLongAndOverflow(number, &overflow);
        return !overflow;
    }
    """
    # Whether `torch.compile` may be watching frames. Asking PyTorch costs a Python call.
    bint frames_are_hooked()
    # A weak reference's target, or None, only to be compared. The public macro for that is
    # deprecated from 3.13, and the function that replaces it takes a reference.
    PyObject* weak_target(object reference)
    # An attribute through its descriptor, which spares the search of the owner's classes.
    object read_attribute(object descriptor, object owner)
    # No public call gives the vectorcall protocol to a class that exists already.
    void allow_vectorcall(PyTypeObject* type, Py_ssize_t offset)
    # Reads an exact int that fits 64 bits. From 3.12, one of a single digit needs no call.
    bint small_int(PyObject* number, int64_t* value)
    # The count tells whether anybody else has kept an object. It is exact only for the references
    # of compiled code and containers, since from 3.14 a Python frame may borrow its own.
    Py_ssize_t references "Py_REFCNT"(PyObject*)
    void Py_SET_SIZE(object items, Py_ssize_t size)


# These only read the list's fields. That is safe while the caller holds the list and nobody changes
# it, and it lets work be enqueued without taking the GIL back between two driver calls.
cdef extern from "Python.h" nogil:
    PyObject* item_without_gil "PyList_GET_ITEM"(PyObject* items, Py_ssize_t index)
    Py_ssize_t length_without_gil "PyList_GET_SIZE"(PyObject* items)


cdef inline object pop_last(list items):
    """As `items.pop()`, but a short list keeps its memory, which spares the next append a call."""
    last = items[-1]
    if len(items) > 8:
        return items.pop()
    Py_SET_SIZE(items, len(items) - 1)
    Py_DECREF(last)
    return last
