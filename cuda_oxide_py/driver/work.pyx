"""What a submission puts on a stream: kernel launches, a graph launch, or any Python call.

Work says nothing of order or of memory. It is enqueued without the GIL, because the driver can
block behind a full queue, or behind a host callback that itself needs the GIL.
"""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.ref cimport PyObject
from libc.string cimport memcmp, memcpy, memset
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

from ..compat.cpython cimport item_without_gil, length_without_gil
from . cimport table
from .table cimport check, driver, pause_collector, resume_collector, status_for

from collections.abc import Callable, Sequence

from .code import Geometry
from .interface import KernelNode


cdef class Work:
    """The base class enqueues nothing, which is all that a pure wait or an event needs."""

    cdef Status enqueue(self, Handle stream) noexcept nogil:
        return 0

    def __call__(self, size_t stream) -> None:
        """Enqueue on a stream of the current context."""
        cdef Status status
        with nogil:
            status = self.enqueue(<Handle>stream)
        check(status)

    def forbid_early_start(self) -> None:
        """Have it wait for all that it depends on, even as a programmatic dependent launch."""


no_work = Work()


cdef double now() noexcept nogil:
    cdef timespec time
    clock_gettime(CLOCK_MONOTONIC, &time)
    return time.tv_sec + time.tv_nsec * 1e-9


@cython.final
cdef class KernelGraph:
    """A graph of kernel nodes, which stands for many launches by being rewritten for each."""

    def __dealloc__(self):
        PyMem_Free(self.nodes)

    cdef int adopt(self, size_t executable, list nodes, object owner) except -1:
        self.owner, self.nodes = owner, <Node*>PyMem_Calloc(len(nodes), sizeof(Node))
        if self.nodes == NULL:
            raise MemoryError
        for index, node in enumerate(nodes):
            self.nodes[<Py_ssize_t>index].handle = <Handle><size_t>node
        self.executable, self.count = <Handle>executable, len(nodes)
        return 0


@cython.final
cdef class Stopwatch:
    def __cinit__(self):
        self.times = []


