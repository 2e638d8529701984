from ..driver.work cimport Work
from ..order.scope cimport Scope


cdef class Sink:
    cdef readonly object block  # The `with` block that it serves. None once that has ended.
    cdef Sink enclosing  # The sink that was in force where that block began.
    cdef int depth  # How many blocks with a sink it is in, its own included.
    cdef Sink recorder  # None, or the sink at or behind this one that records work for later.
    cdef public object stream  # What a recorder puts all its work on.
    cdef bint groups  # Whether it can keep kernel launches, to send them in groups.

    cpdef run(self, submission, Work work)
    cpdef order(self, submission)
    cpdef close(self, submission, Work work)


cdef Sink direct

cpdef Sink current_sink()
cpdef int check_may_wait(str what) except -1


cdef inline Sink first_open(Sink sink):
    while sink.block is None:
        sink = sink.enclosing
    return sink


cdef inline Sink sink_of(Scope scope):
    return direct if scope.sink is None else first_open(<Sink>scope.sink)


cdef inline object recording_stream(Sink sink):
    """The stream on which a sink's work is recorded for later, or None if it is to run."""
    return None if sink.recorder is None or sink.recorder.block is None else sink.recorder.stream
