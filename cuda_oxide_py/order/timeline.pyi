from collections.abc import Callable
from typing import final

from ..submit.stream import Stream
from .context import Context
from .history import Mode

@final
class Timeline:
    issued: int
    completed: int
    serial: int
    context: Context
    exposed: bool
    stream_ref: Callable[[], Stream | None]
    def __init__(self, context: Context, handle: int = 0, stream_ref: object = None) -> None: ...
    @property
    def raw(self) -> int: ...
    def poll(self, advance: bool) -> int: ...
    def is_capturing(self) -> bool: ...
    def abandon(self) -> None: ...

@final
class Fence:
    timeline: Timeline
    ticket: int
    def __init__(self, timeline: Timeline, ticket: int) -> None: ...
    def done(self) -> bool: ...
    def done_by_itself(self) -> bool: ...
    def wait(self, timeout: float = ...) -> bool: ...

@final
class Wait:
    timeline: Timeline
    ticket: int
    cause: int
    earlier_mode: Mode

def busy_fences() -> list[Fence]: ...
