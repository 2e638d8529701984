# Generated from storage.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""Storage: the handle on a block that views share. Its death gives the block back to the pool.

The block cannot be that handle itself, because records and graphs have to refer to it for longer
than the user does.
"""
from typing import final
from collections.abc import Callable
from typing import Final, Literal, Never
import cupy
from ..memory.block import Block, Handle
from ..order.context import Context

@final
class Member:
    """A storage's name among its block's sharers, where the collector cannot see what it holds.

    The sharers' work is recorded only as the storage dies. If that were in a cycle, the collector
    would finalize a foreign owner at the same moment, with the work still in flight.
    """

    def __init__(self, owner):
        ...

@final
class Storage(Handle):
    """One allocation. Views share it, and it lasts until the last of them and its last GPU use."""
    _block: Final[Block]
    _ownership: Final[str]

    def __init__(self, *args: Never, **kwargs) -> None:
        ...

    @property
    def ptr(self) -> int:
        """The address of the first byte."""

    @property
    def nbytes(self) -> int:
        """The size in bytes."""

    @property
    def context(self) -> Context:
        """The context that it belongs to."""

    @property
    def ownership(self) -> Literal['owned', 'foreign', 'borrowed']:
        """`"owned"`; `"foreign"` if its owner is held; `"borrowed"` if nothing is."""

    @property
    def id(self) -> int:
        """The number that stands for it in traces and memory reports."""

    @property
    def memptr(self) -> cupy.cuda.MemoryPointer:
        """A `cupy.cuda.MemoryPointer` to it. CuPy's streams are ordered with it from now on."""

    @property
    def _foreign_owner(self) -> object:
        """What really keeps the bytes alive, which for our own memory is this object."""

    def _membership(self) -> object:
        ...

    def __repr__(self):
        ...

    def __del__(self):
        ...

def stop_sharing(block: Block, member, owner, owns: bool):
    ...

def adopt(context: Context, ptr: int, nbytes: int, release: Callable[[], object]) -> Storage:
    """Storage over memory that the sweeper frees with `release()` after its last access."""

def foreign_storage(block: Block, owner: object) -> Storage:
    """A handle on someone else's memory, which `owner` keeps alive unless it is None."""
