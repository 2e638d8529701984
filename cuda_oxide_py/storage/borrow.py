"""`ox.borrow` and `ox.borrow_mut`: a view under a claim, for the length of a block.

Every access to shared memory is ordered with its sharers' streams, which serialises them all. A
borrow does that once at its entry and once at its exit instead, so the work inside can overlap.
"""

import contextlib
from collections.abc import Iterator
from typing import Any, TypeVar, overload

from ..interop import imports
from ..memory.accesses import Accesses
from ..memory.block import Block
from ..memory.borrows import Borrow
from ..order.history import Mode
from ..order.scope import Sink, is_recording
from ..submit.stream import Stream, reachable
from ..submit.submission import HAND_BACK, HAND_OVER
from ..support.callsite import call_site
from ..support.with_block import with_block
from ..typing import ArrayLike
from ..views.sharing import record_access
from .array import Array
from .tensor import Tensor, public

A = TypeVar("A", bound=Array)


def _sharer_stream(block: Block) -> Stream | None:
    """A stream of the block's sharers, on which a hand-over costs no wait. None if it has none."""
    sharers = block.sharers
    if sharers is None:
        return None
    streams = [library.current(block.context) for library in sharers.libraries] + sharers.streams
    return next((s for s in map(reachable, streams) if not s._timeline.is_capturing()), None)


@with_block
def borrowed(array: object, mode: Mode, what: str, batch: Sink | None = None) -> Iterator[Any]:
    view = imports.import_array(array, None)
    if view is None:
        raise imports.not_on_device(array)
    view = view if isinstance(view, Array) else public(view)
    parent, block, keep_alive = view._borrow, view._block, view._keep_alive
    opened = Borrow(f"the {what} opened at {call_site()}", parent, batch)
    lent = view._borrowed(opened, mode == Mode.READ)
    handed_on = None
    try:
        accesses = Accesses()
        accesses.add(view, mode)
        accesses.claim(opened)
        if parent is not None and parent.handed_over:
            opened.handed_over = True
        elif not is_recording() and (stream := _sharer_stream(block)):
            record_access(HAND_OVER, block, keep_alive, stream, view._region)
            opened.handed_over, handed_on = True, stream
        yield lent
    finally:
        opened.end()
        lent.close()
        if handed_on is not None:
            stream = _sharer_stream(block) or handed_on
            record_access(HAND_BACK, block, keep_alive, stream, view._region)


@overload
def borrow(array: A) -> contextlib.AbstractContextManager[A]: ...  # type: ignore[overload-overlap]
@overload
def borrow(array: ArrayLike) -> contextlib.AbstractContextManager[Tensor]: ...
def borrow(array: ArrayLike) -> contextlib.AbstractContextManager[Any]:
    """A read-only view for a `with` block, during which any write to its bytes is refused.

    A foreign array is ordered with its library once at entry and once at exit, and in between
    its uses run concurrently. Work submitted inside goes on after the block, and neither
    end waits. Entering raises `BorrowError` if another borrow is in the way.
    """
    return borrowed(array, Mode.READ, "borrow")


@overload
def borrow_mut(array: A) -> contextlib.AbstractContextManager[A]: ...  # type: ignore[overload-overlap]
@overload
def borrow_mut(array: ArrayLike) -> contextlib.AbstractContextManager[Tensor]: ...
def borrow_mut(array: ArrayLike) -> contextlib.AbstractContextManager[Any]:
    """As `borrow`, but the view is writable, and any access that is not through it is refused."""
    return borrowed(array, Mode.WRITE, "borrow_mut")
