"""Raw buffers: one axis of any DeviceCopy element, records included."""

import operator
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from .. import dtypes
from ..errors import ArgumentError, CastError
from ..runtime.context import Context
from ..runtime.storage import adopt
from ..runtime.stream import StreamLike
from . import elements, pickling, transfer, wrapping
from .array import DeviceArray, Shape, allocate, filled, restore
from .elements import DTypeLike
from .view import new_view, view_span, view_storage

if TYPE_CHECKING:
    from .tensor import Tensor


def _length(n: Any) -> tuple[int]:
    if not hasattr(n, "__index__"):
        raise ArgumentError(f"a buffer's length is one integer; got {n!r}")
    return (operator.index(n),)


class DeviceBuffer(DeviceArray):
    """A run of elements on the device. `buffer[a:b]` is a view of it."""

    __slots__ = ()
    _flat = True

    @staticmethod
    def empty(n: int, dtype: DTypeLike, *, stream: StreamLike = None) -> "DeviceBuffer":
        """`n` elements with no set value; bool inside them is zeroed."""
        return allocate(DeviceBuffer, _length(n), elements.device_copy(dtype), stream)

    @staticmethod
    def zeros(n: int, dtype: DTypeLike, *, stream: StreamLike = None) -> "DeviceBuffer":
        """`n` elements of zero bytes."""
        return filled(DeviceBuffer, _length(n), elements.device_copy(dtype), bytes(1), stream)

    @staticmethod
    def from_host(array: object, *, stream: StreamLike = None) -> "DeviceBuffer":
        """An upload of a host array's elements, in C order."""
        host = transfer.to_numpy(array)
        buffer = new_view(DeviceBuffer, host.size, elements.device_copy(host.dtype), stream)
        return buffer.copy_from(host, stream=stream)

    def __getitem__(self, key: slice) -> "DeviceBuffer":
        if not isinstance(key, slice):
            raise ArgumentError(f"a buffer takes a slice, such as [i:i + 1]; got {key!r}")
        return self._derive(DeviceBuffer)._index(key)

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

    def tensor(self, shape: Shape | None = None) -> "Tensor":
        """The same elements as a tensor."""
        from .tensor import Tensor

        elements.tensor_element(self.dtype)
        tensor: Tensor = self._reshaped(Tensor, self.shape if shape is None else shape)
        return tensor


class DeviceBox(DeviceBuffer):
    """Adopts `n` elements at `ptr`, which the caller has allocated and finished writing.

    After the last view is gone and the last use is complete, `release(ptr)` is called once, on
    a thread of the runtime. If the constructor raises, the memory is still the caller's.
    """

    __slots__ = ()

    def __new__(
        cls,
        ptr: int,
        n: int,
        dtype: DTypeLike,
        release: Callable[[int], object],
        *,
        context: Context | None = None,
    ) -> Self:
        element = elements.device_copy(dtype)
        if not callable(release):
            raise ArgumentError(f"release must be callable; got {elements.describe(release)}")
        start, end = view_span(ptr, element, _length(n), None)
        found = wrapping.locate(start, end)
        storage = adopt(context or found, start, end - start, partial(release, ptr))
        return view_storage(cls, storage, start, element, n)

    def __init__(
        self,
        ptr: int,
        n: int,
        dtype: DTypeLike,
        release: Callable[[int], object],
        *,
        context: Context | None = None,
    ) -> None:
        """All is done by `__new__`, since a view never changes."""


pickling.restorers["buffer"] = partial(restore, DeviceBuffer)
