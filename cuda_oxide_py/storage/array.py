"""What buffers, tensors and pinned buffers all do, and what the two on the device add."""

import math
from collections.abc import Coroutine
from numbers import Number
from typing import TYPE_CHECKING, Any, NoReturn, Self, TypeVar

import numpy as np

from .. import dtypes
from ..errors import ArgumentError, CastError
from ..interop import dlpack, exports
from ..interop.cupy_calls import CupyInput
from ..interop.library_arrays import view_of
from ..order.history import Mode
from ..submit.operands import IMMEDIATE, Operands
from ..submit.unsent import expose
from ..typing import DTypeLike, HostArray, Shape, StreamLike
from ..views import elements, steps
from ..views.view import View, new_view
from . import assignment, downloads, pickling, transfer

if TYPE_CHECKING:
    import cupy
    import torch

A = TypeVar("A", bound="DeviceArray")


class Array(View):
    """A typed view of storage. Slicing shares the storage; nothing here copies unasked."""

    __slots__ = ()
    _flat = False  # Whether it is a raw buffer, which in a copy matches any shape of its size.

    if TYPE_CHECKING:  # Device memory and pinned memory each have their own.

        def to_host(self) -> HostArray: ...

    def __len__(self) -> int:
        if not self.ndim:
            raise TypeError("an array with no axes has no length")
        return self.shape[0]

    def __eq__(self, other: object) -> bool:
        """Python would compare identities, so that `x[0] == 0` were false for any value."""
        if other is not self and isinstance(other, Array | Number | np.generic):
            raise ArgumentError(
                f"a {type(self).__name__} has no comparisons; compare its .item(), .to_host() or "
                ".to_cupy(), or use `is`"
            )
        return other is self or NotImplemented

    __hash__ = object.__hash__

    def item(self) -> Any:
        """Its one element as a Python number, or as a tuple for a record.

        It waits as `to_host` does, and so do `bool()`, `float()`, `int()` and `complex()`.
        Raises `ArgumentError` if there are more elements, or none.
        """
        if self.size != 1 or self.dtype.shape or self.dtype == dtypes.f4e2m1fnx2:
            raise ArgumentError(f"got {elements.describe(self)}, but one value is needed")
        host = self.to_host()
        return elements.python_number(host) if dtypes.is_dtype(self.dtype) else host.item()

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __bool__(self) -> bool:
        return bool(self.item())

    def __array__(self, *arguments: object, **keywords: object) -> NoReturn:
        raise ArgumentError(f"reading a {type(self).__name__} waits for the GPU; say .to_host()")

    @property
    def name(self) -> str | None:
        """What traces and memory reports call its storage. It can be set, through any view."""
        self._check_open()
        return self._block.name

    @name.setter
    def name(self, name: str | None) -> None:
        self._check_open()
        if not isinstance(name, str | None):
            raise ArgumentError(f"a name is a string; got {elements.describe(name)}")
        self._block.name = name

    def _matched(self, source: Any) -> tuple[View, Any]:
        """This view and a source, in one shape. Raises if they do not hold the same elements."""
        target = transfer.expanded(self)
        flat = self._flat or getattr(source, "_flat", False)
        source = transfer.expanded(source) if isinstance(source, View) else source
        if flat and target.shape != source.shape and target.size == source.size:
            if target.is_contiguous:
                target = target._derive(type(target), shape=source.shape)
            elif not isinstance(source, View):
                source = source.reshape(target.shape)
            elif source.is_contiguous:
                source = source._derive(type(source), shape=target.shape)
        transfer.check_same(target, source, "the source of copy_from")
        return target, source

    def _copy_from_device(self, source: object, stream: StreamLike) -> bool:
        """Enqueue a copy from a device or pinned array. False if the source is neither."""
        with Operands(stream) as visit:
            view = view_of(source, Mode.READ, visit)
            if view is not None and isinstance(source, np.ndarray):
                # It is managed or mapped, and like any host array may change once we return.
                expose(view._block)
                visit.accesses.add(view, Mode.READ)
                for fence in visit.accesses.conflicts():
                    fence.wait()
                return False
            if view is not None:
                transfer.copy(*self._matched(view), visit.stream)
        return view is not None

    def _reshaped(self, cls: type[Any], shape: Shape) -> Any:
        lengths = list(elements.integers(shape, "a shape"))
        if lengths.count(-1) == 1 and (rest := -math.prod(lengths)) > 0:
            lengths[lengths.index(-1)] = self.size // rest
        if min(lengths, default=0) < 0 or math.prod(lengths) != self.size:
            raise ArgumentError(f"{self.size} elements cannot take the shape {shape}")
        if self.is_contiguous:
            return self._derive(cls, shape=lengths)
        strides = _strides_for(self, lengths)
        if strides is None:
            raise ArgumentError(
                f"a view with shape {self.shape} and strides {self.strides} cannot take the shape "
                f"{shape} without a copy; copy it into a contiguous array first"
            )
        return self._derive(cls, shape=lengths, strides=strides)

    def _cast_to(self, dtype: DTypeLike) -> np.dtype[Any]:
        """The target of a cast, once the types and the address have been checked."""
        elements.any_bit_pattern(self.dtype)
        target = elements.any_bit_pattern(dtype)
        if self._address % target.alignment:
            raise CastError(
                f"{dtypes.name(target)} needs an address aligned to {target.alignment} bytes, "
                f"and this view is at {self._address:#x}"
            )
        axes = zip(self.shape, self.strides, strict=True)
        if not self.is_contiguous and any(n > 1 and step % target.alignment for n, step in axes):
            raise CastError(
                f"{dtypes.name(target)} needs strides aligned to {target.alignment} bytes, "
                f"and this view has {self.strides}"
            )
        return target

    def _recount(self, target: np.dtype[Any], nbytes: int) -> int:
        if not self.is_contiguous:
            raise CastError(f"only a contiguous view can change element size; got {self!r}")
        if nbytes % target.itemsize:
            raise CastError(
                f"{nbytes} bytes do not divide into {dtypes.name(target)} of {target.itemsize}"
            )
        return nbytes // target.itemsize

    def __repr__(self) -> str:
        facts = [f"shape={self.shape}", f"dtype={dtypes.name(self.dtype)}"]
        if not self.is_contiguous:
            facts.append(f"strides={self.strides}")
        if self.closed:
            facts.append("closed")
        else:
            facts += [f"name={self._block.name!r}"] * (self._block.name is not None)
            facts.append(f"device={self._block.context._ordinal}, storage={self._block.serial}")
            facts += ["read-only"] * self.readonly + ["in flight"] * bool(self._block.fences())
        return f"{type(self).__name__}({', '.join(facts)})"


