"""The path of one launch, shared by both kinds of kernel.

    read the shape -> pack the arguments -> choose the stream -> check the limits -> submit

A kind of kernel supplies the packing. The usual case allocates nothing and runs no Python; what
is unusual, and every error message, is left to the plain modules beside this one.
"""

cimport cython
from cpython.object cimport PyTypeObject
from libc.string cimport memset

from ..backend cimport table
from ..backend.table cimport LaunchAttribute, LaunchConfig, driver
from ..runtime.block cimport Extent

from ..backend.code import Geometry
from ..errors import ArgumentError, BorrowError, ClosedError, LaunchError
from ..storage.foreign import add_arrays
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
    long long PyLong_AsLongLongAndOverflow(object, int*)

cdef list spare_packets = []
cdef str STREAM = "stream"


@cython.final
cdef class Argument:
    """An array with some of its checks overridden. Made by `ox.arg`."""

    def __init__(self, array, str mode, bint strided, bint cast):
        self.array, self.mode, self.strided, self.cast = array, mode, strided, cast


@cython.final
cdef class Packet(Submission):
    """A submission that launches a kernel, with room for its parameters."""

    def __cinit__(self):
        self.kind, self.may_untrack = "launch", True

    cdef Status enqueue(self, Handle stream) noexcept nogil:
        cdef Shape* shape = &self.shape
        if not shape.cluster[0] and not shape.cooperative:
            return driver.launch(
                self.function, shape.grid[0], shape.grid[1], shape.grid[2],
                shape.block[0], shape.block[1], shape.block[2],
                shape.shared_mem, stream, self.values, NULL,
            )
        cdef LaunchAttribute attributes[2]
        cdef LaunchConfig config
        cdef int axis
        memset(attributes, 0, sizeof(attributes))
        attributes[0].id, attributes[1].id = table.ATTRIBUTE_CLUSTER, table.ATTRIBUTE_COOPERATIVE
        attributes[1].value[0] = 1
        for axis in range(3):
            config.grid[axis], config.block[axis] = shape.grid[axis], shape.block[axis]
            attributes[0].value[axis] = shape.cluster[axis]
        config.shared_mem, config.stream = shape.shared_mem, stream
        config.attributes = &attributes[0 if shape.cluster[0] else 1]
        config.attribute_count = (shape.cluster[0] != 0) + shape.cooperative
        return driver.launch_ex(&config, self.function, self.values, NULL)


cdef Packet take_packet():
    return <Packet>spare_packets.pop() if spare_packets else Packet.__new__(Packet)


cdef int finish(Packet packet, object error) except -1:
    packet.end(error)
    spare_packets.append(packet)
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
    return Geometry(tuple(shape.grid), tuple(shape.block), shape.shared_mem, cluster, shape.cooperative)


cdef inline bint read_plain_axes(int64_t* axes, object given) noexcept:
    cdef Py_ssize_t axis
    cdef int overflow = 0
    if type(given) is not tuple or not 1 <= len(<tuple>given) <= 3:
        return False
    axes[1] = axes[2] = 1
    for axis in range(len(<tuple>given)):
        if type((<tuple>given)[axis]) is not int:
            return False
        axes[axis] = PyLong_AsLongLongAndOverflow((<tuple>given)[axis], &overflow)
        if overflow:
            return False
    return True


cdef object vectorcall(FastCall self, PyObject** arguments, size_t flags, PyObject* keywords):
    cdef Py_ssize_t index, count = PyVectorcall_NARGS(flags)
    cdef tuple names = () if keywords == NULL else <tuple>keywords
    if count == self.positional:
        if not names:
            return self.call(arguments, None)
        if len(names) == 1 and names[0] is STREAM:
            return self.call(arguments, <object>arguments[count])
    return type(self).__call__(
        self,
        *[<object>arguments[index] for index in range(count)],
        **{names[index]: <object>arguments[count + index] for index in range(len(names))},
    )


cdef class FastCall:
    """A callable whose usual calls build no tuple and no dict, once `fast_calls` is applied."""

    def __cinit__(self):
        self.vectorcall = <void*>vectorcall

    cdef object call(self, PyObject** arguments, object stream):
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
        try:
            if not read_plain_axes(shape.grid, grid):
                shape.grid = dimensions("grid", grid)
            if not read_plain_axes(shape.block, block):
                shape.block = dimensions("block", block)
            shape.shared_mem = 0 if shared_mem is None else shared_bytes(shared_mem)
        except LaunchError as error:
            raise LaunchError(f"{self._name}: {error}") from None
        shape.cluster[0], shape.cooperative = 0, self._cooperative
        return 0

    cdef int launch(self, Shape* shape, args, stream, read, write, Prepared prepared) except -1:
        cdef ContextCore context
        cdef Entry entry
        cdef Code code
        if type(args) is not tuple:
            args = argument_tuple(args, self._name)
        cdef Packet packet = take_packet()
        try:
            packet.begin(stream)
            packet.name, packet.shape = self._name, shape[0]
            packet.names_memory = names_any(read) or names_any(write) or (
                prepared is not None and (names_any(prepared.read) or names_any(prepared.write))
            )
            code = self.pack(packet, <tuple>args)
            if packet.names_memory:
                add_named(packet, read, write)
                if prepared is not None:
                    add_named(packet, prepared.read, prepared.write)
            if prepared is not None and prepared.requires is not None:
                prepared.requires(args)
            context = packet.choose_stream()._timeline.context
            entry = code.entry(context)
            if prepared is None:
                if not ordinary(shape, entry) or shape.shared_mem > entry.shared_limit:
                    entry.check(context, geometry_of(shape), None)
            elif prepared.checked_in is not context or shape.shared_mem > entry.shared_limit:
                prepared._check(entry, context)
                prepared.checked_in = context
            if entry.variables:
                for variable in entry.variables:
                    packet.add(<Extent>variable[0], variable[1])
            if shape.grid[0] and shape.grid[1] and shape.grid[2]:
                packet.function = entry.handle
                packet.submit()
        except BaseException as error:
            finish(packet, error)
            raise
        return finish(packet, None)


cpdef tuple argument_tuple(object args, str name):
    if not isinstance(args, (tuple, list)):
        raise ArgumentError(
            f"{name}: the arguments go in a tuple, such as (x,); got {type(args).__name__}"
        )
    return tuple(args)


cdef inline bint names_any(object arrays) noexcept:
    return arrays is not None and not (type(arrays) is tuple and not <tuple>arrays)


cdef int add_named(Packet packet, object read, object write) except -1:
    try:
        add_arrays(packet, () if read is None else read, False)
        add_arrays(packet, () if write is None else write, True)
    except Exception as error:
        raise blame(error, packet.name)
    return 0


cdef class Prepared(FastCall):
    """A kernel with its shape. The subclass's `_check` runs once for each context."""

    def __init__(self, Launcher launcher not None, geometry, requires, read, write):
        self.launcher, self.requires, self.read, self.write = launcher, requires, read, write
        self.shape.grid, self.shape.block = geometry.grid, geometry.block
        if geometry.cluster is not None:
            self.shape.cluster = geometry.cluster
        self.shape.shared_mem, self.shape.cooperative = geometry.shared_mem, geometry.cooperative
        self.positional = 1

    cdef object call(self, PyObject** arguments, object stream):
        self.launcher.launch(&self.shape, <object>arguments[0], stream, None, None, self)

    def __call__(self, args, stream=None, *, read=(), write=()):
        self.launcher.launch(&self.shape, args, stream, read, write, self)
