"""Which modules and names CuPy has, whether or not the stand-in has them or CuPy is installed.

Libraries import parts of CuPy in a `try`, and drop their GPU tests if that fails. So an import has
to succeed exactly where it does with CuPy, and only a record of the real package can tell.

In the record, a module's path starts a line and its entries follow, with slashes for dots:

    name              a function, a class or another object
    name!             an exception class
    name=3            a constant
    name>path         another module
    name>path:other   an object whose home is another module; `other` is left out if it is `name`
    *                 any name, since the module could not be loaded to be read
"""

import ast
import re
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

from .lacking import placeholder
from .recorded_names import RECORD

_ENTRIES = dict(
    line.partition(" ")[::2]
    for line in RECORD.replace("/", ".").replace("\n ", "").splitlines()[1:]
)


def has_module(module: str) -> bool:
    return module in _ENTRIES


def submodules(module: str) -> list[str]:
    return [name.rpartition(".")[2] for name in _ENTRIES if name.rpartition(".")[0] == module]


@cache
def names(module: str) -> dict[str, str]:
    """Each name of the module, with the rest of its entry."""
    return dict(re.findall(r"([\w*]+)(\S*)", _ENTRIES.get(module, "")))


def has_name(module: str, name: str) -> bool:
    return name in names(module) or ("*" in names(module) and not name.startswith("_"))


def home(module: str, name: str) -> tuple[str, str]:
    """The module and the name that stand for all the places where CuPy has one object."""
    path, is_elsewhere, other_name = names(module).get(name, "")[1:].partition(":")
    return (path, other_name or name) if is_elsewhere else (module, name)


def member(module: str, name: str, module_named: Callable[[str], ModuleType]) -> Any:
    """What to give for a name of CuPy's that the stand-in does not define in this module."""
    entry = names(module).get(name, "")
    if entry.startswith("="):
        return ast.literal_eval(entry[1:])
    if ":" in entry:
        path, other_name = home(module, name)
        return getattr(module_named(path), other_name)
    if entry.startswith(">"):
        return module_named(entry[1:])
    if entry == "!" or name.endswith("Error"):  # An `except` clause takes only a real class.
        return type(name, (Exception,), {"__module__": module})
    return placeholder(f"{module}.{name}")
