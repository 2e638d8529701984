# Generated from pool.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""Where blocks come from, and what becomes of one between its last handle and its last access.

    allocate --> live --drop--> parked --accesses complete--> spare --idle--> CuPy's pool
                  ^               |                             |
                  +---------------+  same stream only           |
                  +---------------------------------------------+

CuPy's pool reuses a block the moment that it is dropped, whatever other streams are doing with
it. Waiting in the drop would be safe but slow, and so would a reference from every launch to
every argument. So a dropped block is parked, and the timeline of its last access reports it once
that is complete.

Foreign memory has no drop that we could see. Unless its allocator is sure to keep it until our
work is complete, its owner is held from an access until its accesses are complete.
Only a pool's own objects die on a user's thread. Any other free can wait for the device, and goes
to the sweeper.
"""
from typing import final
from typing import Any
from ..order.deferred import Holder
from .block import Block

@final
class Pool(Holder):

    def __init__(self):
        ...

def after_collection(phase: str, info: dict[Any, Any]):
    """CuPy collects garbage before it gives up on an allocation, so that is when to make room.

    Any other full collection looks the same. So this waits only if memory really is short.
    """

def release_finished() -> None:
    """Release what finished work was holding. Never waits, and makes no simulated work run."""

def pending_blocks() -> list[Block]:
    """The blocks that only the runtime holds."""

def totals() -> tuple[int, int, int, int]:
    """Live, pending, peak and pinned bytes."""

def reset_peak() -> None:
    ...
