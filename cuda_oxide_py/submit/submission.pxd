cimport cython
from libc.stdint cimport uint64_t

from ..driver.work cimport Work
from ..memory.accesses cimport Accesses
from ..order.context cimport Context
from ..order.scope cimport Scope, Sink
from ..order.timeline cimport Timeline
from ..order.unsent cimport Unsent


@cython.final
cdef class Purpose:
    cdef readonly str kind  # What traces and graphs call it. None if it only orders.
    cdef readonly bint bypasses_sink  # Whether it is enqueued now, even inside a capture.
    cdef readonly bint may_untrack  # Whether `ox.unsafe.untracked()` applies to it.
    cdef readonly bint checked  # Whether borrows and contexts can refuse it.
    cdef readonly bint closing  # Whether it ends something, so it cannot wait at a cap or fail.
    cdef readonly bint meets_sharers  # Whether it is ordered with other libraries' streams.
    cdef readonly bint joins_foreign_capture  # Whether it can go into another library's graph.


@cython.final
cdef class Submission:
    cdef readonly Purpose purpose
    cdef readonly str name  # What errors, traces and graphs call it.
    cdef readonly Accesses accesses
    cdef Scope scope
    cdef readonly Sink sink

    cdef readonly object stream  # None until it is given or chosen.
    cdef Timeline timeline  # The stream's.
    cdef bint names_stream  # Whether the call or a `with` block gave the stream.
    cdef Context home  # None, or where to look for a default stream if nothing else says.
    cdef object library  # The library whose current stream was chosen, if that is what happened.

    # Each of these is None until it is needed.
    cdef readonly list other_streams  # Other libraries' streams that it is ordered with.
    cdef object exit_stack  # The context managers to leave when it ends.
    cdef list wrappers  # What the observers asked to have done to its work.

    # These are set when it takes its place on the timeline.
    cdef readonly uint64_t ticket
    cdef readonly list waits

    cpdef Context likely_context(self)
    cpdef object choose_stream(self)
    cpdef int submit(self, Work work) except -1
    cpdef int enqueue(self, Work work) except -1
    cdef int end(self, object error) except -1
    cdef int restart(self) except -1


cdef Submission new_submission(Purpose purpose, object stream, str name)
cdef int send_earlier(Submission submission, Unsent besides) except -1
cdef void recycle(Submission submission) noexcept
