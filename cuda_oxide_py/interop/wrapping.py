"""A layout over someone else's memory as a view, once its bytes are known to be a device's."""

import operator
from typing import Any

from ..backends import active
from ..driver.interface import Location
from ..errors import ArgumentError
from ..memory.block import foreign_block
from ..order.context import Context, ContextGuard, current_context, primary_context
from ..submit.placement import Library
from ..typing import DTypeLike
from ..views import elements
from ..views.storage import foreign_storage
from ..views.view import View, view_span, view_storage
from . import libraries
from .dlpack import Described


def allocation_at(address: int) -> Location:
    with ContextGuard(current_context()._primary):
        found = active().locate(address) if address > 0 else None
    if found is None:
        raise ArgumentError(f"{address:#x} is not in any allocation that a device can reach")
    return found


def locate(start: int, end: int) -> Context:
    """The context that foreign bytes belong to. They must all be in one device allocation."""
    if start == end:
        return current_context()._primary
    found = allocation_at(start)
    libraries.check_inside(start, end, found.start, found.end)
    return primary_context(found.device)


def described(
    address: Any, shape: Any, dtype: DTypeLike, strides: Any, readonly: bool = False
) -> Described:
    """A layout as a caller spells it, with the type of each part checked."""
    if not hasattr(address, "__index__"):
        raise ArgumentError(f"an address is an integer; got {elements.describe(address)}")
    return Described(
        operator.index(address),
        elements.device_copy(dtype),
        elements.integers(shape, "a shape"),
        None if strides is None else elements.integers(strides, "strides"),
        readonly,
    )


def wrap(array: Described, owner: object, library: Library | None = None, **extras: Any) -> View:
    """A view of foreign memory, which `owner` keeps alive."""
    start, end = view_span(array.address, array.dtype, array.shape, array.strides)
    block = foreign_block(locate(start, end), start, end - start, library)
    return view_storage(View, foreign_storage(block, owner), *array, **extras)
