"""The names that a function, and the code that has run under it, can look up.

Only what these lead to is state. So a clock that the caller keeps on `self` costs nothing, unless
the function's own code names it.
"""

import sys
from collections.abc import Iterable
from types import CodeType
from typing import Any

from ...compat.bytecode import global_names, matches_classes
from .kinds import is_library, words

# A piece of code, and the globals that it runs with.
Ran = tuple[CodeType, dict[str, Any]]

_READ_BY_LIBRARIES = "__wrapped__", "__cuda_array_interface__", "__array_interface__"
_ANY_ATTRIBUTE = words(
    "__dict__ __getattribute__ __reduce_ex__ __setattr__ attrgetter delattr dir getattr hasattr "
    "methodcaller setattr vars"
)
# With these, code can use more of an allocation than the array that it was given.
_BEYOND_A_VIEW = frozenset({"as_strided", "base", "storage", "untyped_storage"})
_STREAMS = frozenset({"Event", "ExternalStream", "Stream", "default_stream"})


class Reach:
    """It never changes, so that other threads can go on with it while a wider one is made."""

    def __init__(self, ran: Iterable[Ran] = ()) -> None:
        self._ran = {id(code): (code, scope) for code, scope in ran}
        self.codes = frozenset(self._ran)  # Their ids.
        # What the walk has found of each type, and one object for each element type.
        self.kinds: dict[type, int] = {}
        self.slots: dict[type, tuple[bool, list[Any]]] = {}
        self.namespaces: dict[object, list[Any]] = {}  # The user's, of a class or a module.
        self.elements: dict[object, object] = {}
        named, strings = set[str](), set[str](_READ_BY_LIBRARIES)
        variables: dict[int, tuple[dict[str, Any], set[str]]] = {}
        for code, scope in self._ran.values():
            named.update(code.co_names)
            strings.update([code.co_name, *(it for it in code.co_consts if type(it) is str)])
            variables.setdefault(id(scope), (scope, set()))[1].update(global_names(code))
        if (logging := sys.modules.get("logging")) and id(vars(logging)) in variables:
            variables[id(vars(logging))][1].discard("_lock")  # It guards only a cache of levels.
        self.attributes = frozenset(named | strings)
        self.takes_any_attribute = bool(named & _ANY_ATTRIBUTE) or any(
            matches_classes(code) for code, _ in self._ran.values()
        )
        self.scopes = [(scope, tuple(sorted(names))) for scope, names in variables.values()]
        # An `import` inside a function binds no global.
        imported = sorted(name for name in named if name in sys.modules and not is_library(name))
        self.modules = [sys.modules[name] for name in imported if not _is_standard(name)]
        self.needs_addresses = bool(named & _BEYOND_A_VIEW)
        self.stream_name = min(named & _STREAMS, default=None)

    def widened(self, ran: Iterable[Ran]) -> "Reach":
        """The reach with this code too. It is the same object if none of that is new."""
        new = [each for each in ran if id(each[0]) not in self.codes]
        return Reach([*self._ran.values(), *new]) if new else self


def _is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names
