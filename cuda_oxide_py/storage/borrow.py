"""`ox.borrow` and `ox.borrow_mut`: a view under a claim, for the length of a block.

An access to shared memory on another stream than its library's is ordered with that, both ways. A
borrow does that once at its entry and once at its exit instead, so the work inside can overlap.
The library must leave the memory alone in between, which PyTorch's count of writes can show.
"""

import contextlib
from collections.abc import Iterator
from typing import Any, TypeVar, overload

from ..compat.torch_private import version_of_whole
from ..errors import BorrowError
from ..interop import imports, libraries
from ..memory.accesses import Accesses
from ..memory.borrows import Borrow
from ..order.history import Mode
from ..submit.hand_over import take_from_sharers
from ..support.callsite import call_site
from ..support.with_block import with_block
from ..typing import ArrayLike
from .array import Array
from .tensor import Tensor, public

A = TypeVar("A", bound=Array)


@with_block
def borrowed(array: object, mode: Mode, what: str) -> Iterator[Any]:
    view = imports.import_array(array, None)
    if view is None:
        raise imports.not_on_device(array)
    view = view if isinstance(view, Array) else public(view)
    parent = view._borrow
    opened = Borrow(f"the {what} opened at {call_site()}", parent)
    lent = view._borrowed(opened, mode == Mode.READ)
    version = None
    give_back = None
    try:
        accesses = Accesses()
        accesses.add(view, mode)
        accesses.claim(opened)
        if libraries.is_torch(array):
            accesses.tell_autograd()  # This stands for all our writes, which then leave no count.
            lent._autograd, version = None, version_of_whole(array)
        if parent is not None and parent.handed_over:
            opened.handed_over = True
        else:
            give_back = take_from_sharers(view)
            opened.handed_over = give_back is not None
        yield lent
        if version is not None and version != version_of_whole(array):
            raise BorrowError(f"PyTorch wrote the tensor during {opened.description}")
    finally:
        opened.end()
        lent.close()
        if give_back is not None:
            give_back()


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
