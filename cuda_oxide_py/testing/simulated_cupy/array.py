"""`cupy.ndarray`: its memory and layout. `methods.py` adds all that computes.

It holds a NumPy view instead of being one. A subclass of NumPy's array would convert implicitly,
and let host code read memory that a queued kernel has not written yet.
"""

import math
from typing import Any

import numpy as np

from ...compat.cupy_private import C_CONTIGUOUS
from ...interop import exports, libraries
from ...interop.dlpack import CUDA, Described
from ...interop.imports import import_array
from ...interop.library_arrays import remember_export
from ...interop.wrapping import wrap
from ...simulator.memory import mark_written
from ...submit.placement import CUPY
from ...typing import HostArray
from ...views.view import View, view_span
from .lacking import Partial
from .memory import CPointer, MemoryPointer, alloc, host_bytes
from .streams import Device


def check_dtype(dtype: np.dtype[Any]) -> None:
    is_long_double = dtype.char in "gG"
    if dtype.kind not in "biufcV" or dtype.hasobject or is_long_double or not dtype.isnative:
        raise ValueError(f"Unsupported dtype {dtype}")


class Flags(Partial):
    def __init__(self, array: "ndarray") -> None:
        flags = array._host.flags
        self.c_contiguous, self.f_contiguous = flags.c_contiguous, flags.f_contiguous
        self.forc, self.fnc, self.owndata = flags.forc, flags.fnc, array.base is None

    def __getitem__(self, name: str) -> bool:
        return bool(vars(self)[name.lower()])


def _of_host(name: str) -> Any:
    return property(lambda array: getattr(array._host, name))


class ndarray(Partial):
    __module__ = "cupy"
    __slots__ = ("__weakref__", "_host", "base", "data")
    __hash__ = None  # type: ignore[assignment]
    _host: HostArray
    base: "ndarray | None"
    data: MemoryPointer

    def __init__(
        self,
        shape: Any,
        dtype: Any = float,
        memptr: MemoryPointer | None = None,
        strides: Any = None,
        order: str | None = "C",
    ) -> None:
        dtype = np.dtype(dtype)
        check_dtype(dtype)
        shape = np.broadcast_shapes(shape)  # It takes one length too, and refuses negative ones.
        if strides is None:
            is_fortran = order in ("F", "f")
            outer = [
                shape[:axis] if is_fortran else shape[axis + 1 :] for axis in range(len(shape))
            ]
            strides = [dtype.itemsize * math.prod(lengths) for lengths in outer]
        self.data, self.base = memptr or alloc(math.prod(shape) * dtype.itemsize), None
        address, memory = self.data.ptr, self.data.mem
        start, end = view_span(address, dtype, shape, strides)
        # This checks the bytes against their allocation, before NumPy can touch them.
        whole = wrap(
            Described(start, np.dtype(np.uint8), (end - start,), None, False), memory, CUPY
        )
        remember_export(self, whole)
        buffer = host_bytes(start, end - start, memory)
        self._host = np.ndarray(shape, dtype, buffer.data, address - start, strides)

    dtype, ndim, size, strides = map(_of_host, ("dtype", "ndim", "size", "strides"))
    itemsize, nbytes = map(_of_host, ("itemsize", "nbytes"))

    @property
    def shape(self) -> tuple[int, ...]:
        return self._host.shape

    @shape.setter
    def shape(self, shape: Any) -> None:
        try:
            self._host = np.reshape(self._host, shape, copy=False)
        except ValueError as error:
            raise AttributeError(f"incompatible shape: {error}") from None

    @property
    def flags(self) -> Flags:
        return Flags(self)

    @property
    def device(self) -> Device:
        return self.data.device

    @property
    def cstruct(self) -> CPointer:
        return CPointer(self.data.ptr, self.size, *self.shape, *self.strides)

    def __len__(self) -> int:
        return len(self._host)

    def __array__(self, *arguments: object, **keywords: object) -> HostArray:
        raise TypeError("Implicit conversion to a NumPy array is not allowed; call .get()")

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return exports.array_interface(_lasting_view(self))

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: Any = None,
        dl_device: Any = None,
        copy: Any = None,
    ) -> Any:
        return exports.to_dlpack(_lasting_view(self), stream, max_version, dl_device, copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, self.data.device_id


setattr(ndarray, C_CONTIGUOUS, property(lambda array: array._host.flags.c_contiguous))
libraries.note_cupy_classes(ndarray, MemoryPointer)


def _lasting_view(array: object) -> View:
    view = import_array(array, None)
    if view is None:
        raise TypeError(f"Unsupported type {type(array)}")
    return view


def shared(array: object) -> ndarray:
    """An array over the memory of any other device array."""
    exported: ndarray = exports.to_cupy(_lasting_view(array))
    return exported


def view_in(array: ndarray, host: HostArray) -> ndarray | None:
    """The array for a NumPy view, if that begins inside the allocation of `array`."""
    memory, base = array.data.mem, array if array.base is None else array.base
    start, end = np.lib.array_utils.byte_bounds(base._host)
    address = host.__array_interface__["data"][0]
    if not start <= address < end:
        return None
    first, last = np.lib.array_utils.byte_bounds(host) if host.size else (address, address)
    if first < start or last > end:  # Only `as_strided` can do this.
        libraries.check_inside(first, last, memory.ptr, memory.ptr + memory.size)
    view = object.__new__(ndarray)
    view.data, view.base = MemoryPointer(memory, address - memory.ptr), base
    buffer = host_bytes(first, last - first, memory)
    view._host = np.ndarray(host.shape, host.dtype, buffer.data, address - first, host.strides)
    return view


def empty_like(host: HostArray, keep_order: bool) -> ndarray:
    """A new array of this shape and type. It is in C order, or with the same order of axes."""
    dtype = host.dtype.newbyteorder("=")
    if not keep_order or host.flags.c_contiguous:
        return ndarray(host.shape, dtype)
    return ndarray(host.shape, dtype, strides=np.empty_like(host).strides)


def upload(host: HostArray, keep_order: bool = False) -> ndarray:
    array = empty_like(host, keep_order)
    array._host[...] = host
    mark_written(array._host)
    return array
