"""Opens what commit 36f913f pickled under the names of modules that are now gone.

Pickle imports the module that a value names, perhaps as its first contact with this package. So
these names go into `sys.modules` with the package. Real files would not do: importing a
`backend/` folder would replace the function `ox.backend`.

A name that stored values find in a module that still exists has to stay importable from it.
"""

import sys
from collections.abc import Callable
from operator import attrgetter
from types import ModuleType

_PACKAGE = "cuda_oxide_py"
# Each old module, and what stored values can name in it, as that is spelled below `ox`.
_MOVED = {
    "backend": "",
    "backend.interface": "DeviceProperties",
    "backend.select": "backend",
    "launch.module": "RawModule",
    "ops.graph": "Graph GraphNode",
    "ops.scheduling": "scheduling.Dataflow scheduling.Policy scheduling.RoundRobin "
    "scheduling.SingleStream",
    "runtime": "",
    "runtime.context": "Context Device current_context",
    "runtime.reclaim": "reclaim.drain reclaim.sweep",
    "runtime.report": "MemoryReport MemoryStats StorageEntry memory_report memory_stats",
    "runtime.storage": "Storage",
    "runtime.stream": "Event Stream synchronize testing.hold",
    "storage.brackets": "capture use",
    "storage.buffer": "DeviceBox DeviceBuffer",
    "storage.third_party": "Span",
    "tools.trace": "Access Trace TracedSubmission TracedWait trace",
}
# These modules still exist, and hand on the names that have left them.
_LEFT = {
    "launch.simt": "RawKernel",
    "launch.tile": "TileKernel",
    "storage.tensor": "asarray empty full zeros",
    "storage.unsafe": "unsafe.untracked",
}


def moved_from(module: str) -> Callable[[str], object]:
    """The `__getattr__` that finds the names which have left a module."""

    def find(name: str) -> object:
        for path in (_MOVED | _LEFT)[module.removeprefix(f"{_PACKAGE}.")].split():
            if path.rpartition(".")[2] == name:
                return attrgetter(path)(sys.modules[_PACKAGE])
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return find


def offer_old_modules() -> None:
    for old in _MOVED:
        module = ModuleType(f"{_PACKAGE}.{old}")
        vars(module)["__getattr__"] = moved_from(module.__name__)
        sys.modules[module.__name__] = module
