# Generated from block.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""One allocation as the runtime sees it: its bytes, its history, and who else can touch it.

Users hold views and storage, which can die at any moment. The block outlives them, because its
records are what says when the memory is really free.

Another library's work leaves no records. Its own arrays are ready on its current stream, as they
are for its own operations. What it was lent is ordered with each stream that it was seen on.
"""
from typing import final
from enum import IntEnum
from typing import Any, Final
from ..order.context import Context
from ..order.history import Mode
from ..order.timeline import Fence

class Origin(IntEnum):
    DEVICE = ...
    PINNED = ...
    ADOPTED = ...
    FOREIGN = ...

@final
class Sharers:
    """The libraries that can touch a block without telling us, and their streams."""
    libraries: Final[list[Any]]
    streams: Final[list[Any]]
    members: Final[set[Any]]
    joins: Final[int]

    def __init__(self):
        ...

@final
class Block:
    sharers: Final[Sharers | None]
    context: Final[Context]
    devices: Any
    origin: Final[Origin]
    immutable: bool
    address_is_out: bool
    library: Final[Any]
    nbytes: Final[int]
    serial: Final[int]
    name: str | None
    site: Any
    owner: Final[Any]
    pooled: bool
    free_waits: bool
    resizer: Final[Any]
    is_abandoned: Any

    @property
    def ptr(self) -> int:
        ...

    @property
    def is_shared(self) -> bool:
        """Whether its address may be known outside the runtime."""

    def share(self) -> int:
        """Move to the shared history, because other names for the address may now appear."""

    def see(self, stream: Any, library: Any | None=None) -> int:
        """Note that a sharer may have work for the block on this stream."""

    def check_not_resized(self) -> int:
        """PyTorch's `resize_` frees a storage's bytes, however many hold the storage itself."""

    def join(self, member: object, *libraries: Any) -> None:
        """Add a sharer, under any hashable name. Joining again only adds libraries."""

    def add_libraries(self, *libraries: Any) -> None:
        """Have more libraries count as sharers, for as long as it has any members."""

    def leave(self, member: object, recorded_at: int=-1) -> bool:
        """Remove a sharer, and say whether that was possible. It is safe to repeat.

        The last can leave only once the work on all the sharers' streams has been recorded. Pass
        the number of `joins` at that time, since a later one may have brought more work.
        """

    def note(self, fence: Fence, mode: Mode) -> None:
        """Count a submission that has been made already as an access to all of it."""

    def fences(self) -> list[Fence]:
        """For each stream that has not finished with it, the latest access."""

class Handle:
    """What users' views hold of a block. Each import has one of its own."""
    imported_at: Fence | None

def foreign_block(context: Context, start: int, nbytes: int, library: Any | None=None) -> Block:
    """Someone else's memory. Its library, if given, is a sharer for good."""
