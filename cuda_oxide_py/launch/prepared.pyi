# Generated from prepared.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""A kernel with its shape, which is checked once and then launched eagerly or as an op."""
from collections.abc import Sequence
from typing import Any
from ..driver.code import Geometry
from ..ops.op import DeviceOp
from ..typing import Arrays, StreamLike
from .config import LaunchConfig, LaunchContract
from .launcher import Launcher
from .simt.kernel import RawKernel
from .tile.kernel import TileKernel

class Launch(Launcher):
    """Made by `kernel.prepare`. `launch(args, stream=None, *, read=(), write=())` enqueues.

    It does not wait, and raises as a call of the kernel does. If the contract's `requires` is
    false, it raises `LaunchError`.
    """

    def __init__(self, kernel: Launcher, config: LaunchConfig, geometry: Geometry, contract: LaunchContract | None, read: Arrays, write: Arrays) -> None:
        ...

    @property
    def kernel(self) -> RawKernel | TileKernel:
        """The `RawKernel` or `TileKernel`."""

    @property
    def config(self) -> LaunchConfig:
        """The shape that it was prepared with."""

    def op(self, args: Sequence[Any], *, read: Arrays=(), write: Arrays=()) -> AsyncKernelLaunch:
        """The launch as a lazy op, checked and ordered when that is submitted."""

    def __call__(self, args: Sequence[Any], stream: StreamLike | None=None, *, read: Arrays=(), write: Arrays=()) -> None:
        ...

    def __repr__(self):
        ...

class AsyncKernelLaunch(DeviceOp[tuple[Any, ...]]):
    """Made by `Launch.op`. Its value is the argument tuple; ops among the arguments run first."""

    def __init__(self, launch: Launch, args: Sequence[Any], read: Arrays, write: Arrays) -> None:
        ...

def check_preparable(kernel: str, config: object, contract: object | None=None, parameters: int=0) -> None:
    ...
