"""The path of one launch, shared by both kinds of kernel.

    read the shape -> pack the arguments -> choose the stream -> check the limits -> submit

A kind of kernel supplies the packing. The usual case allocates nothing and runs no Python; what
is unusual, and every error message, is left to the plain modules beside this one.
"""

cimport cython
from cpython.object cimport PyTypeObject
from cpython.tuple cimport PyTuple_GET_ITEM
from libc.string cimport memcmp, memset

from ..backend cimport table
from ..backend.table cimport LaunchAttribute, LaunchConfig, driver
from ..runtime.block cimport Extent
from .scalars cimport as_count

from ..backend.code import Geometry
from ..errors import ArgumentError, BorrowError, ClosedError
from ..storage.foreign import add_arrays
from .checks import about_kernel
from .config import dimensions, shared_bytes

cdef extern from *:
    """
    static void allow_vectorcall(PyTypeObject* type, Py_ssize_t offset) {
        type->tp_vectorcall_offset = offset;
        type->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
    }
    """
    void allow_vectorcall(PyTypeObject* type, Py_ssize_t offset)
    Py_ssize_t PyVectorcall_NARGS(size_t)

cdef str STREAM = "stream", SHARED_MEM = "shared_mem", READ = "read", WRITE = "write"


@cython.final
cdef class Argument:
    """An array with some of its checks overridden. Made by `ox.arg`."""

    def __init__(self, array, str mode, bint strided, bint cast):
        self.array, self.mode, self.strided, self.cast = array, mode, strided, cast


@cython.final
cdef class Packet(Submission):
    """A submission that launches a kernel, with room for its parameters."""

    def __init__(self):
        self.kind, self.may_untrack = "launch", True

    cdef Status enqueue(self, Handle stream) noexcept nogil:
        cdef const Shape* shape = self.shape
        cdef LaunchAttribute attributes[2]
        cdef LaunchConfig config
        cdef int axis
        for axis in range(3):
            config.grid[axis], config.block[axis] = shape.grid[axis], shape.block[axis]
        config.shared_mem, config.stream, config.attributes = shape.shared_mem, stream, NULL
        config.attribute_count = (shape.cluster[0] != 0) + shape.cooperative
        if config.attribute_count:
            memset(attributes, 0, sizeof(attributes))
            attributes[0].id = table.ATTRIBUTE_CLUSTER
            for axis in range(3):
                attributes[0].value[axis] = shape.cluster[axis]
            attributes[1].id, attributes[1].value[0] = table.ATTRIBUTE_COOPERATIVE, 1
            config.attributes = &attributes[0 if shape.cluster[0] else 1]
        return driver.launch_ex(&config, self.function, self.values, NULL)


cdef Packet first_packet = Packet()


cdef Packet take_packet():
    """One for each launch that is under way, on any thread."""
    cdef Packet packet = first_packet
    while packet.taken:
        if packet.next is None:
            packet.next = Packet()
        packet = packet.next
    packet.taken = True
    return packet


cdef int finish(Packet packet, object error) except -1:
    try:
        packet.end_quickly(error)
    finally:
        packet.taken = False
    return 0


cdef class Entry:
    """A kernel loaded on one device, with the limits that an ordinary launch must keep to."""

    def __init__(self, size_t handle, int ordinal, device, max_threads, bint plain, list variables):
        self.handle, self.ordinal, self.max_threads = <Handle>handle, ordinal, max_threads
        self.largest.grid, self.largest.block = device.max_grid, device.max_block
        self.plain, self.variables = plain, variables


@cython.final
cdef class Code:
    """One compiled form of a kernel. `load(context)` gives its `Entry` on that device."""

    def __init__(self, load):
        self.load, self.entries = load, {}

    cpdef Entry entry(self, ContextCore context):
        cdef Entry found = self.last
        if found is None or found.ordinal != context._ordinal:
            if context._ordinal not in self.entries:
                self.entries[context._ordinal] = self.load(context)
            found = self.last = self.entries[context._ordinal]
        return found


