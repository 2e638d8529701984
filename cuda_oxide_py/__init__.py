"""One GPU host runtime for SIMT and Tile kernels: ordered, checked, and never waiting on a drop.

The public API is `__all__` here and in `dtypes`, `errors`, `reclaim`, `scheduling`, `testing`,
`typing`, `unsafe` and `vmm`. The subpackages are private. `docs/development.md` describes them.

pytest imports this file in every run, for the plugin. So the runtime loads only when one of these
names is first used.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from .storage.old_pickles import offer_old_modules as _offer_old_modules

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
    "Graphed",
    "HostAccess",
    "HostWait",
    "Launch",
    "LaunchConfig",
    "LaunchContract",
    "LaunchError",
    "LaunchWarning",
    "LibraryWork",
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
    "graphed",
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

_MODULES = "dtypes", "errors", "reclaim", "scheduling", "testing", "typing", "unsafe", "vmm"
_LAZY = [*__all__, "__version__", "_unpickle"]

if TYPE_CHECKING:
    from . import dtypes, errors, reclaim, scheduling, testing, typing, unsafe, vmm
    from ._api import *  # noqa: F403
    from ._api import __version__ as __version__
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        if name in _MODULES:  # The runtime asks for `dtypes` while it loads.
            return _import_module(f"{__name__}.{name}")
        from . import _api

        for each in _LAZY:
            is_module = each in _MODULES
            value = _import_module(f"{__name__}.{each}") if is_module else getattr(_api, each)
            globals().setdefault(each, value)
        # Python takes its quick path to a module's attributes only if it has no `__getattr__`.
        globals().pop("__getattr__", None)
        return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY} - {"TYPE_CHECKING"})


def load_ipython_extension(shell: object) -> None:
    """What `%load_ext cuda_oxide_py` calls. It adds the `%%cuda` magic."""
    from .tools.magic import register

    register(shell)


_offer_old_modules()
