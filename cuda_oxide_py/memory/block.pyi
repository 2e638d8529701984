from collections.abc import Callable
from enum import IntEnum
from typing import Any, final

from ..order.context import Context
from ..order.history import Mode
from ..order.timeline import Fence
from ..submit.placement import Library
from ..submit.stream import Stream

class Origin(IntEnum):
    DEVICE = 0
    PINNED = 1
    ADOPTED = 2
    FOREIGN = 3

@final
class Sharers:
    streams: list[Stream]
    libraries: list[Library]
    members: set[object]
    joins: int

@final
class Block:
    origin: Origin
    context: Context
    nbytes: int
    serial: int
    sharers: Sharers | None
    site: str | None
    is_abandoned: Callable[[Any], bool] | None
    devices: set[int] | None
    pooled: bool
    immutable: bool
    resizer: object
    library: Library | None
    name: str | None
    @property
    def ptr(self) -> int: ...
    @property
    def is_shared(self) -> bool: ...
    def expose(self) -> int: ...
    def share(self) -> int: ...
    def check_not_resized(self) -> int: ...
    def join(self, member: object, *libraries: Library) -> None: ...
    def add_libraries(self, *libraries: Library) -> None: ...
    def see(self, stream: Stream) -> int: ...
    def leave(self, member: object, recorded_at: int = -1) -> bool: ...
    def note(self, fence: Fence, mode: Mode) -> None: ...
    def fences(self) -> list[Fence]: ...

def foreign_block(
    context: Context, start: int, nbytes: int, library: Library | None = None
) -> Block: ...