cdef inline bint ordinary(const Shape* shape, Entry entry) noexcept:
    """Whether the launch surely fits. No is not yet a refusal."""
    cdef int axis
    for axis in range(3):
        if not (
            0 <= shape.grid[axis] <= entry.largest.grid[axis]
            and 0 < shape.block[axis] <= entry.largest.block[axis]
        ):
            return False
    return (
        entry.plain
        and not shape.cooperative
        and shape.block[0] * shape.block[1] * shape.block[2] <= entry.max_threads
    )


cdef object geometry_of(Shape* shape):
    cluster = tuple(shape.cluster) if shape.cluster[0] else None
    grid, block = tuple(shape.grid), tuple(shape.block)
    return Geometry(grid, block, shape.shared_mem, cluster, shape.cooperative != 0)


cdef inline bint read_plain_axes(int64_t* axes, object given) except -1:
    cdef Py_ssize_t axis
    axes[1] = axes[2] = 1
    if type(given) is not tuple or not 1 <= len(<tuple>given) <= 3:
        return as_count(<PyObject*>given, axes)
    for axis in range(len(<tuple>given)):
        if not as_count(PyTuple_GET_ITEM(given, axis), &axes[axis]):
            return False
    return True


cdef object vectorcall(FastCall self, PyObject** arguments, size_t flags, PyObject* keywords):
    cdef Py_ssize_t index, count = PyVectorcall_NARGS(flags)
    cdef PyObject* name
    if count != self.positional:
        return call_in_full(self, arguments, count, keywords)
    stream = shared_mem = read = write = None
    for index in range(0 if keywords == NULL else len(<tuple>keywords)):
        name = PyTuple_GET_ITEM(<tuple>keywords, index)
        if name == <PyObject*>STREAM:
            stream = <object>arguments[count + index]
        elif name == <PyObject*>SHARED_MEM and self.takes_shared_mem:
            shared_mem = <object>arguments[count + index]
        elif name == <PyObject*>READ:
            read = <object>arguments[count + index]
        elif name == <PyObject*>WRITE:
            write = <object>arguments[count + index]
        else:
            return call_in_full(self, arguments, count, keywords)
    return self.call(arguments, stream, shared_mem, naming(read, write))


cdef object call_in_full(FastCall self, PyObject** arguments, Py_ssize_t count, PyObject* keywords):
    cdef Py_ssize_t index
    cdef tuple names = () if keywords == NULL else <tuple>keywords
    return type(self).__call__(
        self,
        *[<object>arguments[index] for index in range(count)],
        **{names[index]: <object>arguments[count + index] for index in range(len(names))},
    )


cdef class FastCall:
    """A callable whose usual calls build no tuple and no dict, once `fast_calls` is applied."""

    def __cinit__(self):
        self.vectorcall = <void*>vectorcall

    cdef object call(self, PyObject** arguments, stream, shared_mem, tuple named):
        raise NotImplementedError


def fast_calls(type cls):
    cdef FastCall sample = FastCall()
    allow_vectorcall(<PyTypeObject*>cls, <char*>&sample.vectorcall - <char*><void*>sample)
    return cls


cdef object blame(object error, str where):
    """The same error, saying which argument it is about."""
    if type(error) in (ArgumentError, BorrowError, ClosedError):
        error.args = (f"{where}: {error}",)
    return error


cdef class Launcher(FastCall):
    """What both kinds of kernel are, underneath."""

    cdef Code pack(self, Packet packet, tuple args):
        """Check the arguments, and fill the packet's values and uses."""
        raise NotImplementedError

    cdef int read_shape(self, Shape* shape, object grid, object block, object shared_mem) except -1:
        shape.cluster[:] = [0, 0, 0]
        shape.cooperative, shape.shared_mem = self._cooperative, 0
        if not (
            read_plain_axes(shape.grid, grid)
            and read_plain_axes(shape.block, block)
            and (shared_mem is None or as_count(<PyObject*>shared_mem, &shape.shared_mem))
            and shape.shared_mem >= 0
        ):
            read_any_shape(self._name, shape, grid, block, shared_mem)
        return 0

    cdef int launch(self, Shape* shape, args, stream, tuple named, Prepared prepared) except -1:
        """`named` is None, or what `read=` and `write=` were given."""
        cdef Packet packet = take_packet()
        try:
            packet.begin(stream)
            packet.shape, packet.names_memory = shape, named is not None
            if packet.name is not self._name:
                packet.name = self._name
            if type(args) is not tuple:
                args = argument_tuple(args, self._name)
            send(packet, self.pack(packet, <tuple>args), <tuple>args, named, prepared)
        except BaseException as error:
            finish(packet, error)
            raise
        return finish(packet, None)


