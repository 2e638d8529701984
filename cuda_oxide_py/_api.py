"""The runtime, loaded whole when a program first uses a name of the package.

`A as A` is how a type checker is told that a name is passed on.
"""

import os
import sys

from ._version import __version__ as __version__
from .backends import backend as backend, when_simulating
from .driver.interface import DeviceProperties as DeviceProperties
from .errors import *  # noqa: F403
from .graphs.batch import batch as batch
from .graphs.capture import capture as capture
from .graphs.conditions import loop_while as loop_while, only_if as only_if
from .graphs.graph import Graph as Graph
from .graphs.graphed.function import Graphed as Graphed, graphed as graphed
from .graphs.node import GraphNode as GraphNode
from .interop.use_block import use as use
from .interop.use_protocol import Span as Span
from .launch.arguments import Argument as Argument, arg as arg
from .launch.config import LaunchConfig as LaunchConfig, LaunchContract as LaunchContract
from .launch.lists import ArrayList as ArrayList
from .launch.prepared import AsyncKernelLaunch as AsyncKernelLaunch, Launch as Launch
from .launch.simt.kernel import RawKernel as RawKernel
from .launch.simt.module import RawModule as RawModule
from .launch.simt.tensor_map import TensorMap as TensorMap
from .launch.tile.kernel import TileKernel as TileKernel
from .ops.future import DeviceFuture as DeviceFuture
from .ops.op import DeviceOp as DeviceOp, defer as defer, value as value, zip as zip
from .order.context import Context as Context, Device as Device, current_context as current_context
from .profiling.timing import Timing as Timing, timeit as timeit
from .profiling.trace import Trace as Trace, trace as trace
from .profiling.trace_records import (
    Access as Access,
    HostWait as HostWait,
    LibraryWork as LibraryWork,
    TracedSubmission as TracedSubmission,
    TracedWait as TracedWait,
)
from .profiling.trace_summary import TraceCost as TraceCost, TraceSummary as TraceSummary
from .profiling.tuning import Trial as Trial, Tuning as Tuning, autotune as autotune
from .storage.borrow import borrow as borrow, borrow_mut as borrow_mut
from .storage.box import DeviceBox as DeviceBox
from .storage.creation import (
    asarray as asarray,
    empty as empty,
    empty_like as empty_like,
    full as full,
    zeros as zeros,
    zeros_like as zeros_like,
)
from .storage.pickling import _unpickle as _unpickle
from .storage.pinned import HostAccess as HostAccess, PinnedHostBuffer as PinnedHostBuffer
from .storage.tensor import DeviceBuffer as DeviceBuffer, Tensor as Tensor
from .submit.events import Event as Event, synchronize as synchronize
from .submit.stream import Stream as Stream
from .support.public_names import publish as publish
from .views.report import (
    MemoryReport as MemoryReport,
    MemoryStats as MemoryStats,
    StorageEntry as StorageEntry,
    memory_report as memory_report,
    memory_stats as memory_stats,
)
from .views.storage import Storage as Storage


def _start_checks() -> None:
    from .testing.checks import follow_environment

    follow_environment()


publish(__package__, [globals().get(name) for name in sys.modules[__package__].__all__])
when_simulating(_start_checks)
if os.environ.get("CUDA_OXIDE_GPU_CHECK") == "1":
    from .testing.gpu.checker import check_for_good

    check_for_good()
