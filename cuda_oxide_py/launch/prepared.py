"""A kernel with its shape, validated once and then launched eagerly or as an op."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from ..backend.code import Geometry
from ..errors import ArgumentError, LaunchError
from ..ops.op import DeviceOp, resolved
from ..runtime.context import Context
from ..storage.elements import describe
from .config import LaunchConfig, LaunchContract
from .launcher import Argument, Launcher, Prepared, argument_tuple, fast_calls
from .loaded import LoadedKernel


def check_preparable(
    kernel: str, config: object, contract: object = None, parameters: int = 0
) -> None:
    if not isinstance(config, LaunchConfig):
        raise ArgumentError(f"{kernel}: got {describe(config)}, but an ox.LaunchConfig is needed")
    if not isinstance(contract, LaunchContract | None):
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


def _require(kernel: str, relation: Callable[..., object], args: tuple[Any, ...]) -> None:
    values = [each.array if isinstance(each, Argument) else each for each in args]
    if not relation(*values):
        names = inspect.signature(relation).bind(*values).arguments
        given = "; ".join(
            f"{name} is {', '.join(map(describe, value if type(value) is tuple else [value]))}"
            for name, value in names.items()
        )
        raise LaunchError(f"{kernel}: the contract's `requires` is false: {given}")


def _lasting(arrays: object) -> object:
    """A generator would name its arrays to the first launch only."""
    return tuple(arrays) if isinstance(arrays, Iterator) else arrays


@fast_calls
class Launch(Prepared):
    """Made by `kernel.prepare`. `launch(args, stream=None, *, read=(), write=())` enqueues."""

    def __init__(
        self,
        kernel: Launcher,
        config: LaunchConfig,
        geometry: Geometry,
        contract: LaunchContract | None,
        read: object,
        write: object,
    ) -> None:
        relation = contract and contract.requires
        requires = relation and partial(_require, kernel._name, relation)
        super().__init__(kernel, geometry, requires, _lasting(read), _lasting(write))
        self._kernel, self._config, self._geometry = kernel, config, geometry
        self._contract = contract

    @property
    def kernel(self) -> Any:
        """The `RawKernel` or `TileKernel`."""
        return self._kernel

    @property
    def config(self) -> LaunchConfig:
        """The shape that it was prepared with."""
        return self._config

    def _check(self, loaded: LoadedKernel, context: Context) -> None:
        loaded.check(context, self._geometry, self._contract)

    def op(
        self, args: Sequence[Any], *, read: object = (), write: object = ()
    ) -> "AsyncKernelLaunch":
        """The launch as a lazy op, checked and ordered when that is submitted."""
        return AsyncKernelLaunch(self, args, _lasting(read), _lasting(write))

    def __repr__(self) -> str:
        return f"<Launch of {self._kernel._name} with {self._config}>"


class AsyncKernelLaunch(DeviceOp[tuple[Any, ...]]):
    """Made by `Launch.op`. Its value is the argument tuple; ops among the arguments run first."""

    def __init__(self, launch: Launch, args: Sequence[Any], read: object, write: object) -> None:
        def enqueue(values: tuple[Any, ...]) -> tuple[Any, ...]:
            launch(values, read=read, write=write)
            return values

        parent = resolved(argument_tuple(args, launch._kernel._name))
        super().__init__(parent._start)
        self._parent, self._function = parent, enqueue