cdef inline int send(
    Packet packet, Code code, tuple args, tuple named, Prepared prepared
) except -1:
    cdef Shape* shape = packet.shape
    if named is not None:
        add_named(packet, named)
    if prepared is not None and prepared.requires is not None:
        prepared.requires(args)
    if packet.stream is None or not packet.scope.plain:
        packet.choose_stream()
    cdef ContextCore context = packet.stream._timeline.context
    cdef Entry entry = code.last
    if entry is None or entry.ordinal != context._ordinal:
        entry = code.entry(context)
    if shape.shared_mem > entry.shared_limit or not (
        ordinary(shape, entry) if prepared is None else prepared.checked_in is context
    ):
        check_in_full(entry, context, shape, prepared)
    if len(entry.variables):
        add_variables(packet, entry)
    if shape.grid[0] and shape.grid[1] and shape.grid[2]:
        packet.function = entry.handle
        packet.submit()
    return 0


cdef int check_in_full(Entry entry, ContextCore context, Shape* shape, Prepared prepared) except -1:
    if prepared is not None:
        prepared._check(entry, context)
        prepared.checked_in = context
    elif (
        entry.checked_in is not context
        or memcmp(shape, &entry.checked, sizeof(Shape))
        or shape.shared_mem > entry.shared_limit
    ):
        entry.check(context, geometry_of(shape), None)
        entry.checked, entry.checked_in = shape[0], context
    return 0


cdef int add_variables(Packet packet, Entry entry) except -1:
    for variable, write in entry.variables:
        packet.add(<Extent?>variable, write)
    return 0


cdef int read_any_shape(str name, Shape* shape, grid, block, shared_mem) except -1:
    with about_kernel(name):
        shape.grid, shape.block = dimensions("grid", grid), dimensions("block", block)
        shape.shared_mem = 0 if shared_mem is None else shared_bytes(shared_mem)
    return 0


cpdef tuple argument_tuple(object args, str name):
    if not isinstance(args, (tuple, list)):
        raise ArgumentError(
            f"{name}: the arguments go in a tuple, such as (x,); got {type(args).__name__}"
        )
    return tuple(args)


cdef tuple naming(read, write):
    """None unless `read=` or `write=` names something."""
    return (read, write) if names_any(read) or names_any(write) else None


cdef inline bint names_any(object arrays) noexcept:
    return arrays is not None and not (type(arrays) in (tuple, list) and not arrays)


cdef int add_named(Packet packet, tuple named) except -1:
    try:
        for index, arrays in enumerate(named):
            if names_any(arrays):
                add_arrays(packet, arrays, index % 2 == 1)
    except Exception as error:
        raise blame(error, packet.name)
    return 0


cdef class Prepared(FastCall):
    """A kernel with its shape. The subclass's `_check` runs once for each context."""

    def __init__(self, Launcher launcher not None, geometry, requires, read, write):
        self.launcher, self.requires, self.named = launcher, requires, naming(read, write)
        self.shape.grid, self.shape.block = geometry.grid, geometry.block
        if geometry.cluster is not None:
            self.shape.cluster = geometry.cluster
        self.shape.shared_mem, self.shape.cooperative = geometry.shared_mem, geometry.cooperative
        self.positional = 1

    cdef object call(self, PyObject** arguments, stream, shared_mem, tuple named):
        if self.named is not None:
            named = self.named if named is None else self.named + named
        self.launcher.launch(&self.shape, <object>arguments[0], stream, named, self)

    def __call__(self, args, stream=None, *, read=(), write=()):
        cdef PyObject* given = <PyObject*>args
        self.call(&given, stream, None, naming(read, write))
