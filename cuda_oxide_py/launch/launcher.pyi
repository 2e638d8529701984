from typing import TypeVar

_C = TypeVar("_C", bound=type)

class Launcher:
    _name: str
    @property
    def __name__(self) -> str: ...

def fast_calls(cls: _C) -> _C: ...
