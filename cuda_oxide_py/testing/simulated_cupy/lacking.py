"""The error for whatever the stand-in lacks.

It is a `NotImplementedError`. But `hasattr` and a guarded `import` must go on working, so it is
also the error that each of those expects.
"""

from typing import NoReturn


def _message(name: str) -> str:
    return f"the simulator's stand-in for CuPy has no {name}"


class LackingAttribute(NotImplementedError, AttributeError):
    def __init__(self, name: str) -> None:
        super().__init__(_message(name))


class LackingModule(NotImplementedError, ImportError):
    def __init__(self, name: str) -> None:
        super().__init__(_message(name))


class Partial:
    """A class that has only some of the attributes of CuPy's."""

    __slots__ = ()

    def __getattr__(self, name: str) -> NoReturn:
        raise LackingAttribute(f"{type(self).__name__}.{name}")
