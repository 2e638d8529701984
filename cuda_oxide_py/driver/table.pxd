cimport cython
from libc.stdint cimport uint64_t

ctypedef void* Handle
ctypedef int Status

cdef enum:
    NOT_READY = 600
    PYTHON_ERROR = -1  # Python code in the driver's place raised, and `fail` raises the same.

cdef struct LaunchAttribute:  # CUlaunchAttribute
    long long id
    unsigned value[16]

cdef struct LaunchConfig:  # CUlaunchConfig
    unsigned grid[3]
    unsigned block[3]
    unsigned shared_mem
    Handle stream
    LaunchAttribute* attributes
    unsigned attribute_count

cdef struct NodeParameters:  # CUDA_KERNEL_NODE_PARAMS_v2
    Handle function
    unsigned grid[3]
    unsigned block[3]
    unsigned shared_mem
    void** parameters
    void* unused[3]

cdef enum:
    ATTRIBUTE_ACCESS_WINDOW = 1
    ATTRIBUTE_COOPERATIVE = 2
    ATTRIBUTE_CLUSTER = 4
    ATTRIBUTE_PROGRAMMATIC = 6
    ATTRIBUTE_SYNC_DOMAIN = 10

ctypedef Status (*Query)(Handle) noexcept nogil
ctypedef Status (*Fill)(uint64_t, unsigned, size_t, Handle) noexcept nogil

# In the order of ENTRIES, with the driver's signatures.
cdef struct Table:
    Status (*launch)(
        Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
        Handle, void**, void**) noexcept nogil
    Status (*launch_ex)(const LaunchConfig*, Handle, void**, void**) noexcept nogil
    Status (*launch_graph)(Handle, Handle) noexcept nogil
    Status (*rewrite_node)(Handle, Handle, const NodeParameters*) noexcept nogil
    Status (*event_create)(Handle*, unsigned) noexcept nogil
    Status (*event_record)(Handle, Handle) noexcept nogil
    Query event_query
    Query event_peek  # A query that does not make the simulator advance.
    Status (*stream_wait)(Handle, Handle, unsigned) noexcept nogil
    Status (*stream_capturing)(Handle, int*) noexcept nogil
    Status (*stream_id)(Handle, unsigned long long*) noexcept nogil
    Status (*context_get)(Handle*) noexcept nogil
    Status (*context_push)(Handle) noexcept nogil
    Status (*context_pop)(Handle*) noexcept nogil
    Status (*exchange_capture_mode)(int*) noexcept nogil
    Status (*copy)(uint64_t, uint64_t, size_t, Handle) noexcept nogil
    Fill fill[3]  # For values of 1, 2 and 4 bytes.
    # The simulator leaves the rest out, since it has a recorder of its own, and no attributes.
    Status (*stream_attribute)(Handle, int, void*) noexcept nogil
    Status (*pointer_attribute)(void*, int, uint64_t) noexcept nogil
    Status (*capture_info)(Handle, int*, void*, void*, Handle**, void**, size_t*) noexcept nogil
    Status (*set_frontier)(Handle, Handle*, void*, size_t, unsigned) noexcept nogil


@cython.final
cdef class DriverState:
    cdef object fault  # Why the device is out of reach, or None.
    cdef object describe  # Gives the words for a status.
    cdef object python_errors  # For each thread, the error that PYTHON_ERROR stands for.
    cdef double least_pause  # The seconds to sleep between two queries of an event.
    cdef Py_ssize_t collector_pauses  # How many threads need the garbage collector to stay off.
    cdef bint collector_was_on


cdef Table driver
cdef DriverState state

cpdef int fail(Status status) except -1
cpdef int check_alive() except -1
cpdef give_up(str reason)
cdef Status status_for(object error) noexcept
cdef bint* enqueuing() noexcept nogil
cdef void pause_collector() noexcept
cdef void resume_collector() noexcept

cdef inline int check(Status status) except -1:
    return fail(status) if status else 0
