cimport cython
from libc.stdint cimport int64_t, uint64_t

from .table cimport Handle, Status

cdef struct Shape:  # It has no padding, so that two can be compared as bytes.
    int64_t grid[3]
    int64_t block[3]
    int64_t cluster[3]  # Zeros if there is none.
    int64_t shared_mem, cooperative
    int64_t programmatic  # Whether it may begin before the launch ahead of it has ended.


cdef enum:
    FEW_WORDS = 32  # The parameters of nearly any kernel fit in so many.


cdef struct Node:  # One of a graph's, and what it was last rewritten to.
    Handle handle
    Handle function  # NULL if the rest is not known.
    Shape shape
    uint64_t words[FEW_WORDS]


cdef class Work:
    cdef Status enqueue(self, Handle stream) noexcept nogil


@cython.final
cdef class KernelGraph:
    cdef Handle executable  # NULL if there is to be no such graph.
    cdef Node* nodes
    cdef Py_ssize_t count  # How many nodes it has.
    cdef object owner  # What destroys them.
    cdef object timeline  # That of the one stream which launches it, or None until it has one.

    cdef int adopt(self, size_t executable, list nodes, object owner) except -1


@cython.final
cdef class Stopwatch:
    cdef list times


@cython.final
cdef class KernelLaunch(Work):
    cdef Handle function
    cdef Shape shape
    cdef uint64_t* words  # The parameters' bytes. Each parameter begins a new word.
    cdef void** parameters  # Where in `words` each one begins, as the driver takes them.
    cdef Py_ssize_t length  # How many words the parameters take.
    cdef uint64_t room[FEW_WORDS]  # Both arrays are here if they fit, and else in `more_room`.
    cdef uint64_t* more_room

    # Its route.
    cdef bint fits_a_node  # Whether a graph's node can carry all that it asks for.
    cdef KernelGraph graph  # The graph to rewrite and launch, or None for a plain launch.
    cdef Stopwatch stopwatch  # None, or where to note the seconds that the driver takes.

    cdef object as_node(self, list needs)
    cdef int allocate(self, Py_ssize_t parameters, Py_ssize_t words) except -1


@cython.final
cdef class LaunchGroup(Work):
    cdef list launches
    cdef KernelGraph graph  # None, or one for the first launches. The rest are enqueued in turn.
    cdef Py_ssize_t enqueued  # How many the driver has been given.


cdef Work no_work

cdef double now() noexcept nogil