@cython.final
@cython.no_gc
cdef class KernelLaunch(Work):
    """A launch that has passed its checks. It owns its parameters' bytes, so a sink can keep it."""

    def __dealloc__(self):
        PyMem_Free(self.more_room)

    def forbid_early_start(self):
        self.shape.programmatic = False

    cdef int allocate(self, Py_ssize_t parameters, Py_ssize_t words) except -1:
        """Make room for the parameters."""
        if words + parameters <= FEW_WORDS:
            self.words = self.room
        else:
            PyMem_Free(self.more_room)
            self.words = self.more_room = <uint64_t*>PyMem_Calloc(words + parameters, 8)
            if self.words == NULL:
                raise MemoryError
        self.length = words
        self.parameters = <void**>(self.words + words)
        return 0

    @property
    def geometry(self) -> Geometry:
        cluster = tuple(self.shape.cluster) if self.shape.cluster[0] else None
        grid, block = tuple(self.shape.grid), tuple(self.shape.block)
        return Geometry(grid, block, self.shape.shared_mem, cluster, self.shape.cooperative != 0)

    def word(self, Py_ssize_t parameter, Py_ssize_t offset) -> int:
        """Eight bytes of a parameter. The caller knows that it has them."""
        cdef uint64_t found
        memcpy(&found, <char*>self.parameters[parameter] + offset, 8)
        return found

    def extended(self, size_t function, Py_ssize_t count, bytes last) -> KernelLaunch:
        """The same launch of another function, which takes one more than its `count` parameters."""
        cdef KernelLaunch other = KernelLaunch.__new__(KernelLaunch)
        other.allocate(count + 1, self.length + len(last) // 8)
        memcpy(other.words, self.words, 8 * self.length)
        memcpy(other.words + self.length, <const char*>last, len(last))
        for index in range(count):
            other.parameters[index] = other.words + (<uint64_t*>self.parameters[index] - self.words)
        other.parameters[count] = other.words + self.length
        other.function, other.shape = <Handle>function, self.shape
        return other

    cdef object as_node(self, list needs):
        return KernelNode(<size_t>self.function, self.geometry, <size_t>self.parameters, needs)

    cdef Status enqueue(self, Handle stream) noexcept nogil:
        cdef double start = 0 if self.stopwatch is None else now()
        cdef Status status
        if self.graph is None:
            status = launch_plainly(self, stream)
        else:
            status = rewrite(self, self.graph, 0)
            if not status:
                status = driver.launch_graph(self.graph.executable, stream)
            elif status != table.PYTHON_ERROR:  # The driver has refused this rewrite.
                status = launch_plainly(self, stream)
        if self.stopwatch is not None:
            start = now() - start
            with gil:
                self.stopwatch.times.append(start)
        return status


@cython.final
cdef class LaunchGroup(Work):
    """Launches in an order that is right for one stream. Enqueueing it again does what is left."""

    def __init__(self, list launches not None):
        self.launches = launches

    cdef Status enqueue(self, Handle stream) noexcept nogil:
        cdef Py_ssize_t count = length_without_gil(<PyObject*>self.launches)
        cdef PyObject* launch
        cdef Status status = 0
        if self.graph is not None and not self.enqueued:
            status = rewrite_all(self.launches, self.graph)
            if not status:
                status = driver.launch_graph(self.graph.executable, stream)
                if status:
                    return status
                self.enqueued = self.graph.count
            elif status == table.PYTHON_ERROR:  # Otherwise the driver has refused a rewrite.
                return status
        while self.enqueued < count:
            launch = item_without_gil(<PyObject*>self.launches, self.enqueued)
            status = (<KernelLaunch>launch).enqueue(stream)
            if status:
                return status
            self.enqueued += 1
        return 0


def has_attributes(size_t stream) -> bool:
    """Whether it has an L2 window or a memory domain. It blocks while any thread's launch does."""
    cdef uint64_t window[8]  # Its second word is its length.
    cdef uint64_t domain[8]
    window[1] = domain[0] = 0
    if driver.stream_attribute != NULL:
        with nogil:
            driver.stream_attribute(<Handle>stream, table.ATTRIBUTE_ACCESS_WINDOW, window)
            driver.stream_attribute(<Handle>stream, table.ATTRIBUTE_SYNC_DOMAIN, domain)
    return bool(window[1] or <unsigned>domain[0])


cdef inline Status rewrite_all(list launches, KernelGraph graph) noexcept nogil:
    cdef Py_ssize_t index
    cdef Status status = 0
    for index in range(graph.count):
        launch = item_without_gil(<PyObject*>launches, index)
        status = status or rewrite(<KernelLaunch>launch, graph, index)
    return status


cdef inline Status rewrite(KernelLaunch launch, KernelGraph graph, Py_ssize_t index) noexcept nogil:
    """Replays that are in the queue already keep their own values.

    A solver's loop gives the same arguments every time, and then the driver is not called.
    """
    cdef Node* last = &graph.nodes[index]
    cdef size_t nbytes = launch.length * sizeof(uint64_t)
    if launch.function == last.function and launch.length <= FEW_WORDS and not (
        memcmp(launch.words, last.words, nbytes)
        or memcmp(&launch.shape, &last.shape, sizeof(Shape))
    ):
        return 0
    cdef table.NodeParameters node
    cdef int axis
    for axis in range(3):
        node.grid[axis], node.block[axis] = launch.shape.grid[axis], launch.shape.block[axis]
        node.unused[axis] = NULL
    node.function, node.parameters = launch.function, launch.parameters
    node.shared_mem = launch.shape.shared_mem
    cdef Status status = driver.rewrite_node(graph.executable, last.handle, &node)
    last.function, last.shape = NULL if status else launch.function, launch.shape
    memcpy(last.words, launch.words, min(nbytes, sizeof(last.words)))
    return status


cdef inline Status launch_plainly(KernelLaunch launch, Handle stream) noexcept nogil:
    cdef const Shape* shape = &launch.shape
    cdef table.LaunchAttribute attributes[3]
    cdef table.LaunchConfig config
    cdef unsigned* value
    cdef int axis
    for axis in range(3):
        config.grid[axis], config.block[axis] = shape.grid[axis], shape.block[axis]
    config.shared_mem, config.stream, config.attributes = shape.shared_mem, stream, NULL
    config.attribute_count = 0
    if shape.cluster[0]:
        value = add_attribute(&config, attributes, table.ATTRIBUTE_CLUSTER)
        for axis in range(3):
            value[axis] = shape.cluster[axis]
    if shape.cooperative:
        add_attribute(&config, attributes, table.ATTRIBUTE_COOPERATIVE)[0] = 1
    if shape.programmatic:
        add_attribute(&config, attributes, table.ATTRIBUTE_PROGRAMMATIC)[0] = 1
    return driver.launch_ex(&config, launch.function, launch.parameters, NULL)


cdef inline unsigned* add_attribute(
    table.LaunchConfig* config, table.LaunchAttribute* room, int kind
) noexcept nogil:
    """Gives the new attribute's value, which is zeros."""
    cdef table.LaunchAttribute* attribute = &room[config.attribute_count]
    memset(attribute, 0, sizeof(table.LaunchAttribute))
    attribute.id, config.attributes = kind, room
    config.attribute_count += 1
    return attribute.value


@cython.final
cdef class GraphLaunch(Work):
    """A replay. Each of `nodes` is first rewritten to the launch at its place in `launches`."""

    cdef KernelGraph graph
    cdef list launches

    def __init__(
        self, size_t graph, nodes: Sequence[int] = (), launches: Sequence[Work] = ()
    ) -> None:
        self.graph, self.launches = KernelGraph(), list(launches)
        self.graph.adopt(graph, list(nodes), None)

    cdef Status enqueue(self, Handle stream) noexcept nogil:
        cdef Status status = rewrite_all(self.launches, self.graph)
        return status or driver.launch_graph(self.graph.executable, stream)


@cython.final
cdef class PythonWork(Work):
    """Calls `function(stream_handle)`, which must not submit work or wait for any."""

    cdef object function

    def __init__(self, function: Callable[[int], object]) -> None:
        self.function = function

    cdef Status enqueue(self, Handle stream) noexcept nogil:
        with gil:
            pause_collector()
            try:
                self.function(<size_t>stream)
                return 0
            except BaseException as error:
                return status_for(error)
            finally:
                resume_collector()
