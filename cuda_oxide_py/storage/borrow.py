"""Borrows: Rust's rule of many readers or one writer, checked at run time and by range."""

import contextlib
from collections.abc import Iterator
from typing import Any, TypeVar, overload

from ..backend.with_block import with_block
from ..runtime.block import Block, Borrow
from ..runtime.callsite import call_site
from ..runtime.party import hand_over
from ..runtime.scope import capturing, current_scope, reachable
from ..runtime.stream import Stream
from ..runtime.submission import Submission
from . import foreign
from .array import Array
from .tensor import Tensor, public

A = TypeVar("A", bound=Array)


def _party_stream(block: Block) -> Stream | None:
    """A stream on which a hand-over is free, if the block has a party."""
    party = block.party
    if party is None:
        return None
    streams = [library.current(block.context) for library in party.libraries] + party.streams
    return next((s for s in map(reachable, streams) if not capturing(s._timeline)), None)


@with_block
def _borrow(array: object, write: bool, what: str) -> Iterator[Any]:
    view = foreign.import_array(array, None)
    if view is None:
        raise foreign.not_on_device(array)
    view = view if isinstance(view, Array) else public(view)
    parent, block, keeper = view._borrow, view._block, view._keeper
    token = Borrow(f"the {what} opened at {call_site()}", parent)
    lent = view._borrowed(token, not write)
    handed = None
    try:
        with Submission() as access:
            access.add(view, write)
            access.claim(token)
        if parent is not None and parent.handed_over:
            token.handed_over = True
        elif current_scope().open_capture is None and (stream := _party_stream(block)):
            hand_over(block, keeper, stream, view._region)
            token.handed_over, handed = True, stream
        yield lent
    finally:
        token.end()
        lent.close()
        if handed is not None:
            hand_over(block, keeper, _party_stream(block) or handed, view._region, closing=True)


@overload
def borrow(array: A) -> contextlib.AbstractContextManager[A]: ...
@overload
def borrow(array: Any) -> contextlib.AbstractContextManager[Tensor]: ...
def borrow(array: object) -> contextlib.AbstractContextManager[Any]:
    """A read-only view for a `with` block, during which any write to its bytes is refused.

    A foreign array is ordered with its library once at entry and once at exit, and in between
    its uses run concurrently. Work submitted inside goes on after the block.
    """
    return _borrow(array, False, "borrow")


@overload
def borrow_mut(array: A) -> contextlib.AbstractContextManager[A]: ...
@overload
def borrow_mut(array: Any) -> contextlib.AbstractContextManager[Tensor]: ...
def borrow_mut(array: object) -> contextlib.AbstractContextManager[Any]:
    """As `borrow`, but the view is writable, and any access that is not through it is refused."""
    return _borrow(array, True, "borrow_mut")
