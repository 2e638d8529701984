from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from ..backend.code import Geometry
from ..backend.interface import DeviceProperties
from ..runtime.context import Context
from ..runtime.stream import StreamLike
from ..storage.view import View
from .loaded import LoadedKernel

_C = TypeVar("_C", bound=type)

class Argument:
    array: object
    mode: str | None
    strided: bool
    cast: bool
    def __init__(self, array: object, mode: str | None, strided: bool, cast: bool) -> None: ...

class Entry:
    shared_limit: int
    checked_in: Context | None
    def __init__(
        self,
        handle: int,
        ordinal: int,
        device: DeviceProperties,
        max_threads: int,
        plain: bool,
        variables: list[tuple[View, bool]],
    ) -> None: ...

class Code:
    def __init__(self, load: Callable[[Context], LoadedKernel]) -> None: ...
    def entry(self, context: Context) -> LoadedKernel: ...

class Launcher:
    _name: str
    _cooperative: bool

class Prepared:
    def __init__(
        self, launcher: Launcher, geometry: Geometry, requires: object, read: object, write: object
    ) -> None: ...
    def __call__(
        self,
        args: Sequence[Any],
        stream: StreamLike = None,
        *,
        read: object = (),
        write: object = (),
    ) -> None: ...

def fast_calls(cls: _C) -> _C: ...
def argument_tuple(args: Sequence[Any], name: str) -> tuple[Any, ...]: ...
