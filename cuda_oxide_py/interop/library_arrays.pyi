# Generated from library_arrays.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""CuPy arrays and PyTorch tensors as they are passed, read without an exchange protocol.

Those protocols cost more than a launch, and order the wrong streams. Uses are recorded by address,
so nothing has to be remembered of an array from a pool, and most are never seen again. But one that
keeps coming, or that is imported, captured or traced, keeps one block for as long as the library's
own object for the allocation lives: the base array in CuPy, the storage in PyTorch.
"""
from typing import final
from ..memory.block import Block
from ..order.history import Mode
from ..submit.operands import Operands
from ..views.view import View

@final
class Seen:
    """What has been learnt of the two libraries and of their arrays."""

    def __init__(self):
        ...

@final
class Allocation:

    def forget(self, _):
        ...

@final
class CachedArray:
    """What a launch needs of a CuPy array, kept so that the next one reads only its address.

    That is all that can change in place, apart from the shape, which leaves the bytes as they are.
    """

def remember_block(base: object, block: Block) -> None:
    ...

def remember_export(base: object, view: View) -> None:
    """An array that we made over a view has that view's block and rights."""

def export_owner(base: object) -> object:
    """What keeps an allocation's bytes alive, if we exported it. Otherwise None."""

def library_view(array: object, lasting: bool=True) -> View | None:
    """A view of a CuPy array or a CUDA tensor; None for anything else."""

def view_of(array: object, mode: Mode, operands: Operands) -> View | None:
    """Any device array as a view that lasts for one submission; None if it is not one."""
