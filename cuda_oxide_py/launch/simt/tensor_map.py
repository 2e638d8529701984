"""`ox.TensorMap`: a descriptor for Hopper's tensor memory accelerator, tied to its array.

The driver answers any fault in a descriptor with "invalid value", so its rules are checked here.
"""

import math
from typing import Any, final

import numpy as np

from ... import dtypes
from ...backends import active
from ...driver.interface import TiledMap
from ...errors import ArgumentError, DeviceError
from ...interop.imports import import_array, not_on_device
from ...order.context import ContextGuard
from ...support.nesting import brief
from ...typing import ArrayLike, Shape
from ...views import elements
from ...views.view import View

_ALIGNMENT, _MOST_AXES, _LONGEST_BOX, _LONGEST_AXIS, _STRIDE_LIMIT = 16, 5, 256, 1 << 32, 1 << 40
_SMALL, _FAULTY_BIT = 128 << 10, 64 + 21
_SWIZZLES, _PROMOTIONS = (0, 32, 64, 128), (0, 64, 128, 256)
# Only these differ from a move of bits: in a reduction, or in what fills the box outside the array.
_FLOATS = "float16", "float32", "float64", "bfloat16"
_SIGNED = "int32", "int64"


@final
class TensorMap:
    """A tiled TMA descriptor of `x`, to pass for a `const __grid_constant__ CUtensorMap`.

    `box` is the shape of one transfer, with its axes in the order of `x.shape`; the kernel gives
    its coordinates in reverse. `swizzle` and `l2_promotion` are in bytes. A box is filled with
    zeros outside the array, or with NaN if `nan_fill`.

    It keeps `x` alive, and a launch reads or writes `x` as its code does. It does not wait.
    Raises `ArgumentError` for a layout that the hardware cannot describe, and
    `DeviceError` on a GPU older than Hopper.
    """

    def __init__(
        self,
        x: ArrayLike,
        box: Shape,
        *,
        swizzle: int = 0,
        l2_promotion: int = 0,
        nan_fill: bool = False,
    ) -> None:
        view = import_array(x, None)
        if view is None:
            raise ArgumentError(f"TensorMap: {not_on_device(x)}")
        self._view, self._box = view, elements.integers(box, "a box")
        try:
            described = TiledMap(
                _element(view.dtype, nan_fill),
                view._address,
                view.shape[::-1],
                _outer_strides(view)[::-1],
                _checked_box(view, self._box, swizzle)[::-1],
                _position("swizzle", swizzle, _SWIZZLES),
                _position("l2_promotion", l2_promotion, _PROMOTIONS),
                bool(nan_fill),
            )
        except ArgumentError as error:
            raise ArgumentError(f"TensorMap: {error}") from None
        context = view._block.context
        if context._properties.compute_capability < (9, 0):
            raise DeviceError(f"TensorMap needs Hopper or later; got {context._properties.name}")
        with ContextGuard(context):
            encoded = bytearray(active().encode_tensor_map(described))
        # Drivers set a bit that can make Blackwell fault on a small array with gaps.
        reach = sum((n - 1) * abs(step) for n, step in zip(view.shape, view.strides, strict=True))
        if reach + view.dtype.itemsize < _SMALL:
            encoded[_FAULTY_BIT // 8] &= ~(1 << _FAULTY_BIT % 8)
        self._bytes = bytes(encoded)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a TensorMap holds an address, so pickle its array instead")

    def __repr__(self) -> str:
        return f"<TensorMap of {dtypes.name(self._view.dtype)} {self._view.shape}, box {self._box}>"


def _element(dtype: np.dtype[Any], nan_fill: bool) -> str:
    name = "float32" if dtype == dtypes.tf32 else dtypes.name(dtype)
    if nan_fill and name not in _FLOATS:
        raise ArgumentError(f"nan_fill needs one of {', '.join(_FLOATS)}; got {name}")
    if dtype.itemsize not in (1, 2, 4, 8):
        raise ArgumentError(f"an element has 1, 2, 4 or 8 bytes; {name} has {dtype.itemsize}")
    return name if name in _FLOATS + _SIGNED else f"uint{8 * dtype.itemsize}"


def _outer_strides(view: View) -> tuple[int, ...]:
    """The strides of all axes but the last, whose elements have to be adjacent."""
    shape, itemsize = view.shape, view.dtype.itemsize
    if not 1 <= view.ndim <= _MOST_AXES or not all(1 <= n <= _LONGEST_AXIS for n in shape):
        raise ArgumentError(f"got shape {shape}, but 1 to 5 axes of 1 to 2**32 elements are needed")
    if view._address % _ALIGNMENT:
        raise ArgumentError(f"got the address {view._address:#x}, but one aligned to 16 is needed")
    if shape[-1] > 1 and view.strides[-1] != itemsize:
        raise ArgumentError(f"got strides {view.strides}, but the last axis must have no gaps")
    strides, reach = [], shape[-1] * itemsize
    for length, stride in zip(shape[-2::-1], view.strides[-2::-1], strict=True):
        if length == 1:  # Its stride can be anything, but the driver checks it all the same.
            stride = -(-reach // _ALIGNMENT) * _ALIGNMENT
        if stride % _ALIGNMENT or not 0 <= stride < _STRIDE_LIMIT:
            raise ArgumentError(
                f"got strides {view.strides}, but all but the last must be multiples of 16 bytes, "
                "from 0 to 2**40; pad the rows, and pass a slice"
            )
        strides.append(stride)
        reach = stride * length
    return tuple(strides[::-1])


def _checked_box(view: View, box: tuple[int, ...], swizzle: object) -> tuple[int, ...]:
    if len(box) != view.ndim or not all(1 <= length <= _LONGEST_BOX for length in box):
        raise ArgumentError(f"got the box {box}, but {view.ndim} lengths of 1 to 256 are needed")
    row = box[-1] * view.dtype.itemsize
    if row % _ALIGNMENT:
        raise ArgumentError(f"a row of the box has {row} bytes, which is no multiple of 16")
    if swizzle in range(_SWIZZLES[1], row):
        raise ArgumentError(f"a row of the box has {row} bytes, more than the swizzle of {swizzle}")
    if (nbytes := math.prod(box) * view.dtype.itemsize) > (room := _room(view)):
        raise ArgumentError(f"the box has {nbytes} bytes, but a block's shared memory has {room}")
    return box


def _room(view: View) -> int:
    return view._block.context._properties.max_shared_mem


def _position(name: str, value: int, allowed: tuple[int, ...]) -> int:
    if value not in allowed:
        raise ArgumentError(f"{name} must be one of {allowed}; got {brief(value)}")
    return allowed.index(value)
