# Generated from launcher.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""The path of one launch, shared by both kinds of kernel and by prepared launches.

    read the shape -> pack the arguments -> choose the stream -> check the shape -> submit

A Python function call with keywords costs a good part of what the driver does. So the usual launch
builds no tuple or dict and runs no Python. What is unusual, and every error message, is left to
the Python modules beside this one.
"""
from typing import Final, TypeVar
_C = TypeVar('_C', bound=type)

class Launcher:
    """Something that launches a kernel when it is called. A subclass supplies `call` and `pack`."""
    _name: Final[str]

    def __init__(self):
        ...

    @property
    def __name__(self) -> str:
        ...

def fast_calls(cls: _C) -> _C:
    """Have Python call a subclass's instances through `vectorcall`, which is not inherited."""
