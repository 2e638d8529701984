cimport cython
from libc.stdint cimport uint64_t

from ..driver.work cimport Work
from .call_order cimport Place
from .operands cimport Operands
from .sink cimport Sink


@cython.final
cdef class Submission(Operands):
    cdef readonly str kind  # type: str | None  # What traces call such work, unless it only orders.
    cdef readonly Submission opening  # type: Submission | None  # The start of the block it ends.
    cdef Sink settled_outlet  # None until it is first asked for.
    cdef bint ignores_sharers
    cdef list wrappers  # None, or what the observers asked to have done to its work.
    # The live sink sets these.
    cdef Place place  # Its place in call order.
    cdef readonly list other_streams  # type: list[Any] | None  # The libraries' that it meets.
    cdef readonly uint64_t ticket
    cdef readonly list waits

    cpdef int run(self, Work work) except -1
    cpdef int order(self) except -1
    cpdef int close(self, Work work=*) except -1
    cdef Sink find_outlet(self)


cdef Sink live

cdef Submission new_submission(str kind, object stream, str name, Sink sink)
cdef void recycle(Submission submission) noexcept
cdef int enqueue_closing(Submission submission, Work work) except -1
