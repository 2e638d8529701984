"""Casts from floats to integers, which a GPU clamps where the host's processor wraps."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...typing import HostArray
from .call import Call

# Where each function that converts its first argument takes the type, if it has a position.
_TYPE_POSITIONS: dict[str, int | None] = {
    **dict.fromkeys(("array", "asarray_chkfinite", "astype", "require"), 1),
    **dict.fromkeys(("ascontiguousarray", "asfortranarray"), 1),
    **dict.fromkeys(("cumprod", "cumsum", "nancumprod", "nancumsum"), 2),
    **dict.fromkeys(("nanprod", "nansum", "prod", "sum"), 2),
}
_JOINS = "concat", "concatenate", "hstack", "stack", "vstack"
# Where each function that writes into its first argument takes the values.
_VALUE_POSITIONS = {"fill": 1, "fill_diagonal": 1, "flat.set": 2, "put": 2, "put_along_axis": 2}


def for_type(values: Any, dtype: Any) -> Any:
    """An array of floats as integers of `dtype`, if it is such a type. Anything else is unchanged.

    The GPU converts only to 32 and 64 bits, so a narrower type wraps after the clamp. NaN gives 0
    if both types have at most 32 bits, and otherwise only the highest bit.
    """
    dtype = np.dtype(dtype)
    if (
        not isinstance(values, np.ndarray)
        or values.dtype.kind not in "fc"
        or dtype.kind not in "iu"
    ):
        return values
    wide = np.dtype(f"{dtype.kind}{max(dtype.itemsize, 4)}")
    limits, exact = np.iinfo(wide), values.real.astype(np.float64)
    result: HostArray = exact.astype(wide)
    result[exact <= limits.min] = limits.min
    result[exact >= limits.max] = limits.max
    has_64_bits = 8 in (wide.itemsize, values.real.itemsize)
    result[np.isnan(exact)] = (limits.min or limits.max // 2 + 1) if has_64_bits else 0
    return result.astype(dtype)


def deliver(values: HostArray, out: HostArray | None) -> HostArray:
    """The values, or `out` once they have been converted into it."""
    if out is None:
        return values
    if out.shape != values.shape:
        raise ValueError(f"Out shape is mismatched: {values.shape} is needed; got {out.shape}")
    np.copyto(out, for_type(values, out.dtype), "unsafe")
    return out


def with_cast_operands(call: Call) -> Call:
    """The call, with those device arrays already converted that it would cast to integers."""

    def convert(value: Any, dtype: Any) -> Any:
        if isinstance(value, list | tuple):
            return type(value)(convert(each, dtype) for each in value)
        return value if dtype is None or call.operand_for(value) is None else for_type(value, dtype)

    is_unsafe = call.get(2 if call.name == "copyto" else None, "casting") == "unsafe"
    if not call.args or not call.operands:
        return call
    if call.name in _TYPE_POSITIONS:
        return call.on(convert(call.first, call.get(_TYPE_POSITIONS[call.name], "dtype")))
    if call.name in _JOINS and is_unsafe:
        return call.on(convert(call.first, call.get(None, "dtype")))
    if isinstance(call.function, np.ufunc) and is_unsafe:
        inputs, outputs = call.args[: call.function.nin], call.args[call.function.nin :]
        return replace(call, args=convert(inputs, call.get(None, "dtype")) + outputs)
    if call.name in ("full", "full_like"):
        dtype = call.get(2, "dtype")
        dtype = call.first.dtype if dtype is None and call.name == "full_like" else dtype
        return call.having(1, "fill_value", convert(call.get(1, "fill_value"), dtype))
    position = 1 if call.name == "copyto" and is_unsafe else _VALUE_POSITIONS.get(call.name)
    if position is not None and position < len(call.args) and isinstance(call.first, np.ndarray):
        return call.having(position, "", convert(call.args[position], call.first.dtype))
    return call
