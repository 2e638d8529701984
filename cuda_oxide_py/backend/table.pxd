ctypedef void* Handle
ctypedef int Status

cdef enum:
    NOT_READY = 600
    PYTHON_ERROR = -1  # the simulator raised; `fail` raises the same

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

cdef enum:
    ATTRIBUTE_COOPERATIVE = 2
    ATTRIBUTE_CLUSTER = 4

ctypedef Status (*Query)(Handle) noexcept nogil

# In the order of ENTRIES, with the driver's signatures.
cdef struct Table:
    Status (*launch)(
        Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
        Handle, void**, void**) noexcept nogil
    Status (*launch_ex)(const LaunchConfig*, Handle, void**, void**) noexcept nogil
    Status (*launch_graph)(Handle, Handle) noexcept nogil
    Status (*event_create)(Handle*, unsigned) noexcept nogil
    Status (*event_record)(Handle, Handle) noexcept nogil
    Query event_query
    Query event_peek  # a query that does not make the simulator advance
    Status (*stream_wait)(Handle, Handle, unsigned) noexcept nogil
    Status (*stream_capturing)(Handle, int*) noexcept nogil
    Status (*stream_id)(Handle, unsigned long long*) noexcept nogil
    Status (*context_get)(Handle*) noexcept nogil
    Status (*context_push)(Handle) noexcept nogil
    Status (*context_pop)(Handle*) noexcept nogil
    Status (*exchange_capture_mode)(int*) noexcept nogil

cdef Table driver
cdef bint runs_python  # the entries call back into the interpreter
cdef object fault  # why the device is out of reach, or None
cdef object python_errors  # per thread: what PYTHON_ERROR stands for

cpdef int fail(Status status) except -1
cpdef int check_alive() except -1
cpdef give_up(str reason)

cdef inline int check(Status status) except -1:
    return fail(status) if status else 0
