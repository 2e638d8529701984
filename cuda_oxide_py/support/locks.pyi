from collections.abc import Callable
from typing import Generic, TypeVar, final

_K = TypeVar("_K")
_V = TypeVar("_V")

FORKED: str

@final
class Lock:
    def acquire(self) -> None: ...
    def release(self) -> None: ...
    def __enter__(self) -> None: ...
    def __exit__(self, *error: object) -> None: ...

@final
class Once(Generic[_K, _V]):
    def get(self, key: _K, make: Callable[[], _V]) -> _V: ...
