"""The errors for whatever the stand-in lacks, and the objects that wait to raise them.

Libraries take an `ImportError` or an `AttributeError` from a module to mean that there is no CuPy,
and skip their GPU tests. So a name that is lacking can be imported, and is refused when it is used.
"""

from collections.abc import Callable
from typing import NoReturn


class Lacking(NotImplementedError):
    def __init__(self, name: str) -> None:
        super().__init__(f"the simulator's stand-in for CuPy has no {name}")


class LackingAttribute(Lacking, AttributeError):
    """An object's attribute is lacking. `hasattr` has to go on working for those."""


class Partial:
    """A class that has only some of the attributes of CuPy's."""

    __slots__ = ()

    def __getattr__(self, name: str) -> NoReturn:
        raise LackingAttribute(f"{type(self).__name__}.{name}")


class _Placeholder(type):
    """Placeholders are classes, so that they can be base classes and types in annotations."""

    _lacking: str

    def _refuse(cls, *args: object, **keywords: object) -> NoReturn:
        raise Lacking(cls._lacking)

    __call__ = __getitem__ = __index__ = __float__ = _refuse

    def __getattr__(cls, name: str) -> NoReturn:
        raise LackingAttribute(cls._lacking)


def placeholder(name: str, reason: str = "") -> type:
    module, _, last = name.rpartition(".")
    return _Placeholder(last, (), {"__module__": module, "_lacking": name + reason})


def makes_placeholder(name: str) -> Callable[..., type]:
    """For a maker of kernels, which libraries call on import. Only its product is refused."""
    return lambda *args, **keywords: placeholder(name)
