"""Element types, and the three independent contracts that an operation can ask of one.

    DeviceCopy     plain bytes: raw buffers, pinned buffers, copies, by-value arguments
    DType          a tensor element: tensors and Tile arguments
    AnyBitPattern  DeviceCopy with no bool inside: both sides of a cast

Every name here is a `numpy.dtype`. The scalar wrappers only store bits; `from_floats` and
`to_floats` convert on the host. Those that ml_dtypes lacks are records of one field, named
after the type, so that NumPy never mistakes their bits for an integer's value.
"""

from typing import Any as _Any

import ml_dtypes as _ml
import numpy as _np
import numpy.typing as _npt

from .errors import ArgumentError as _ArgumentError
from .support import nesting as _nesting

__all__ = [
    "bf16",
    "bool_",
    "complex64",
    "complex128",
    "f4e2m1fnx2",
    "f8e4m3fn",
    "f8e5m2",
    "f8e5m3fnu",
    "f8e8m0fnu",
    "float16",
    "float32",
    "float64",
    "from_floats",
    "int8",
    "int16",
    "int32",
    "int64",
    "is_any_bit_pattern",
    "is_device_copy",
    "is_dtype",
    "name",
    "tf32",
    "to_floats",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]

bool_ = _np.dtype("bool")
int8, int16, int32, int64 = (_np.dtype(f"int{bits}") for bits in (8, 16, 32, 64))
uint8, uint16, uint32, uint64 = (_np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64))
float16, float32, float64 = (_np.dtype(f"float{bits}") for bits in (16, 32, 64))
complex64, complex128 = _np.dtype("complex64"), _np.dtype("complex128")

# Each wrapper is DeviceCopy for the reason beside it: it has no padding, owns nothing, and
# gives every bit pattern a meaning.
bf16 = _np.dtype(_ml.bfloat16)  # the top half of a float32
tf32 = _np.dtype([("tf32", "u4")], align=True)  # a float32 whose 13 low bits the hardware ignores
f8e4m3fn = _np.dtype(_ml.float8_e4m3fn)  # 254 finite values and two NaNs
f8e5m2 = _np.dtype(_ml.float8_e5m2)  # the top half of a float16
f8e8m0fnu = _np.dtype(_ml.float8_e8m0fnu)  # 255 powers of two and a NaN; zero bits are 2**-127
f8e5m3fnu = _np.dtype([("f8e5m3fnu", "u1")])  # 255 unsigned values and a NaN
f4e2m1fnx2 = _np.dtype([("f4e2m1fnx2", "u1")])  # two finite values, the first in the low nibble

_WRAPPERS: dict[_np.dtype[_Any], str] = {
    bf16: "bf16",
    tf32: "tf32",
    f8e4m3fn: "f8e4m3fn",
    f8e5m2: "f8e5m2",
    f8e8m0fnu: "f8e8m0fnu",
    f8e5m3fnu: "f8e5m3fnu",
    f4e2m1fnx2: "f4e2m1fnx2",
}
_ELEMENTS = frozenset(
    map(
        _np.dtype,
        ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"],
    )
).union(_WRAPPERS)


def _parse(dtype: _Any) -> _np.dtype[_Any] | None:
    """None if it is no dtype. Raises `ArgumentError` for one that is past the limits."""
    _nesting.check_dtype(dtype)
    try:
        parsed = None if dtype is None else _np.dtype(dtype)
    except (TypeError, ValueError):
        return None
    if parsed is not dtype:
        _nesting.check_dtype(parsed)
    return parsed


def _leaves(dtype: _np.dtype[_Any]) -> list[_np.dtype[_Any]]:
    if dtype.subdtype is not None:
        return _leaves(dtype.base)
    if dtype.names is None or dtype in _WRAPPERS:
        return [dtype]
    return [leaf for field in dtype.names for leaf in _leaves(dtype[field])]


def is_dtype(dtype: _Any) -> bool:
    """Whether `dtype` can be a tensor's element: a number, bool or a scalar wrapper."""
    return _parse(dtype) in _ELEMENTS


def is_device_copy(dtype: _Any) -> bool:
    """Whether `dtype` is plain bytes: tensor elements, raw bytes, and records or arrays of them."""
    parsed = _parse(dtype)
    return (
        parsed is not None
        and parsed.itemsize > 0
        and all(leaf in _ELEMENTS or leaf.type is _np.void for leaf in _leaves(parsed))
    )


def is_any_bit_pattern(dtype: _Any) -> bool:
    """Whether any bytes are a valid `dtype`, so that casts may read and write them."""
    return is_device_copy(dtype) and bool_ not in _leaves(_np.dtype(dtype))


