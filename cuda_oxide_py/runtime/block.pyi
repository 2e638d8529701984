from collections.abc import Callable
from enum import IntEnum
from typing import Any

from .context import Context
from .scope import Library
from .stream import Stream
from .timeline import Mark

class Origin(IntEnum):
    DEVICE = 0
    PINNED = 1
    ADOPTED = 2
    FOREIGN = 3

class Party:
    streams: list[Stream]
    libraries: list[Library]
    joins: int
    def see(self, stream: Stream) -> int: ...

class Block:
    origin: Origin
    context: Context
    nbytes: int
    serial: int
    ptr: int
    party: Party | None
    site: str | None
    abandoned: Callable[[Any], bool] | None
    devices: set[int] | None
    pooled: bool
    def share(self) -> int: ...
    def join(self, member: object, *libraries: Library) -> Party: ...
    def leave(self, member: object, marked_at: int = -1) -> bool: ...
    def note(self, mark: Mark, write: bool) -> None: ...
    def marks(self) -> list[Mark]: ...

def foreign_block(
    context: Context, start: int, nbytes: int, library: Library | None = None
) -> Block: ...

class Borrow:
    parent: Borrow | None
    open: bool
    handed_over: bool
    def __init__(self, description: str, parent: Borrow | None = None) -> None: ...
    def end(self) -> None: ...
    def covers(self, extent: Extent) -> bool: ...

class Extent:
    _block: Block
    _keeper: object
    _guest: object
    _autograd: object
    _borrow: Borrow | None
    _readonly: bool
    _region: dict[str, int]
    def _check_open(self) -> int: ...
    def _overlaps(self, other: Extent) -> bool: ...
