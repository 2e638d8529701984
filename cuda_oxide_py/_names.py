"""The module that public names report, and the private ones in which old pickles look for them.

Pickle stores a class or a function as the name of its module. So public names report the public
module, which lets the private ones move. Commit 36f913f reported private modules, and those names
have to resolve for ever. Files left behind for them would mislead a reader, so they are put into
`sys.modules` when the package is imported.
"""

import sys
from operator import attrgetter
from types import ModuleType

from .compat.type_names import set_module

# Each module of commit 36f913f, and the names that have left it, as they are spelled below `ox`.
_MOVED = {
    "backend": "",
    "backend.interface": "DeviceProperties",
    "backend.select": "backend",
    "launch.module": "RawModule",
    "launch.simt": "RawKernel",
    "launch.tile": "TileKernel",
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
    "storage.tensor": "asarray empty full zeros",
    "storage.third_party": "Span",
    "storage.unsafe": "unsafe.untracked",
    "tools.trace": "Access Trace TracedSubmission TracedWait trace",
}


def publish(package: ModuleType) -> None:
    exported = [getattr(package, name) for name in package.__all__]
    # The package comes last, so that the errors report it and not `errors`.
    for module in [*(each for each in exported if isinstance(each, ModuleType)), package]:
        if module is not package.typing:
            for name in module.__all__:
                if callable(thing := getattr(module, name)):
                    set_module(thing, module.__name__)
    for old, names in _MOVED.items():
        path = f"{package.__name__}.{old}"
        module = sys.modules.setdefault(path, ModuleType(path))
        for dotted in names.split():
            setattr(module, dotted.rpartition(".")[2], attrgetter(dotted)(package))
