"""The path of one launch, shared by both kinds of kernel and by prepared launches.

    read the shape -> pack the arguments -> choose the stream -> check the shape -> submit

A Python function call with keywords costs a good part of what the driver does. So the usual launch
builds no tuple or dict and runs no Python. What is unusual, and every error message, is left to
the Python modules beside this one.
"""

from cpython.object cimport PyTypeObject
from cpython.tuple cimport PyTuple_GET_ITEM
from libc.stdint cimport int64_t

from ..compat.cpython cimport allow_vectorcall, frames_are_hooked, references
from ..order.context cimport default_context
from ..order.scope cimport current_scope
from ..submit.stream cimport from_handle
from ..submit.submission cimport Submission, new_submission, recycle
from .arguments cimport add_named, argument_tuple, named_arrays
from .polling cimport run_polling
from .scalars cimport as_count

from typing import TypeVar

from ..errors import ArgumentError, OxideError
from ..compat import torch_private
from ..order import observer
from .checks import about_kernel
from .config import dimensions, shared_bytes
from .reporting import reported

_C = TypeVar("_C", bound=type)


cdef extern from "Python.h":
    Py_ssize_t PyVectorcall_NARGS(size_t)

cdef enum:
    LOWEST_ADDRESS = 256

cdef list observers = observer.observers
cdef str STREAM = "stream", SHARED_MEM = "shared_mem", READ = "read", WRITE = "write"
cdef str EARLY = "programmatic_dependent_launch"


cdef class Launcher:
    """Something that launches a kernel when it is called. A subclass supplies `call` and `pack`."""

    def __cinit__(self):
        self.vectorcall = <void*>vectorcall

    @property
    def __name__(self) -> str:
        return self._name

    cdef object call(self, PyObject** arguments, stream, shared_mem, bint early, tuple named):
        """Pass the usual call on to `launch`. `early` is its `programmatic_dependent_launch`."""
        raise NotImplementedError

    cdef Code pack(self, KernelLaunch launch, Operands operands, tuple args, bint names_memory):
        """Check the arguments, give the launch their bytes and the operands their accesses."""
        raise NotImplementedError

    cdef int check_arguments(self, tuple args) except -1:
        """Any check beyond those that packing makes."""
        return 0

    cdef int check_shape(self, LoadedKernel kernel, Context context, const Shape* shape) except -1:
        return kernel.check_shape(context, shape)

    cdef int read_shape(self, Shape* shape, object grid, object block, object shared_mem) except -1:
        shape.cluster[:] = [0, 0, 0]
        shape.shared_mem = shape.cooperative = shape.programmatic = 0
        if not (
            read_usual_axes(shape.grid, grid)
            and read_usual_axes(shape.block, block)
            and (shared_mem is None or as_count(<PyObject*>shared_mem, &shape.shared_mem))
            and shape.shared_mem >= 0
        ):
            with about_kernel(self._name):
                shape.grid, shape.block = dimensions("grid", grid), dimensions("block", block)
                shape.shared_mem = 0 if shared_mem is None else shared_bytes(shared_mem)
        return 0

    cdef int launch(self, const Shape* shape, object args, object stream, tuple named) except -1:
        set_callback = torch_private.dynamo_callback_setter() if frames_are_hooked() else None
        if set_callback is None:
            return launch_now(self, shape, args, stream, named)
        # `torch.compile` would try to compile whatever Python the launch runs, even cuTile's.
        callback = set_callback(None)
        try:
            return launch_now(self, shape, args, stream, named)
        finally:
            set_callback(callback)


cdef inline int launch_now(
    Launcher self, const Shape* shape, object args, object stream, tuple named
) except -1:
    if type(stream) is int:
        stream = stream_with_handle(stream)
    cdef Submission submission = new_submission("launch", stream, self._name, None)
    if type(args) is not tuple:
        args = argument_tuple(args, self._name)
    try:
        check_and_submit(self, submission, shape, <tuple>args, named)
    except BaseException as error:
        submission.end(error)
        if isinstance(error, OxideError):
            raise reported(error, self._name)
        raise
    submission.end(None)
    recycle(submission)
    return 0


