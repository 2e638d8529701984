# Generated from locks.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""The locks of the slow paths: starting a device, compiling, capturing and the like.

A forked child inherits a lock in whatever state it had, but not the thread that held it, so an
ordinary lock would hang there. These raise instead. They are compiled because Ctrl-C can land
inside an `__exit__` that is written in Python, and leave the lock held.
"""
from typing import final
from collections.abc import Callable
from typing import Generic, TypeVar
_K = TypeVar('_K')
_V = TypeVar('_V')
FORKED = 'the device cannot be used after a fork; start workers with the spawn method instead'

@final
class Lock:
    """A reentrant lock."""

    def __init__(self) -> None:
        ...

    def acquire(self) -> object:
        ...

    def release(self) -> None:
        ...

    def __enter__(self) -> None:
        ...

    def __exit__(self, *error: object) -> None:
        ...

class Once(Generic[_K, _V]):
    """Values that are each made once. Only callers that need the same key wait for each other."""

    def __init__(self) -> None:
        ...

    def get(self, key: _K, make: Callable[[], _V]) -> _V:
        """The value for `key`, from `make()` the first time. If that raises, nothing is kept."""
