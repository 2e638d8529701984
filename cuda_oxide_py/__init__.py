"""One GPU host runtime for SIMT and Tile kernels: ordered, checked, and never waiting on a drop.

The public API is `__all__` here and in `dtypes`, `errors`, `reclaim`, `scheduling`, `testing`,
`unsafe` and `vmm`. The subpackages are private, and each imports only those before it:

    compiler < backend < runtime < ops < storage < launch < tools
"""

from typing import Any as _Any

from . import dtypes, errors, reclaim, scheduling, testing, unsafe, vmm
from .backend.interface import DeviceProperties
from .backend.select import backend
from .errors import (
    ArgumentError,
    BorrowError,
    CaptureError,
    CastError,
    ClosedError,
    CompileError,
    ContextMismatchError,
    DeadlockError,
    DeviceError,
    LaunchError,
    OutOfMemoryError,
    OxideError,
)
from .launch.arguments import arg
from .launch.config import LaunchConfig, LaunchContract
from .launch.module import RawModule
from .launch.prepared import AsyncKernelLaunch, Launch
from .launch.simt import RawKernel
from .launch.tile import TileKernel
from .ops.future import DeviceFuture
from .ops.graph import Graph, GraphNode
from .ops.op import DeviceOp, defer, value, zip
from .runtime.context import Context, Device, current_context
from .runtime.report import MemoryReport, MemoryStats, memory_report, memory_stats
from .runtime.storage import Storage
from .runtime.stream import Event, Stream, synchronize
from .storage.borrow import borrow, borrow_mut
from .storage.brackets import capture, use
from .storage.buffer import DeviceBox, DeviceBuffer
from .storage.pickling import _unpickle  # noqa: F401
from .storage.pinned import PinnedHostBuffer
from .storage.tensor import Tensor, asarray, empty, full, zeros
from .storage.third_party import Span
from .tools import graph_picture as _graph_picture
from .tools.trace import Trace, trace

__version__ = "0.1.0"

__all__ = [
    "ArgumentError",
    "AsyncKernelLaunch",
    "BorrowError",
    "CaptureError",
    "CastError",
    "ClosedError",
    "CompileError",
    "Context",
    "ContextMismatchError",
    "DeadlockError",
    "Device",
    "DeviceBox",
    "DeviceBuffer",
    "DeviceError",
    "DeviceFuture",
    "DeviceOp",
    "DeviceProperties",
    "Event",
    "Graph",
    "GraphNode",
    "Launch",
    "LaunchConfig",
    "LaunchContract",
    "LaunchError",
    "MemoryReport",
    "MemoryStats",
    "OutOfMemoryError",
    "OxideError",
    "PinnedHostBuffer",
    "RawKernel",
    "RawModule",
    "Span",
    "Storage",
    "Stream",
    "Tensor",
    "TileKernel",
    "Trace",
    "arg",
    "asarray",
    "backend",
    "borrow",
    "borrow_mut",
    "capture",
    "current_context",
    "defer",
    "dtypes",
    "empty",
    "errors",
    "full",
    "memory_report",
    "memory_stats",
    "reclaim",
    "scheduling",
    "synchronize",
    "testing",
    "trace",
    "unsafe",
    "use",
    "value",
    "vmm",
    "zeros",
    "zip",
]

Graph._draw = _graph_picture.draw


def load_ipython_extension(shell: _Any) -> None:
    """What `%load_ext cuda_oxide_py` calls. It adds the `%%cuda` magic."""
    from .tools.magic import register

    register(shell)
