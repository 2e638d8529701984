"""Has public classes and functions report their public module, so that private ones can move.

Pickles, reprs and tracebacks show the text of `__module__`, which should be the public module.
But `inspect` and `typing.get_type_hints` look for a class's source in `sys.modules[__module__]`,
which has to be the module that defines it. So a class gets a string that serves both. A function
needs none, since its code knows its file.

Arrays are left alone. Other libraries read an array's `__module__` to tell whose it is, and
compiled ones, such as cuda.core, refuse a subclass of `str`.
"""

from collections.abc import Iterable
from typing import Any

_IMMUTABLE = 1 << 8  # `Py_TPFLAGS_IMMUTABLETYPE`, which an extension type has.


class _PublicName(str):
    """The public module's name. As a key of `sys.modules`, it finds the defining module."""

    defining: str

    def __hash__(self) -> int:
        return hash(self.defining)

    def __eq__(self, other: object) -> bool:
        return other in (str(self), self.defining)

    __ne__ = object.__ne__

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def publish(module: str, things: Iterable[Any]) -> None:
    """Have the functions and classes among `things` report `module`. Extension types cannot."""
    for thing in filter(callable, things):
        if not isinstance(thing, type):
            thing.__module__ = module
        elif not (thing.__flags__ & _IMMUTABLE or hasattr(thing, "__dlpack__")):
            name, line = _PublicName(module), vars(thing).get("__firstlineno__")
            name.defining = thing.__module__
            thing.__module__ = name
            if line is not None:  # Python 3.13 finds the source by it, and has just deleted it.
                thing.__firstlineno__ = line  # type: ignore[attr-defined]
