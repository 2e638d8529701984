"""Reductions and running sums, with CuPy's accuracy and layouts.

A GPU adds as a tree, so its error grows with the logarithm of the length. NumPy does so only along
the axis that is contiguous in memory. Along any other it adds one row at a time, and a sum of ones
in float16 stops at 2048. So the reduced axes are first made the contiguous ones. A running sum and
`einsum` have no such mode, and are done in double precision.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ...typing import HostArray
from .call import Call, Rule, axes_of, for_each
from .casts import deliver, for_type
from .layouts import (
    CUB_SHORTEST,
    Strided,
    einsum_layout,
    einsum_operands,
    reduces_in_fortran_order,
    stored,
)

_ADDING = "average linalg.norm mean nanmean nanstd nansum nanvar std sum var"
_WITH_TYPE = "mean nanmean nanprod nanstd nansum nanvar prod std sum var"
_WITHOUT_OUT = "average count_nonzero linalg.norm"
_CUB_AT_ANY_LENGTH = "amax amin max mean min prod ptp sum"
_CUB_WHEN_LONG = "all any argmax argmin count_nonzero nanmax nanmean nanmin nanprod nansum"


def _widened(value: Any) -> Any:
    is_inexact = isinstance(value, np.ndarray) and value.dtype.kind in "fc"
    return value.astype(np.promote_types(value.dtype, np.float64)) if is_inexact else value


def _is_fortran(call: Call, axis: Any) -> bool:
    host, dtype = call.first, call.get(2, "dtype") if call.name in _WITH_TYPE.split() else None
    if call.name in _CUB_WHEN_LONG.split():
        return reduces_in_fortran_order(host, axis, CUB_SHORTEST)
    if call.name not in _CUB_AT_ANY_LENGTH.split():
        return False
    if dtype is None and call.name == "mean":
        dtype = np.promote_types(host.dtype, "f") if host.dtype.kind in "fc" else float
    elif dtype is None and call.name in ("prod", "sum"):
        dtype = np.zeros(0, host.dtype).sum().dtype
    keeps_type = host.dtype != np.bool_ and (dtype is None or host.dtype == dtype)
    return reduces_in_fortran_order(host, axis, 1 if keeps_type else CUB_SHORTEST)


def _in_given_type(call: Call, axis: Any, dtype: np.dtype[Any]) -> Any:
    """CuPy's `mean`, `var` and `std` do not simply compute in the type that they are given."""
    host, plain = call.first, call.having(2, "dtype", None)
    if call.name == "mean":
        values = np.asarray(plain.on(_widened(host)).run())
    else:  # The mean has the operand's type, even if that is an integer.
        mean = _widened(host).mean(axis, keepdims=True).astype(host.dtype)
        wide = host.astype(np.promote_types(host.dtype, np.float64))
        values = np.asarray(plain.on(wide).having(None, "mean", mean).run())
        dtype = dtype if dtype.kind == "f" else np.dtype(np.float64)
    return for_type(values, dtype).astype(dtype)


def _in_layout(call: Call, axis: Any, result: Any) -> Any:
    is_fortran = np.ndim(result) > 1 and _is_fortran(call, axis)
    return Strided(np.asfortranarray(result)) if is_fortran else result


def _reduce(call: Call) -> Any:
    host, axis = call.first, call.get(2 if call.name == "linalg.norm" else 1, "axis")
    if not isinstance(host, np.ndarray) or not call.operands:
        return call.run()
    axes, out_position = axes_of(axis, host.ndim), 3 if call.name in _WITH_TYPE.split() else 2
    out = None if call.name in _WITHOUT_OUT.split() else call.get(out_position, "out")
    plain = call if out is None else call.having(out_position, "out", None)
    are_last = axes == tuple(range(host.ndim - len(axes), host.ndim))
    if call.name in _ADDING.split() and not (are_last and host.flags.c_contiguous):
        plain = plain.on(stored(host, axes))
    if out is not None and host.dtype.kind == out.dtype.kind == "f":
        plain = plain.on(plain.first.astype(np.promote_types(host.dtype, out.dtype), copy=False))
    dtype = call.get(2, "dtype") if call.name in ("mean", "std", "var") else None
    if dtype is not None and (call.name != "mean" or np.dtype(dtype).kind in "iu"):
        result = _in_given_type(plain, axis, np.dtype(dtype))
    else:
        result = plain.run()
    if out is not None:
        return deliver(np.asarray(result), out)
    return result if isinstance(result, tuple) else _in_layout(call, axis, result)


