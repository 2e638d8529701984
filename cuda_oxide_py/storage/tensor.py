"""The two public views of device memory, each of which can be turned into the other.

A tensor has any number of axes, and numbers for elements. A buffer has one axis, and its elements
may also be records.
"""

import operator
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from .. import dtypes
from ..errors import ArgumentError, CastError
from ..support.nesting import brief
from ..typing import DTypeLike, LikeOrder, Order, Shape, StreamLike
from ..views import elements
from ..views.view import View, new_view
from . import transfer
from .array import DeviceArray, allocate, filled
from .old_pickles import moved_from
from .orders import backwards, is_fortran, order_like

_A = TypeVar("_A", bound=DeviceArray)


def _copied(kind: type[_A], source: DeviceArray, stream: StreamLike) -> _A:
    context = source._block.context if stream is None else None
    copied = new_view(kind, source.shape, source.dtype, stream, context)
    return copied.copy_from(source, stream=stream)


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
        return self._derive(type(self), shape=self.shape[::-1], strides=self.strides[::-1])

    def transpose(self, *order: Any) -> "Tensor":
        """A view with the axes in this order; reversed if none are given."""
        if not order or order[0] is None:
            return self.T
        axes = elements.integers(order[0] if len(order) == 1 else order, "an order of axes")
        if sorted(axis + self.ndim * (axis < 0) for axis in axes) != list(range(self.ndim)):
            raise ArgumentError(f"{axes} is not an order of {self.ndim} axes")
        shape, strides = ([each[axis] for axis in axes] for each in (self.shape, self.strides))
        return self._derive(type(self), shape=shape, strides=strides)

    def reshape(self, *shape: Any, order: Order = "C", copy: bool | None = None) -> "Tensor":
        """A view with another shape, of which one length may be -1. The keywords are NumPy's.

        It copies only if `copy`, so it raises `ArgumentError` if no strides give that shape.
        """
        lengths = shape[0] if len(shape) == 1 else shape
        if order != "C" and is_fortran(order):
            return self.T.reshape(backwards(lengths), copy=copy).T
        view: Tensor = (self.copy() if copy else self)._reshaped(Tensor, lengths)
        return view

    def copy(self, order: LikeOrder = "C", *, stream: StreamLike = None) -> "Tensor":
        """Enqueue a copy into a new tensor. It allocates as `ox.empty` does."""
        if is_fortran(order_like(self, order)):
            return self.T.copy(stream=stream).T
        return _copied(Tensor, self, stream)

    def reinterpret(self, dtype: DTypeLike, shape: Shape | None = None) -> "Tensor":
        """The same bytes as another type. With no `shape`, the last axis takes up the change.

        Raises `CastError` if the sizes or the alignment do not fit, or either type holds bool.
        """
        target = elements.tensor_element(self._cast_to(dtype), CastError)
        if shape is None and target.itemsize == self.dtype.itemsize:
            return self._derive(type(self), dtype=target)
        if shape is None:
            *outer, last = self.shape or (1,)
            shape = (*outer, self._recount(target, last * self.dtype.itemsize))
        flat = self._derive(type(self), dtype=target, shape=self._recount(target, self.nbytes))
        try:
            return flat.reshape(shape)
        except ArgumentError:
            raise CastError(
                f"{self.nbytes} bytes are not {dtypes.name(target)} with shape {shape}"
            ) from None

    def buffer(self) -> "DeviceBuffer":
        """The same elements as a raw buffer, in C order. Never copies."""
        buffer: DeviceBuffer = self._reshaped(DeviceBuffer, -1 if self.size else 0)
        return buffer


def buffer_shape(n: Any) -> tuple[int]:
    if not hasattr(n, "__index__"):
        raise ArgumentError(f"a buffer's length is one integer; got {brief(n)}")
    return (operator.index(n),)


class DeviceBuffer(DeviceArray):
    """A run of elements on the device. `buffer[a:b]` is a view of it."""

    __slots__ = ()
    _flat = True

    @staticmethod
    def empty(n: int, dtype: DTypeLike, *, stream: StreamLike = None) -> "DeviceBuffer":
        """`n` elements with no set value; bool inside them is zeroed."""
        return allocate(DeviceBuffer, buffer_shape(n), elements.device_copy(dtype), stream)

    @staticmethod
    def zeros(n: int, dtype: DTypeLike, *, stream: StreamLike = None) -> "DeviceBuffer":
        """`n` elements of zero bytes."""
        return filled(DeviceBuffer, buffer_shape(n), elements.device_copy(dtype), bytes(1), stream)

    @staticmethod
    def from_host(array: object, *, stream: StreamLike = None) -> "DeviceBuffer":
        """An upload of a host array's elements, in C order."""
        host = transfer.to_numpy(array)
        buffer = new_view(DeviceBuffer, host.size, elements.device_copy(host.dtype), stream)
        return buffer.copy_from(host, stream=stream)

    def __getitem__(self, key: slice) -> "DeviceBuffer":
        if not isinstance(key, slice):
            raise ArgumentError(f"a buffer takes a slice, such as [i:i + 1]; got {brief(key)}")
        return self._derive(DeviceBuffer)._index(key)

    def copy(self, *, stream: StreamLike = None) -> "DeviceBuffer":
        """Enqueue a copy into a new buffer. It allocates as `ox.empty` does."""
        return _copied(DeviceBuffer, self, stream)

    def split_at(self, i: int) -> "tuple[DeviceBuffer, DeviceBuffer]":
        """The views `[:i]` and `[i:]`."""
        if not 0 <= i <= len(self):
            raise IndexError(f"cannot split at {i}: the buffer has {len(self)} elements")
        return self[:i], self[i:]

    def chunks(self, n: int) -> "list[DeviceBuffer]":
        """Views of `n` elements each; the last may be shorter."""
        if operator.index(n) < 1:
            raise ArgumentError(f"a chunk needs at least one element; got {n}")
        return [self[start : start + n] for start in range(0, len(self), n)]

    def cast_elem(self, dtype: DTypeLike) -> "DeviceBuffer":
        """The same elements as another type of the same size and alignment."""
        source, target = self.dtype, self._cast_to(dtype)
        if (source.itemsize, source.alignment) != (target.itemsize, target.alignment):
            raise CastError(
                f"{dtypes.name(source)} has size {source.itemsize} and alignment "
                f"{source.alignment}, but {dtypes.name(target)} has {target.itemsize} and "
                f"{target.alignment}; cast_chunks changes the length instead"
            )
        return self._derive(DeviceBuffer, target)

    def cast_chunks(self, dtype: DTypeLike) -> "DeviceBuffer":
        """The same bytes as elements of another size."""
        target = self._cast_to(dtype)
        return self._derive(DeviceBuffer, target, self._recount(target, self.nbytes))

    def tensor(self, shape: Shape | None = None) -> Tensor:
        """The same elements as a tensor."""
        elements.tensor_element(self.dtype)
        tensor: Tensor = self._reshaped(Tensor, self.shape if shape is None else shape)
        return tensor


def public(view: View) -> Tensor | DeviceBuffer:
    """A bare view as the class that its element type allows."""
    if dtypes.is_dtype(view.dtype):
        return view._derive(Tensor)
    if view.ndim != 1 and not view.is_contiguous:
        raise ArgumentError("an array of records must have one axis, or be contiguous")
    return view._derive(DeviceBuffer, shape=None if view.ndim == 1 else view.size)


__getattr__ = moved_from(__name__)