def name(dtype: _npt.DTypeLike) -> str:
    """The short name of `dtype`, as this module and the error messages spell it."""
    _nesting.check_dtype(dtype)
    _nesting.check_dtype(parsed := _np.dtype(dtype))
    return _WRAPPERS.get(parsed) or str(parsed)


def _e5m3_values() -> _npt.NDArray[_np.float32]:
    exponent, mantissa = _np.divmod(_np.arange(256), 8)
    values = _np.where(exponent, 8 + mantissa, 2 * mantissa) * 2.0 ** (exponent - 18)
    values[255] = _np.nan
    return _np.asarray(values, float32)


def _round_to_e5m3(values: _npt.NDArray[_np.float64]) -> _npt.NDArray[_Any]:
    # 122880 is what the NaN's code would hold, so overflow rounds to NaN as it does in f8e4m3fn.
    steps = _np.concatenate([_e5m3_values()[:255], [122880.0]])
    middles = (steps[:-1] + steps[1:]) / 2
    below, above = (_np.searchsorted(middles, values, side) for side in ("left", "right"))
    return _np.where(values >= 0, _np.where(below % 2, above, below), 255).astype(uint8)


def _narrowed(values: _npt.NDArray[_np.float64]) -> _npt.NDArray[_Any]:
    """As float32, rounded to odd, so that rounding once more cannot mistake a value for a tie."""
    with _np.errstate(over="ignore"):
        near = values.astype(float32)
    bits = near.view(uint32) - (abs(near) > abs(values))
    return _np.asarray(bits | (near != values), uint32).view(float32)


def _round_to_tf32(values: _npt.NDArray[_np.float64]) -> _npt.NDArray[_Any]:
    bits = _narrowed(values).view(uint32).astype(uint64)
    rounded = (bits + 0xFFF + (bits >> 13 & 1)) & 0xFFFFE000
    return _np.where(_np.isnan(values), 0x7FC00000, rounded).astype(uint32)


def from_floats(values: _npt.ArrayLike, dtype: _npt.DTypeLike) -> _npt.NDArray[_Any]:
    """Round host floats to a floating-point `dtype`, ties to even.

    `f4e2m1fnx2` packs pairs along the last axis, whose length must be even.
    """
    _nesting.check_dtype(dtype)
    _nesting.check_host_values(values)
    floats, target = _np.asarray(values), _np.dtype(dtype)
    if floats.dtype in _WRAPPERS:
        floats = to_floats(floats)
    elif floats.dtype.kind not in "biufO":
        raise _ArgumentError(f"from_floats needs real numbers; got {name(floats.dtype)}")
    floats = _np.asarray(floats, float64)
    if target == tf32:
        return _round_to_tf32(floats).view(tf32)
    if target == f8e5m3fnu:
        return _round_to_e5m3(floats).view(f8e5m3fnu)
    if target == f4e2m1fnx2:
        if floats.ndim == 0 or floats.shape[-1] % 2:
            raise _ArgumentError(
                f"f4e2m1fnx2 packs pairs, so the last axis must be even; got shape {floats.shape}"
            )
        if _np.isnan(floats).any():
            raise _ArgumentError("f4e2m1fnx2 has no NaN")
        nibbles = _narrowed(floats).astype(_ml.float4_e2m1fn).view(uint8) & 0xF
        return _np.ascontiguousarray(nibbles[..., ::2] | nibbles[..., 1::2] << 4).view(f4e2m1fnx2)
    if target not in _WRAPPERS and target.kind != "f":
        raise _ArgumentError(f"from_floats needs a floating-point dtype; got {name(target)}")
    return (_narrowed(floats) if target in _WRAPPERS else floats).astype(target)


def to_floats(array: _npt.ArrayLike) -> _npt.NDArray[_Any]:
    """The exact values of a floating-point host array, as float32 (float64 stays as it is).

    `f4e2m1fnx2` doubles the last axis.
    """
    _nesting.check_host_values(array)
    bits = _np.asarray(array)
    if bits.dtype == tf32:
        return _np.asarray(bits.view(uint32) & _np.uint32(0xFFFFE000)).view(float32)
    if bits.dtype == f8e5m3fnu:
        return _np.asarray(_e5m3_values()[bits.view(uint8)])
    if bits.dtype == f4e2m1fnx2:
        packed = _np.atleast_1d(bits).view(uint8)
        pairs = _np.stack([packed & 0xF, packed >> 4], axis=-1).view(_ml.float4_e2m1fn)
        return _np.asarray(pairs, float32).reshape(*packed.shape[:-1], 2 * packed.shape[-1])
    if bits.dtype not in _WRAPPERS and bits.dtype.kind != "f":
        raise _ArgumentError(f"to_floats needs a floating-point array; got {name(bits.dtype)}")
    return bits if bits.dtype == float64 else bits.astype(float32)
