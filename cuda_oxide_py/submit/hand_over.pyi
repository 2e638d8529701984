# Generated from hand_over.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""Ordering memory as it passes to another library, and as it comes back.

The library's work leaves no records. So a submission with no work, on the library's stream, stands
for it: that waits for our earlier accesses, and our later ones wait for it.
"""
from collections.abc import Callable
from ..memory.accesses import Extent
from ..memory.block import Block, Handle

def record_library_work(block: Block, keep_alive, streams) -> bool:
    """Count all that is on these streams now as writes to a block. False if one is capturing."""

def note_import(block: Block, handle: Handle) -> None:
    """See to it that every use of a new import follows what its sharers have enqueued so far.

    In our own capture, that is in the graph.
    """

def take_from_sharers(extent: Extent) -> Callable[[], None] | None:
    """Order some bytes with their sharers' streams, once for all the work that follows.

    Gives a call that makes those streams wait for that work, or None if there was none to ask.
    """