cdef object stream_with_handle(object handle):
    if not (0 <= handle <= 2 or LOWEST_ADDRESS <= handle < 1 << 64):
        raise ArgumentError(f"stream={handle} is not the handle of a stream")
    return from_handle(handle, None, default_context(current_scope()))


cdef inline int check_and_submit(
    Launcher self, Submission submission, const Shape* shape, tuple args, tuple named
) except -1:
    cdef KernelLaunch launch = self.spare
    if launch is None or references(<PyObject*>launch) > 2:  # Another thread or a sink has it.
        launch = self.spare = KernelLaunch.__new__(KernelLaunch)
    cdef Code code = self.pack(launch, submission, args, named is not None)
    if named is not None:
        add_named(submission, named)
        submission.accesses.opaque = False  # The caller has said what the arguments hide.
    self.check_arguments(args)
    if submission.stream is None:
        submission.choose_stream()
    cdef LoadedKernel kernel = code.on(submission.timeline.context)
    self.check_shape(kernel, submission.timeline.context, shape)
    if kernel.variables is not None:
        kernel.variables.add(submission.accesses)
    if shape.grid[0] and shape.grid[1] and shape.grid[2]:
        launch.function, launch.shape = kernel.handle, shape[0]
        # A kernel may count on all but the call before it being over. A policy could put it right
        # behind any other.
        if shape.programmatic and not (
            kernel.can_start_early
            and (submission.named_stream is not None or submission.scope.policy is None)
        ):
            launch.shape.programmatic = False
        launch.fits_a_node = kernel.fits_a_node and not (
            shape.cluster[0] or shape.cooperative or launch.shape.programmatic
        )
        launch.graph = launch.stopwatch = None
        if observers:
            submission.accesses.hold(self)  # This is where they look for the kernel.
        if submission.accesses.polls:
            launch.fits_a_node = False  # A batch would put it before the write that it waits for.
            return run_polling(submission, launch)
        submission.run(launch)
    return 0


cdef inline bint read_usual_axes(int64_t* axes, object given) except -1:
    """Read an integer, or a tuple of them. False leaves anything else to the full rules."""
    cdef Py_ssize_t axis
    axes[1] = axes[2] = 1
    if type(given) is not tuple or not 1 <= len(<tuple>given) <= 3:
        return as_count(<PyObject*>given, axes)
    for axis in range(len(<tuple>given)):
        if not as_count(PyTuple_GET_ITEM(given, axis), &axes[axis]):
            return False
    return True


cdef object vectorcall(Launcher self, PyObject** arguments, size_t flags, PyObject* keywords):
    """Keywords in source code are interned, so they are told apart by their addresses."""
    cdef Py_ssize_t index, count = PyVectorcall_NARGS(flags)
    cdef PyObject* name
    cdef bint early = False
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
        elif name == <PyObject*>EARLY and self.takes_early:
            early = <object>arguments[count + index]
        else:
            return call_in_full(self, arguments, count, keywords)
    named = None if read is None and write is None else named_arrays(read, write)
    try:
        return self.call(arguments, stream, shared_mem, early, named)
    except OxideError as error:
        raise reported(error, self._name)


cdef object call_in_full(Launcher self, PyObject** arguments, Py_ssize_t count, PyObject* keywords):
    cdef Py_ssize_t index
    cdef tuple names = () if keywords == NULL else <tuple>keywords
    return type(self).__call__(
        self,
        *[<object>arguments[index] for index in range(count)],
        **{names[index]: <object>arguments[count + index] for index in range(len(names))},
    )


def fast_calls(type cls: _C) -> _C:
    """Have Python call a subclass's instances through `vectorcall`, which is not inherited."""
    cdef Launcher sample = Launcher()
    allow_vectorcall(<PyTypeObject*>cls, <char*>&sample.vectorcall - <char*><void*>sample)
    return cls
