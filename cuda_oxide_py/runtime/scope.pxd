from .timeline cimport ContextCore, Timeline

cdef class StreamCore:
    cdef readonly Timeline _timeline
    cdef public object _owner
    cdef unsigned long thread
    cdef object __weakref__

cdef class Scope:
    cdef readonly Scope parent
    cdef public StreamCore stream
    cdef public ContextCore context
    cdef public object policy, capture, run
    cdef public tuple brackets
    cdef public bint untracked

cdef class Library:
    cdef object getter

    cpdef StreamCore current(self, ContextCore context)

cdef Library cupy_library

cpdef Scope current_scope()
cpdef ContextCore default_context(Scope scope)
cpdef ContextCore primary_context(int ordinal)
cpdef StreamCore as_stream(object stream)
cpdef StreamCore default_stream(ContextCore context, Library library)
cpdef StreamCore reachable(StreamCore stream)
cpdef bint capturing(Timeline timeline) except -1
