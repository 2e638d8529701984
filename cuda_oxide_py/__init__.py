"""One GPU host runtime for SIMT and Tile kernels: ordered, checked, and never waiting on a drop.

The public API is `__all__` here and in `dtypes`, `errors`, `reclaim`, `scheduling`, `testing`,
`typing`, `unsafe` and `vmm`. The subpackages are private. `docs/architecture.md` describes them.
"""

import sys as _sys
from typing import Any as _Any

from . import dtypes, errors, reclaim, scheduling, testing, typing, unsafe, vmm
from ._names import publish as _publish
from ._version import __version__ as __version__
from .backends import backend
from .driver.interface import DeviceProperties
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
    LaunchWarning,
    OutOfMemoryError,
    OxideError,
    PerformanceWarning,
)
from .graphs.batch import batch
from .graphs.capture import capture
from .graphs.conditions import loop_while, only_if
from .graphs.graph import Graph
from .graphs.node import GraphNode
from .interop.use_block import use
from .interop.use_protocol import Span
from .launch.arguments import Argument, arg
from .launch.config import LaunchConfig, LaunchContract
from .launch.lists import ArrayList
from .launch.prepared import AsyncKernelLaunch, Launch
from .launch.simt.kernel import RawKernel
from .launch.simt.module import RawModule
from .launch.simt.tensor_map import TensorMap
from .launch.tile.kernel import TileKernel
from .ops.future import DeviceFuture
from .ops.op import DeviceOp, defer, value, zip
from .order.context import Context, Device, current_context
from .profiling.timing import Timing, timeit
from .profiling.trace import Trace, trace
from .profiling.trace_records import Access, HostWait, TracedSubmission, TracedWait
from .profiling.trace_summary import TraceCost, TraceSummary
from .profiling.tuning import Trial, Tuning, autotune
from .storage.borrow import borrow, borrow_mut
from .storage.box import DeviceBox
from .storage.creation import asarray, empty, empty_like, full, zeros, zeros_like
from .storage.pickling import _unpickle  # noqa: F401
from .storage.pinned import HostAccess, PinnedHostBuffer
from .storage.tensor import DeviceBuffer, Tensor
from .submit.events import Event, synchronize
from .submit.stream import Stream
from .views.report import MemoryReport, MemoryStats, StorageEntry, memory_report, memory_stats
from .views.storage import Storage

__all__ = [
    "Access",
    "Argument",
    "ArgumentError",
    "ArrayList",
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
    "HostAccess",
    "HostWait",
    "Launch",
    "LaunchConfig",
    "LaunchContract",
    "LaunchError",
    "LaunchWarning",
    "MemoryReport",
    "MemoryStats",
    "OutOfMemoryError",
    "OxideError",
    "PerformanceWarning",
    "PinnedHostBuffer",
    "RawKernel",
    "RawModule",
    "Span",
    "Storage",
    "StorageEntry",
    "Stream",
    "Tensor",
    "TensorMap",
    "TileKernel",
    "Timing",
    "Trace",
    "TraceCost",
    "TraceSummary",
    "TracedSubmission",
    "TracedWait",
    "Trial",
    "Tuning",
    "arg",
    "asarray",
    "autotune",
    "backend",
    "batch",
    "borrow",
    "borrow_mut",
    "capture",
    "current_context",
    "defer",
    "dtypes",
    "empty",
    "empty_like",
    "errors",
    "full",
    "loop_while",
    "memory_report",
    "memory_stats",
    "only_if",
    "reclaim",
    "scheduling",
    "synchronize",
    "testing",
    "timeit",
    "trace",
    "typing",
    "unsafe",
    "use",
    "value",
    "vmm",
    "zeros",
    "zeros_like",
    "zip",
]

_publish(_sys.modules[__name__])


def load_ipython_extension(shell: _Any) -> None:
    """What `%load_ext cuda_oxide_py` calls. It adds the `%%cuda` magic."""
    from .tools.magic import register

    register(shell)
