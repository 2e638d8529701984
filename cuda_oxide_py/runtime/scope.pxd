from cpython.contextvars cimport PyContextVar_Get
from cpython.ref cimport Py_DECREF, PyObject
from libc.stdint cimport uint64_t

from .timeline cimport ContextCore, Timeline

cdef class StreamCore:
    cdef readonly Timeline _timeline
    cdef public object _owner
    cdef unsigned long thread
    cdef unsigned long long identity
    cdef object __weakref__

cdef class Rotation:
    cdef readonly tuple streams
    cdef bint follow
    cdef uint64_t serial
    cdef Py_ssize_t turns

    cpdef StreamCore turn(self)

cdef class Scope:
    cdef readonly Scope parent
    cdef public StreamCore stream
    cdef public ContextCore context
    cdef public object policy, capture, run
    cdef public tuple brackets
    cdef public bint untracked
    cdef public object owner
    cdef Rotation rotation  # the policy, if it is one of ours
    cdef bint plain  # no capture, no op and nothing untracked

cdef class Library:
    cdef object getter, last_given
    cdef StreamCore last

    cpdef StreamCore current(self, ContextCore context)

cdef Library cupy_library
cdef object variable

cdef inline Scope read_scope():
    cdef PyObject* found
    PyContextVar_Get(variable, NULL, &found)
    cdef Scope scope = <Scope>found
    Py_DECREF(scope)
    return scope

cpdef Scope current_scope()
cpdef ContextCore default_context(Scope scope)
cpdef ContextCore primary_context(int ordinal)
cpdef StreamCore as_stream(object stream)
cpdef StreamCore default_stream(ContextCore context, Library library)
cpdef StreamCore reachable(StreamCore stream)
cpdef bint capturing(Timeline timeline) except -1
