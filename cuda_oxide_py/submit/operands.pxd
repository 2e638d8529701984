from ..memory.accesses cimport Accesses
from ..order.context cimport Context
from ..order.scope cimport Scope
from ..order.timeline cimport Timeline
from .sink cimport Sink


cdef class Operands:
    cdef readonly str name  # What errors, traces and graphs call the work.
    cdef readonly Accesses accesses
    cdef Scope scope
    cdef readonly Sink sink  # The first to be given the work.
    cdef readonly object stream  # type: Stream | None  # None until it is given or chosen.
    cdef Timeline timeline  # The stream's.
    # The stream that the call or a `with` block gave, even if a recorder's takes its place.
    cdef readonly object named_stream  # type: Stream | None
    cdef Context home  # None, or where to look for a default stream if nothing else says.
    cdef object library  # The library whose current stream was chosen, if that is what happened.
    # Each of these is None until it is needed.
    cdef list met  # Other libraries' streams that stand for memory which has no records.
    cdef object exit_stack  # The context managers to leave at the end.

    cdef int begin(self, object stream, str name, Sink sink) except -1
    cpdef Context likely_context(self)
    cpdef object choose_stream(self)
    cdef int restart(self) except -1
    cdef int end(self, object error) except -1


cdef Sink immediate
