from cpython.ref cimport PyObject

cdef extern from "Python.h":
    Py_ssize_t references "Py_REFCNT"(PyObject*)

cdef list trash
cdef list chores
cdef unsigned long long activity
cdef bint awake

cdef void ring() noexcept
cpdef discard(object thing)

cdef inline void wake() noexcept:
    if not awake:
        ring()
