cimport cython
from libc.stdint cimport uint64_t

from ..driver.work cimport KernelLaunch, LaunchGroup
from ..memory.accesses cimport Accesses
from ..order.scope cimport Scope
from ..order.timeline cimport Timeline
from ..submit.sink cimport Sink
from ..submit.submission cimport Submission
from ..submit.unsent cimport Unsent
from .planner cimport Planner


cdef class Owner(Sink):
    cdef object failure  # None, or the error of a send, until the block has been told of it.


@cython.final
cdef class Group(Unsent):
    cdef Owner batch
    cdef LaunchGroup work
    cdef Accesses accesses  # Those of all its launches.
    cdef list names
    cdef Timeline first  # The timeline of its first launch.
    cdef Scope scope  # That of its first launch, whose policy all the others share.
    cdef object stream  # What it is sent on. It takes launches only while this is None.
    cdef uint64_t live_bytes  # How much device memory was in use when it began.
    cdef Planner planner
    cdef list needs  # Empty, but for a moment in `add`.
    cdef list edges  # The positions of two launches for each, the earlier first.

    cdef bint has_room_for(self, Submission submission, KernelLaunch launch) noexcept
    cdef int add(self, Submission submission, KernelLaunch launch) except -1
    cdef int plan(self, Submission submission) except -1
