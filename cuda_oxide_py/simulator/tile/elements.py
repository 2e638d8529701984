"""Tile's element types: how NumPy holds each one, and how numbers round into it.

A tile is a NumPy array, or a NumPy scalar if it has no axes, and is never changed in place.
NumPy has no tfloat32 and no float8_e5m3fnu, so they are held as float32 and as raw bytes.
"""

from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from ... import dtypes
from ...compiler.tile_ir import Value
from ..arena import POISON


class Unsupported(Exception):
    """Names something that the interpreter cannot run."""


class Format(NamedTuple):
    """A binary floating-point format."""

    dtype: np.dtype[Any]
    fraction_bits: int
    min_exponent: int  # of the smallest normal number
    largest: float


def _format(scalar: Any) -> Format:
    info = ml_dtypes.finfo(scalar)
    return Format(np.dtype(scalar), info.nmant, info.minexp, float(info.max))


_NARROW = ("bfloat16", "float8_e4m3fn", "float8_e5m2", "float8_e8m0fnu", "float4_e2m1fn")
FLOATS = {
    **{name: _format(name) for name in ("float16", "float32", "float64")},
    **{name: _format(getattr(ml_dtypes, name)) for name in _NARROW},
    "tfloat32": Format(dtypes.float32, 10, -126, (2 - 2.0**-10) * 2.0**127),
    "float8_e5m3fnu": Format(dtypes.uint8, 3, -14, 114688.0),
}
_DTYPES = {
    **{name: format.dtype for name, format in FLOATS.items()},
    **{f"{sign}int{n}": np.dtype(f"{sign}int{n}") for sign in ("", "u") for n in (8, 16, 32, 64)},
    "bool_": dtypes.bool_,
    "address": dtypes.int64,
}
_TO_INTEGER: dict[str, Any] = {
    "RN": np.rint,
    "RZ": np.trunc,
    "RM": np.floor,
    "RP": np.ceil,
    "RA": lambda x: np.trunc(x) + np.trunc(2 * (x - np.trunc(x))),
}


def dtype_of(value: Value) -> np.dtype[Any]:
    """The dtype of the array that holds `value`."""
    if value.element not in _DTYPES:
        raise Unsupported(f"the element type {value.element}")
    return _DTYPES[value.element]


def holder(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The dtype in which an argument's memory is seen."""
    return {dtypes.tf32: dtypes.float32, dtypes.f8e5m3fnu: dtypes.uint8}.get(dtype, dtype)


def widen(tile: Any, element: str) -> Any:
    """The values of a tile as float64."""
    if element in ("tfloat32", "float8_e5m3fnu"):
        wrapper = dtypes.tf32 if element == "tfloat32" else dtypes.f8e5m3fnu
        tile = dtypes.to_floats(np.asarray(tile).view(wrapper))
    return tile.astype(np.float64)


def narrow(wide: Any, element: str, mode: str = "RN") -> Any:
    """Round float64 values to a floating-point element type, once."""
    if mode == "RN" and element in ("float16", "float32", "float64"):
        return wide.astype(element)
    dtype, fraction_bits, min_exponent, largest = FLOATS[element]
    exponent = np.maximum(np.frexp(wide)[1] - 1, min_exponent) - fraction_bits
    rounded = np.ldexp(_TO_INTEGER[mode](np.ldexp(wide, -exponent)), exponent)
    # A finite number that is rounded towards zero stays finite.
    low = -largest if mode in ("RZ", "RP") else -np.inf
    high = largest if mode in ("RZ", "RM") else np.inf
    rounded = np.where(np.isfinite(wide), np.clip(rounded, low, high), wide)
    if element == "float8_e5m3fnu":
        return dtypes.from_floats(rounded, dtypes.f8e5m3fnu).view(dtype)[()]
    if element == "float8_e8m0fnu":  # it has no zero
        rounded = np.maximum(rounded, 2.0**min_exponent)
    return rounded.astype(dtype)[()]


def constant(number: Any, value: Value) -> Any:
    """A tile of `value`'s type, from one number or from nested tuples of them."""
    if value.element in FLOATS:
        with np.errstate(all="ignore"):
            tile = narrow(np.array(number, np.float64), value.element)
    else:
        tile = np.array(number, object)
        if value.element != "bool_":
            tile = np.array(tile % 2**64, np.uint64)
        tile = tile.astype(dtype_of(value))
    return np.broadcast_to(tile, value.shape)[()]


def undefined(value: Value) -> Any:
    """A tile of poison, so that code which relies on an undefined value gets a wrong answer."""
    dtype = dtype_of(value)
    poison = np.frombuffer(bytes([1 if dtype == dtypes.bool_ else POISON]) * dtype.itemsize, dtype)
    return np.broadcast_to(poison[0], value.shape)[()]
