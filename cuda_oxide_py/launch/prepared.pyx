"""A kernel with its shape, which is checked once and then launched eagerly or as an op."""

from cpython.ref cimport PyObject

from ..driver.work cimport KernelLaunch, Shape
from ..order.context cimport Context
from ..submit.operands cimport Operands
from .arguments cimport Argument, argument_tuple, named_arrays
from .launcher cimport Launcher
from .loaded cimport Code, LoadedKernel

import inspect
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ..driver.code import Geometry
from ..errors import ArgumentError, LaunchError
from ..ops.op import DeviceOp, resolved
from ..typing import Arrays, StreamLike
from ..views.elements import describe
from .config import LaunchConfig, LaunchContract
from .launcher import fast_calls

if TYPE_CHECKING:
    from .simt.kernel import RawKernel
    from .tile.kernel import TileKernel


def check_preparable(
    kernel: str, config: object, contract: object = None, parameters: int = 0
) -> None:
    if not isinstance(config, LaunchConfig):
        raise ArgumentError(f"{kernel}: got {describe(config)}, but an ox.LaunchConfig is needed")
    if not (contract is None or isinstance(contract, LaunchContract)):
        raise ArgumentError(
            f"{kernel}: got {describe(contract)}, but an ox.LaunchContract is needed"
        )
    if contract is not None and contract.requires is not None:
        signature = inspect.signature(contract.requires)
        try:
            signature.bind(*range(parameters))
        except TypeError:
            raise LaunchError(
                f"{kernel}: the contract's `requires` takes {signature}, but it is called with "
                f"all {parameters} arguments of a launch"
            ) from None


cdef object lasting(object arrays):
    """A generator would name its arrays to the first launch only."""
    return tuple(arrays) if isinstance(arrays, Iterator) else arrays


cdef class Launch(Launcher):
    """Made by `kernel.prepare`. `launch(args, stream=None, *, read=(), write=())` enqueues.

    It does not wait, and raises as a call of the kernel does. If the contract's `requires` is
    false, it raises `LaunchError`.
    """

    cdef Launcher launcher  # The kernel.
    cdef object given_config, geometry, contract
    cdef object requires  # The contract's function of the arguments, or None.
    cdef Shape shape  # The geometry, as a launch takes it.
    cdef Context checked_in  # Where the shape last passed the checks.
    cdef tuple named  # What `prepare` was given for `read=` and `write=`, or None.

    def __init__(
        self, Launcher kernel not None, config: LaunchConfig, geometry: Geometry,
        contract: LaunchContract | None, read: Arrays, write: Arrays
    ) -> None:
        self.launcher, self._name, self.positional = kernel, kernel._name, 1
        self.given_config, self.geometry, self.contract = config, geometry, contract
        self.requires = contract and contract.requires
        self.named = named_arrays(lasting(read), lasting(write))
        self.shape.grid, self.shape.block = geometry.grid, geometry.block
        if geometry.cluster is not None:
            self.shape.cluster = geometry.cluster
        self.shape.shared_mem, self.shape.cooperative = geometry.shared_mem, geometry.cooperative
        self.shape.programmatic = geometry.programmatic

    @property
    def kernel(self) -> RawKernel | TileKernel:
        """The `RawKernel` or `TileKernel`."""
        return self.launcher

    @property
    def config(self) -> LaunchConfig:
        """The shape that it was prepared with."""
        return self.given_config

    def op(
        self, args: Sequence[Any], *, read: Arrays = (), write: Arrays = ()
    ) -> AsyncKernelLaunch:
        """The launch as a lazy op, checked and ordered when that is submitted."""
        return AsyncKernelLaunch(self, args, lasting(read), lasting(write))

    def __call__(
        self, args: Sequence[Any], stream: StreamLike = None, *, read: Arrays = (),
        write: Arrays = ()
    ) -> None:
        cdef PyObject* given = <PyObject*>args
        self.call(&given, stream, None, False, named_arrays(read, write))

    def __repr__(self):
        return f"<Launch of {self._name} with {self.config}>"

    cdef object call(self, PyObject** arguments, stream, shared_mem, bint early, tuple named):
        if self.named is not None:
            named = self.named if named is None else self.named + named
        self.launch(&self.shape, <object>arguments[0], stream, named)

    cdef Code pack(self, KernelLaunch launch, Operands operands, tuple args, bint names_memory):
        return self.launcher.pack(launch, operands, args, names_memory)

    cdef int check_arguments(self, tuple args) except -1:
        if self.requires is None:
            return 0
        values = [each.array if isinstance(each, Argument) else each for each in args]
        if self.requires(*values):
            return 0
        given = [
            f"{name} is {', '.join(map(describe, value if type(value) is tuple else [value]))}"
            for name, value in inspect.signature(self.requires).bind(*values).arguments.items()
        ]
        raise LaunchError(f"{self._name}: the contract's `requires` is false: {'; '.join(given)}")

    cdef int check_shape(self, LoadedKernel kernel, Context context, const Shape* shape) except -1:
        if self.checked_in is not context or shape.shared_mem > kernel.shared_limit:
            kernel.check(context, self.geometry, self.contract)
            self.checked_in = context
        return 0


fast_calls(Launch)


class AsyncKernelLaunch(DeviceOp[tuple[Any, ...]]):
    """Made by `Launch.op`. Its value is the argument tuple; ops among the arguments run first."""

    def __init__(self, launch: Launch, args: Sequence[Any], read: Arrays, write: Arrays) -> None:
        def enqueue(values):
            launch(values, read=read, write=write)
            return values

        parent = resolved(argument_tuple(args, launch._name))
        super().__init__(parent._start)
        self._parent, self._function = parent, enqueue
