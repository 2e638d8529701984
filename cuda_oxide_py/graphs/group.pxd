cimport cython
from libc.stdint cimport uint64_t

from ..driver.work cimport KernelLaunch, LaunchGroup
from ..memory.accesses cimport Accesses
from ..order.history cimport History
from ..order.scope cimport Passing, Scope
from ..submit.submission cimport Submission
from ..order.timeline cimport Timeline
from ..order.unsent cimport Unsent
from .group_graphs cimport MOST_NODES, Node, NodeSet

cdef enum:
    RECENT_ACCESSES = 256


cdef class Owner(Passing):
    cdef object failure  # None, or the error of a send that somebody outside the block made.


@cython.final
cdef class Group(Unsent):
    cdef LaunchGroup work
    cdef Accesses accesses  # Those of all its launches, with few repeats.
    cdef list names, holds
    cdef Timeline first  # The timeline of its first launch.
    cdef Scope scope  # That of its first launch, whose policy all the others share.
    cdef object stream  # What it is sent on. It takes launches only while this is None.
    cdef uint64_t live_bytes  # How much device memory was in use when it began.

    # The order among its launches. A launch's ticket is its position plus one.
    cdef History history
    cdef list waits  # Empty, but for a moment in `add`.
    cdef list chains  # For each launch, the timeline of the chain that ends with it, or None.
    cdef Node nodes[MOST_NODES]
    cdef NodeSet ancestors[MOST_NODES]

    # For each hash of an address, where in `accesses` that was last put, plus one.
    cdef Py_ssize_t recent[RECENT_ACCESSES]

    cdef bint has_room_for(self, Submission submission, KernelLaunch launch) noexcept
    cdef int add(self, Submission submission, KernelLaunch launch) except -1


cdef Group new_group(Owner batch)
