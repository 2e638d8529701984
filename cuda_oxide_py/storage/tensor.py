"""Tensors, and the functions that make them."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import dtypes
from ..errors import ArgumentError, CastError
from ..runtime.block import Origin
from ..runtime.stream import StreamLike
from . import elements, foreign, pickling, transfer
from .array import DeviceArray, Shape, allocate, filled, restore
from .buffer import DeviceBuffer
from .elements import DTypeLike
from .view import View, new_view


class Tensor(DeviceArray):
    """Elements on the device with a shape and strides. NumPy's basic indexing gives views."""

    __slots__ = ()

    if TYPE_CHECKING:

        def __getitem__(self, key: Any) -> "Tensor": ...

    else:
        __getitem__ = View._index

    def __iter__(self) -> "Iterator[Tensor]":
        return (self[index] for index in range(len(self)))

    @property
    def T(self) -> "Tensor":
        """A view with the axes reversed."""
        return self._derive(shape=self.shape[::-1], strides=self.strides[::-1])

    def transpose(self, *order: Any) -> "Tensor":
        """A view with the axes in this order; reversed if none are given."""
        if not order:
            return self.T
        axes = elements.integers(order[0] if len(order) == 1 else order, "an order of axes")
        if sorted(axis + self.ndim * (axis < 0) for axis in axes) != list(range(self.ndim)):
            raise ArgumentError(f"{axes} is not an order of {self.ndim} axes")
        shape, strides = ([each[axis] for axis in axes] for each in (self.shape, self.strides))
        return self._derive(shape=shape, strides=strides)

    def reshape(self, *shape: Any) -> "Tensor":
        """A view with another shape, of which one length may be -1. Never copies."""
        view: Tensor = self._reshaped(Tensor, shape[0] if len(shape) == 1 else shape)
        return view

    def reinterpret(self, dtype: DTypeLike, shape: Shape | None = None) -> "Tensor":
        """The same bytes as another type. With no `shape`, the last axis takes up the change."""
        target = elements.tensor_element(self._cast_to(dtype), CastError)
        if shape is None and target.itemsize == self.dtype.itemsize:
            return self._derive(dtype=target)
        if shape is None:
            *outer, last = self.shape or (1,)
            shape = (*outer, self._recount(target, last * self.dtype.itemsize))
        flat = self._derive(dtype=target, shape=self._recount(target, self.nbytes))
        try:
            return flat.reshape(shape)
        except ArgumentError:
            raise CastError(
                f"{self.nbytes} bytes are not {dtypes.name(target)} with shape {shape}"
            ) from None

    def buffer(self) -> DeviceBuffer:
        """The same elements as a raw buffer, in C order. Never copies."""
        buffer: DeviceBuffer = self._reshaped(DeviceBuffer, -1 if self.size else 0)
        return buffer


# The spellings of types that need no zeroing, so that `empty` is one lookup and one call.
_UNCHECKED: dict[object, np.dtype[Any]] = {}


def empty(shape: Shape, dtype: DTypeLike = float, *, stream: StreamLike = None) -> Tensor:
    """A tensor with no set values, except that bool is False.

    It may reuse memory that only `stream` is still working on, so name the stream of its first use.
    """
    try:
        element = _UNCHECKED[dtype]
    except (KeyError, TypeError):
        element = elements.tensor_element(dtype)
        if element == dtypes.bool_ or isinstance(dtype, list | dict):
            return allocate(Tensor, shape, element, stream)
        _UNCHECKED[dtype] = element
    return new_view(Tensor, shape, element, stream)


def zeros(shape: Shape, dtype: DTypeLike = float, *, stream: StreamLike = None) -> Tensor:
    """A tensor of zero bytes."""
    return filled(Tensor, shape, elements.tensor_element(dtype), bytes(1), stream)


def full(
    shape: Shape, value: object, dtype: DTypeLike = None, *, stream: StreamLike = None
) -> Tensor:
    """A tensor with `value` in every element. With no `dtype`, NumPy's for that value."""
    element = elements.tensor_element(transfer.to_numpy(value).dtype if dtype is None else dtype)
    return filled(Tensor, shape, element, elements.element_bytes(value, element), stream)


def asarray(array: object, dtype: DTypeLike = None, *, stream: StreamLike = None) -> Tensor:
    """A tensor that shares a device array's memory, or an upload of anything else.

    `dtype` converts host data. A device array must have it already, since it is never copied.
    """
    element = None if dtype is None else elements.tensor_element(dtype)
    view = foreign.import_array(array, stream)
    if view is not None:
        elements.tensor_element(view.dtype)
        if element is not None and element != view.dtype:
            raise ArgumentError(
                f"the array holds {dtypes.name(view.dtype)}, not {dtypes.name(element)}; "
                "convert it with its own library"
            )
        if view._block.origin == Origin.PINNED:
            return new_view(Tensor, view.shape, view.dtype, stream).copy_from(view, stream=stream)
        return view if isinstance(view, Tensor) else view._derive(Tensor)
    host = transfer.to_numpy(array, element)
    if element is not None and host.dtype != element:
        host = transfer.converted(host, element)
    tensor = new_view(Tensor, host.shape, elements.tensor_element(host.dtype), stream)
    return tensor.copy_from(host, stream=stream)


def public(view: View) -> Tensor | DeviceBuffer:
    """A bare view as the class that its element type allows."""
    if dtypes.is_dtype(view.dtype):
        return view._derive(Tensor)
    if view.ndim != 1 and not view.is_contiguous:
        raise ArgumentError("an array of records must have one axis, or be contiguous")
    return view._derive(DeviceBuffer, shape=None if view.ndim == 1 else view.size)


pickling.restorers["tensor"] = partial(restore, Tensor)
