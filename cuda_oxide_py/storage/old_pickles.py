"""Opens the values that commit 36f913f pickled under the names of modules that are now gone.

Pickle imports the module that a value names, perhaps as its first contact with this package. So
these names go into `sys.modules` with the package. Real files would not do: importing a
`backend/` folder would replace the function `ox.backend`.

Stored values also name `launch.config`, `storage.pinned`, `storage.unsafe`, `ops.op` and
`ops.task`. A class that leaves one of those has to stay importable from it.
"""

import sys
from functools import partial
from types import ModuleType

_PACKAGE = "cuda_oxide_py"
# The classes of values in each old module. All are in the package itself, by the same name.
_CLASSES = {
    "backend": (),
    "backend.interface": ("DeviceProperties",),
    "ops.graph": ("GraphNode",),
    "runtime": (),
    "runtime.context": ("Device",),
    "runtime.report": ("MemoryReport", "MemoryStats", "StorageEntry"),
    "runtime.stream": ("Event",),
    "storage.third_party": ("Span",),
    "tools.trace": ("Access", "Trace"),
}


class _OldTrace:
    """A stored trace has no `host_waits`, so it opens as a new one that is then filled in."""

    def __new__(cls) -> "_OldTrace":
        return sys.modules[_PACKAGE].Trace()  # type: ignore[no-any-return]


def _find(module: str, name: str) -> object:
    if name not in _CLASSES[module]:
        raise AttributeError(f"{_PACKAGE}.{module} is gone; take {name} from {_PACKAGE}")
    return _OldTrace if name == "Trace" else getattr(sys.modules[_PACKAGE], name)


def offer_old_modules() -> None:
    for old in _CLASSES:
        module = ModuleType(f"{_PACKAGE}.{old}")
        vars(module)["__getattr__"] = partial(_find, old)
        sys.modules[module.__name__] = module
