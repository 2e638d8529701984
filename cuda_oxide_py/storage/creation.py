"""The functions that make tensors."""

from typing import Any

import numpy as np

from .. import dtypes
from ..errors import ArgumentError
from ..interop import imports
from ..interop.library_arrays import library_view
from ..memory.block import Origin
from ..support.nesting import NESTED_TYPES
from ..typing import DTypeLike, LikeOrder, Order, Shape, StreamLike
from ..views import elements
from ..views.view import View, layout_only, new_view
from . import transfer
from .array import allocate, filled
from .orders import backwards, is_fortran, order_like
from .tensor import Tensor

# The spellings of types that need no zeroing, so that `empty` is one lookup and one call.
_UNCHECKED: dict[object, np.dtype[Any]] = {}


def empty(
    shape: Shape, dtype: DTypeLike = float, *, stream: StreamLike = None, order: Order = "C"
) -> Tensor:
    """A tensor with no set values, except that bool is False.

    It may reuse memory that only `stream` is still working on, so name the stream of its first use.
    It waits only when much memory is pending or none is free, and then may raise
    `OutOfMemoryError`.
    """
    if order != "C" and is_fortran(order):
        return empty(backwards(shape), dtype, stream=stream).T
    try:
        element = _UNCHECKED[None if type(dtype) in NESTED_TYPES else dtype]
    except (KeyError, TypeError):
        element = elements.tensor_element(dtype)
        if element == dtypes.bool_ or isinstance(dtype, list | dict):
            return allocate(Tensor, shape, element, stream)
        _UNCHECKED[dtype] = element
    return new_view(Tensor, shape, element, stream)


def zeros(
    shape: Shape, dtype: DTypeLike = float, *, stream: StreamLike = None, order: Order = "C"
) -> Tensor:
    """A tensor of zero bytes. It allocates as `empty` does, and enqueues a fill."""
    if is_fortran(order):
        return zeros(backwards(shape), dtype, stream=stream).T
    return filled(Tensor, shape, elements.tensor_element(dtype), b"\0", stream)


def full(
    shape: Shape,
    value: object,
    dtype: DTypeLike = None,
    *,
    stream: StreamLike = None,
    order: Order = "C",
) -> Tensor:
    """A tensor with `value` in every element. With no `dtype`, NumPy's for that value."""
    if is_fortran(order):
        return full(backwards(shape), value, dtype, stream=stream).T
    element = elements.tensor_element(transfer.to_numpy(value).dtype if dtype is None else dtype)
    return filled(Tensor, shape, element, elements.element_bytes(value, element), stream)


def _like(
    array: object, dtype: DTypeLike, order: LikeOrder
) -> tuple[tuple[int, ...], DTypeLike, Order]:
    view = library_view(array)
    if view is None and not isinstance(array, np.ndarray):
        view = imports.import_array(array, None)
    if view is None:
        host = transfer.to_numpy(array)
        view = layout_only(0, host.dtype, host.shape, host.strides)
    return view.shape, view.dtype if dtype is None else dtype, order_like(view, order)


def empty_like(
    array: object, dtype: DTypeLike = None, *, stream: StreamLike = None, order: LikeOrder = "K"
) -> Tensor:
    """`empty`, with the shape, the type and the C or Fortran order of a device or host array."""
    shape, element, layout = _like(array, dtype, order)
    return empty(shape, element, stream=stream, order=layout)


def zeros_like(
    array: object, dtype: DTypeLike = None, *, stream: StreamLike = None, order: LikeOrder = "K"
) -> Tensor:
    """`zeros`, with a shape, type and order as for `empty_like`."""
    shape, element, layout = _like(array, dtype, order)
    return zeros(shape, element, stream=stream, order=layout)


def _shared(view: View, element: np.dtype[Any] | None, order: str | None) -> Tensor:
    elements.tensor_element(view.dtype)
    tensor = view if isinstance(view, Tensor) else view._derive(Tensor)
    if element is not None and element != view.dtype:
        raise ArgumentError(
            f"the array holds {dtypes.name(view.dtype)}, not {dtypes.name(element)}; "
            "convert it with its own library"
        )
    if order in ("C", "F") and not (tensor.T if order == "F" else tensor).is_contiguous:
        raise ArgumentError(
            f"the array has strides {view.strides}, which are not in {order} order; a device "
            "array is never copied, so convert it with its own library"
        )
    return tensor


def asarray(
    array: object,
    dtype: DTypeLike = None,
    *,
    stream: StreamLike = None,
    order: LikeOrder | None = None,
) -> Tensor:
    """A tensor that shares a device array's memory, or an upload of anything else.

    `dtype` converts host data. An upload keeps Fortran order, as in CuPy, unless `order` says
    otherwise. A device array must have the type and order already, since it is never copied;
    otherwise this raises `ArgumentError`. It does not wait for the GPU.
    """
    element = None if dtype is None else elements.tensor_element(dtype)
    fortran = order not in (None, "K", "A") and is_fortran(order)
    # A managed NumPy array is converted as any other is.
    converts = isinstance(array, np.ndarray) and element is not None and element != array.dtype
    view = None if converts else imports.import_array(array, stream)
    source: Any
    if view is None:
        source = transfer.to_numpy(array, element)
        fortran |= order in (None, "K", "A") and source.flags.fnc
        if element is not None and source.dtype != element:
            source = transfer.converted(source, element)
    elif view._block.origin == Origin.PINNED:
        source = _shared(view, element, None)
    else:
        return _shared(view, element, order)
    source = source.T if fortran else source
    tensor = new_view(Tensor, source.shape, elements.tensor_element(source.dtype), stream)
    tensor.copy_from(source, stream=stream)
    return tensor.T if fortran else tensor
