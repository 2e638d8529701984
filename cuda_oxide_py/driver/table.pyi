# Generated from table.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""The driver calls that a launch, copy or fill makes, as function pointers filled in at run time.

Linking against the driver would need one build for each CUDA version, and none would import on a
machine with no GPU. With a table, one build serves CUDA 12, CUDA 13 and the simulator. Statuses
become errors here too, which makes this the one place that knows when the device is lost.
"""
from typing import final
from collections.abc import Callable, Sequence
from typing import NoReturn
ENTRIES = ('cuLaunchKernel', 'cuLaunchKernelEx', 'cuGraphLaunch', 'cuGraphExecKernelNodeSetParams_v2', 'cuEventCreate', 'cuEventRecord', 'cuEventQuery', 'cuEventQuery', 'cuStreamWaitEvent', 'cuStreamIsCapturing', 'cuStreamGetId', 'cuCtxGetCurrent', 'cuCtxPushCurrent_v2', 'cuCtxPopCurrent_v2', 'cuThreadExchangeStreamCaptureMode', 'cuMemcpyAsync', 'cuMemsetD8Async', 'cuMemsetD16Async', 'cuMemsetD32Async', 'cuStreamGetAttribute', 'cuPointerGetAttribute', 'cuStreamGetCaptureInfo_v3', 'cuStreamUpdateCaptureDependencies_v2')

@final
class DriverState:

    def __init__(self):
        ...

def install(addresses: Sequence[int] | None, describe_status: Callable[[int], str]) -> None:
    """Fill the table with one address for each of ENTRIES; None keeps what is there."""

def fail(status: int) -> NoReturn:
    """Raise the error for a status other than success."""

def give_up(reason: str) -> object:
    """Declare the device lost. No work can be proved complete now, so nothing is freed."""

def check_alive() -> int:
    ...

def set_fault(reason: str | None) -> None:
    """Set or clear the fault with no warning: after a fork, or a reset of the simulator."""

def lost() -> bool:
    ...