def _strides_for(view: View, lengths: list[int]) -> list[int] | None:
    """Strides that give a strided view another shape in C order, if there are any."""
    runs: list[tuple[int, int]] = []  # evenly spaced stretches, innermost first
    for length, stride in zip(view.shape[::-1], view.strides[::-1], strict=True):
        if runs and stride == runs[-1][0] * runs[-1][1]:
            runs[-1] = runs[-1][0] * length, runs[-1][1]
        elif length != 1:
            runs.append((length, stride))
    strides, left, step = [], 1, view.dtype.itemsize
    for length in reversed(lengths):
        if left == 1 and length != 1:
            left, step = runs.pop(0)
        if left % length:
            return None
        strides.append(step)
        left, step = left // length, step * length
    return strides[::-1]


class DeviceArray(Array, CupyInput):
    """A view of device memory."""

    __slots__ = ()

    def to_host(self, out: HostArray | None = None, *, stream: StreamLike = None) -> HostArray:
        """A NumPy copy, in `out` if given. Waits for the writes to this view, and no more.

        Raises `CaptureError` inside `ox.capture()`, and `DeviceError` after a device fault.
        """
        return downloads.download(self, out, stream)

    def to_host_async(
        self, out: HostArray | None = None, *, stream: StreamLike = None
    ) -> Coroutine[Any, Any, HostArray]:
        """As `to_host`, to be awaited. The copy takes its place in the order at this call."""
        return downloads.download_async(self, out, stream)

    def copy_from(
        self, source: object, *, stream: StreamLike = None, non_blocking: bool = False
    ) -> Self:
        """Enqueue a copy from a device, pinned or host array of this shape and type.

        It does not wait, and a host array is free to change as soon as the call returns. With
        `non_blocking`, another library's pinned array is held instead of being copied on the host,
        and must not change until the copy is complete.

        Raises `ArgumentError` for another shape or type, and `BorrowError` if a borrow forbids
        the copy.
        """
        is_done = not non_blocking and steps.copy_if_simple(self, source, stream)
        if not (is_done or self._copy_from_device(source, stream)):
            target, host = self._matched(transfer.to_numpy(source, self.dtype.base))
            if not (non_blocking and transfer.upload_in_place(target, host, source, stream)):
                transfer.upload(target, host, stream)
        return self

    def fill(self, value: object, *, stream: StreamLike = None) -> Self:
        """Enqueue setting every element to `value`, which must fit the element type.

        It does not wait. Raises `ArgumentError` if the value does not fit, and `BorrowError` if
        a borrow forbids the write.
        """
        steps.fill(self, elements.element_bytes(value, self.dtype), stream)
        return self

    def __setitem__(self, key: Any, value: object) -> None:
        target = self[key]  # type: ignore[index]
        if steps.copy_if_simple(target, value, None):
            return
        if assignment.is_element(value, self.dtype):
            target.fill(value)
        else:
            target.copy_from(assignment.source_for(target, value))

    def to_cupy(self) -> "cupy.ndarray":
        """A CuPy array over the same memory, ordered with our uses for as long as it lives."""
        return exports.to_cupy(transfer.expanded(self))

    def to_torch(self) -> "torch.Tensor":
        """A PyTorch tensor over the same memory, ordered with our uses for as long as it lives."""
        return exports.to_torch(transfer.expanded(self))

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return exports.to_dlpack(transfer.expanded(self), stream, max_version, dl_device, copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack.CUDA, self._block.context._ordinal

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        interface = exports.array_interface(transfer.expanded(self))
        # The consumer holds this object and nothing else, so closing it must not free the memory.
        self._exported_storage = self.storage
        return interface

    def __reduce__(self) -> tuple[Any, ...]:
        kind = "buffer" if self._flat else "tensor"
        return pickling.reduced(
            kind, data=self.to_host().tobytes(), shape=self.shape, dtype=self.dtype
        )

    @classmethod
    def _unpickle(cls, data: bytes, shape: Shape, dtype: np.dtype[Any]) -> Self:
        array = new_view(cls, shape, dtype, None)
        return array.copy_from(unpickled(data, array))


def allocate(cls: type[A], shape: Shape, dtype: np.dtype[Any], stream: StreamLike) -> A:
    """A new array. Its bytes are whatever was there, unless it holds bool."""
    array = new_view(cls, shape, dtype, stream)
    if not dtypes.is_any_bit_pattern(dtype):
        steps.fill(array, bytes(1), stream, IMMEDIATE)
    return array


def filled(
    cls: type[A], shape: Shape, dtype: np.dtype[Any], pattern: bytes, stream: StreamLike
) -> A:
    array = new_view(cls, shape, dtype, stream)
    steps.fill(array, pattern, stream)
    return array


def unpickled(data: bytes, like: View) -> HostArray:
    """Pickled bytes as the host array that `like` can be copied from."""
    return np.frombuffer(data, like.dtype.base).reshape(transfer.expanded(like).shape)
