# Generated from unsent.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""Work that batches have collected, and have not given to the device yet.

It has no ticket and no records, so nothing would wait for it. Whatever could see it or overtake it
has to send it first. That is anything that the batch's own block does, but of other threads and
tasks only what meets its memory or its streams, so that they do not break up each other's groups.
"""
from typing import final
from ..memory.accesses import Accesses
from ..memory.block import Block
from ..order.deferred import Holder
from ..order.timeline import Timeline

class Unsent:
    """It is in `unsent` until the device has all of it. Any thread may send it, at any time."""

@final
class AllUnsent(Holder):
    """Unsent work holds its memory, so whoever waits for all work or for memory has it sent."""

def send_own(timeline: Timeline | None=None) -> int:
    """Send the caller's own work, and anybody's that is for the stream, if one is given."""

def send_before(accesses: Accesses, timeline: Timeline, besides: Unsent | None=None) -> int:
    """Send the work that new accesses on a stream must not overtake."""

def expose(block: Block) -> int:
    """Share a block with somebody who may use its address at once."""
