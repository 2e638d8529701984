"""Putting the stand-in's modules in the place of CuPy's, and CuPy's back.

A program may have imported CuPy before the patch began, and then holds the real module. That has
no use without a GPU, so for as long as the patch lasts it shows the stand-in's names as well.
"""

import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from ...compat.cupy_private import MODULES_WITH_RAW_CLASSES
from ...interop import libraries
from . import catalogue, memory, streams
from .lacking import LackingAttribute
from .namespaces import CORE, MEMBERS, forwarded_member

_PACKAGES = ("cupy", "cupyx", "cupy_backends")
# The stand-in defines an object in one module, and CuPy may have it in several.
_BY_HOME = {
    catalogue.home(module, name): value
    for module, members in MEMBERS.items()
    for name, value in members.items()
}


def _is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def _find(module: str, name: str) -> Any:
    """A member that is not among the module's own."""
    if catalogue.has_module(f"{module}.{name}") and name not in catalogue.names(module):
        return _module(f"{module}.{name}")
    with suppress(LackingAttribute):
        return forwarded_member(module, name)
    if not catalogue.has_name(module, name):
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    if (module, name) in _BY_HOME:
        return _BY_HOME[module, name]
    return catalogue.member(module, name, _module)


@cache
def _module(name: str) -> ModuleType:
    module = ModuleType(name, "A part of the simulator's stand-in for CuPy.")
    # With an empty path, Python finds no module that `_Importer` does not know.
    module.__spec__, module.__path__ = _Importer.spec(name), []

    def public_names() -> list[str]:
        names = {*vars(module), *catalogue.names(name), *catalogue.submodules(name)}
        return sorted(each for each in names if each[0] not in "_*")

    def find(member: str) -> Any:
        if member == "__all__":
            return public_names()
        if _is_dunder(member):
            raise AttributeError(f"module {name!r} has no attribute {member!r}")
        return vars(module).setdefault(member, _find(name, member))

    vars(module).update(MEMBERS.get(name, {}), __getattr__=find, __dir__=public_names)
    return module


def define_raw_classes(classes: dict[str, type]) -> None:
    """Give the stand-in its `RawKernel` and `RawModule`, which are the patch's own."""
    for name in (*MODULES_WITH_RAW_CLASSES, f"{CORE}.raw"):
        vars(_module(name)).update(classes)


class _Importer(Loader):
    """An import of any module that CuPy has gives the stand-in's, and never the real one."""

    @classmethod
    def spec(cls, name: str) -> ModuleSpec:
        return ModuleSpec(name, cls(), origin="simulated", is_package=True)

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return cls.spec(name) if catalogue.has_module(name) else None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _module(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


def _take_modules() -> dict[str, ModuleType]:
    names = [name for name in list(sys.modules) if name.partition(".")[0] in _PACKAGES]
    return {name: sys.modules.pop(name) for name in names}


def _show_the_stand_in(real: ModuleType) -> Callable[[], None]:
    libraries.note_cupy_classes(real.ndarray, real.cuda.MemoryPointer)
    members = vars(real)
    hidden = {name: members.pop(name) for name in list(members) if not _is_dunder(name)}
    members["__getattr__"] = lambda name: getattr(_module("cupy"), name)

    def undo() -> None:
        del members["__getattr__"]
        members.update(hidden)

    return undo


def _replace_modules() -> Callable[[], None]:
    theirs = _take_modules()
    sys.modules.update({name: _module(name) for name in MEMBERS})
    sys.meta_path.insert(0, _Importer)

    def undo() -> None:
        streams.forget_uses()
        memory.forget_settings()
        sys.meta_path.remove(_Importer)
        _take_modules()
        sys.modules.update(theirs)

    return undo


def install() -> ExitStack:
    """Make `import cupy` give the stand-in, until the result is closed."""
    undo, before = ExitStack(), sys.modules.get("cupy")
    if before is not _module("cupy"):
        if before is not None:
            undo.callback(_show_the_stand_in(before))
        undo.callback(_replace_modules())
    return undo
