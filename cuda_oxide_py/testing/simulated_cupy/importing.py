"""Putting the stand-in's modules in the place of CuPy's, and CuPy's back.

A program may have imported CuPy before the patch began, and then holds the real module. That has
no use without a GPU, so for as long as the patch lasts it shows the stand-in's names as well.
"""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from ...compat.cupy_private import MODULES_WITH_RAW_CLASSES
from ...interop import libraries
from . import streams
from .lacking import LackingAttribute, LackingModule
from .namespaces import CORE, MEMBERS, forwarded_member, source_names

_PACKAGES = ("cupy", "cupyx", "cupy_backends")


def _is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def _module(name: str) -> ModuleType:
    module = ModuleType(name, "A part of the simulator's stand-in for CuPy.")
    module.__spec__, module.__path__ = ModuleSpec(name, None, origin="simulated"), []

    def find(member: str) -> Any:
        if member == "__all__":
            children = [each.removeprefix(f"{name}.") for each in _MODULES]
            names = {*vars(module), *children, *source_names(name)}
            return sorted(each for each in names if each[0] != "_" and hasattr(module, each))
        if _is_dunder(member):
            raise LackingAttribute(f"{name}.{member}")
        value = _MODULES.get(f"{name}.{member}") or forwarded_member(name, member)
        return vars(module).setdefault(member, value)

    vars(module).update(MEMBERS[name], __getattr__=find)
    return module


_MODULES = {name: _module(name) for name in MEMBERS}


def define_raw_classes(classes: dict[str, type]) -> None:
    """Give the stand-in its `RawKernel` and `RawModule`, which are the patch's own."""
    for name in (*MODULES_WITH_RAW_CLASSES, f"{CORE}.raw"):
        vars(_MODULES[name]).update(classes)


class _RefusesTheRest:
    """An import of any other part of CuPy gives its name, and never the real module."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name.partition(".")[0] in _PACKAGES:
            raise LackingModule(name)


def _take_modules() -> dict[str, ModuleType]:
    names = [name for name in list(sys.modules) if name.partition(".")[0] in _PACKAGES]
    return {name: sys.modules.pop(name) for name in names}


def _show_the_stand_in(real: ModuleType) -> Callable[[], None]:
    libraries.note_cupy_classes(real.ndarray, real.cuda.MemoryPointer)
    members = vars(real)
    hidden = {name: members.pop(name) for name in list(members) if not _is_dunder(name)}
    members["__getattr__"] = lambda name: getattr(_MODULES["cupy"], name)

    def undo() -> None:
        del members["__getattr__"]
        members.update(hidden)

    return undo


def _replace_modules() -> Callable[[], None]:
    theirs = _take_modules()
    sys.modules.update(_MODULES)
    sys.meta_path.insert(0, _RefusesTheRest)

    def undo() -> None:
        streams.forget_uses()
        sys.meta_path.remove(_RefusesTheRest)
        _take_modules()
        sys.modules.update(theirs)

    return undo


def install() -> ExitStack:
    """Make `import cupy` give the stand-in, until the result is closed."""
    undo, before = ExitStack(), sys.modules.get("cupy")
    if before is not _MODULES["cupy"]:
        if before is not None:
            undo.callback(_show_the_stand_in(before))
        undo.callback(_replace_modules())
    return undo