def _locate(call: Call) -> Any:
    """CuPy's `argmax` and `argmin` take several axes, and a type."""
    host, axis = call.first, call.get(1, "axis")
    is_method = call.function in (np.ndarray.argmax, np.ndarray.argmin)
    dtype, out = call.get(2 + is_method, "dtype"), call.get(3 - is_method, "out")
    axes = axes_of(axis, host.ndim)
    kept = [length for at, length in enumerate(host.shape) if at not in axes]
    count = math.prod(host.shape[at] for at in axes)
    merged = np.moveaxis(host, axes, range(-len(axes), 0)).reshape(*kept, count)
    found = np.asarray(call.function(merged, -1), dtype)
    found = np.expand_dims(found, axes) if call.get(4, "keepdims") else found
    return _in_layout(call, axis, found) if out is None else deliver(found, out)


def _scan_layout(values: HostArray, axis: int) -> HostArray:
    """CuPy scans the rows of a matrix. That is a copy unless the other axes can be merged."""
    try:
        np.reshape(np.moveaxis(values, axis, -1), (-1, values.shape[axis]), copy=False)
    except ValueError:
        return stored(values, [axis])
    return values


def _scan(call: Call) -> Any:
    host, axis, out = np.asarray(call.first), call.get(1, "axis"), call.get(3, "out")
    dtype = call.get(2, "dtype") if out is None else out.dtype
    if dtype is None:
        dtype = np.zeros(0, host.dtype).sum().dtype
    wide = _widened(for_type(host, dtype).astype(dtype))
    values = call.on(wide).having(2, "dtype", wide.dtype).having(3, "out", None).run()
    values = np.ascontiguousarray(values, dtype)
    if out is not None:
        return deliver(values, out) if axis is None else deliver(values, out)[...]
    return values if axis is None else Strided(_scan_layout(values, axis))


def _einsum(call: Call) -> Any:
    arrays = einsum_operands(call)
    dtype = np.result_type(*arrays)
    if len(arrays) == 1:  # If nothing is summed, the result is a view.
        result = call.run()
        if np.may_share_memory(result, arrays[0]):
            return result
        if arrays[0].ndim == 0 and result.dtype == dtype:
            return arrays[0][...]
    if dtype.char in "efF" and "dtype" not in call.keywords:
        result = replace(call, args=tuple(map(_widened, call.args))).run().astype(dtype)
    else:
        result = call.run()
    return einsum_layout(call, result) if result.ndim > 1 else result


def _as_method(method: str) -> Rule:
    """`add.reduce` is `sum`, except that its axis is 0 unless it is given."""

    def rule(call: Call) -> Any:
        call = call.having(1, "axis", call.get(1, "axis", 0))
        return RULES[method](replace(call, name=method, function=getattr(np, method)))

    return rule


RULES: dict[str, Rule] = {
    **for_each(f"{_ADDING} {_CUB_AT_ANY_LENGTH} {_CUB_WHEN_LONG}", _reduce),
    **for_each("argmax argmin", _locate),
    **for_each("cumprod cumsum nancumprod nancumsum", _scan),
    "add.accumulate": _as_method("cumsum"),
    "add.reduce": _as_method("sum"),
    "einsum": _einsum,
    "multiply.accumulate": _as_method("cumprod"),
    "multiply.reduce": _as_method("prod"),
}
