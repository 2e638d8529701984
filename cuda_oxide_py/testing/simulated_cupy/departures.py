"""Makes a call of NumPy or SciPy give what CuPy gives, where a plain call would not.

Each family of functions has a file of rules, and the odd ones out are here. A table of CuPy's own
answers, in `tests/testing/cupy_table`, holds all of them to what a GPU does.
"""

import math
from typing import Any

import numpy as np

from . import algebra, fourier, layouts, refusals, sums
from .arithmetic import run_ufunc
from .call import Call, Rule, for_each
from .casts import with_cast_operands


def _diag(call: Call) -> Any:
    """It is a copy, though `diagonal` is a view."""
    return call.run().copy()


def _round(call: Call) -> Any:
    """Older versions of NumPy return an array of integers itself."""
    result = call.run()
    return result.copy() if result is call.first and call.get(2, "out") is None else result


def _trim_zeros(call: Call) -> Any:
    return call.run() if np.ndim(call.first) else call.first


def _flip(call: Call) -> Any:
    result = call.run()
    return call.first[...] if isinstance(result, np.generic) else result


def _itself_if_unmoved(call: Call) -> Any:
    result = call.run()
    is_unmoved = (result.shape, result.strides) == (call.first.shape, call.first.strides)
    return call.first if is_unmoved else result


def _as_list(call: Call) -> Any:
    result = call.run()
    return list(result) if isinstance(result, tuple) else result


def _in_smallest_float(call: Call) -> Any:
    """These are ufuncs in CuPy, so a small integer gives a small float."""
    given = np.asarray(call.first)
    dtype = np.promote_types(given.dtype, np.float16)
    return call.run() if given.dtype == dtype else np.asarray(call.run(), dtype)


def _arange(call: Call) -> Any:
    """CuPy converts the start and the step to the type, where NumPy converts two elements."""
    result = call.run()
    if result.dtype.kind not in "iu" or result.size < 2:
        return result
    step = call.get(2, "step") or 1
    return (result[0] + np.arange(result.size) * math.trunc(float(step))).astype(result.dtype)


def _linspace(call: Call) -> Any:
    result = call.run()
    if isinstance(result, tuple) and not call.operands:
        return result[0], result[1].item() if isinstance(result[1], np.generic) else result[1]
    return result


def _histogram(call: Call) -> Any:
    """Weights are added in 64 bits, whatever their type."""
    weights = call.get(4, "weights")
    if isinstance(weights, np.ndarray):
        wide = {"f": np.float64, "c": np.complex128}.get(weights.dtype.kind, np.int64)
        call = call.having(4, "weights", weights.astype(wide))
    return call.run()


def _unwrap(call: Call) -> Any:
    """It has its operand's layout, which newer versions of NumPy do not keep."""
    result = call.run()
    laid_out = np.empty_like(call.first, result.dtype)
    laid_out[...] = result
    return laid_out


def _unique_values(call: Call) -> Any:
    """They are sorted, which NumPy no longer promises."""
    return np.sort(call.run())


_RULES: dict[str, Rule] = {
    **algebra.RULES,
    **fourier.RULES,
    **layouts.RULES,
    **sums.RULES,
    **for_each("T moveaxis rollaxis", _itself_if_unmoved),
    **for_each("gradient ogrid.index", _as_list),
    **for_each("i0 sinc", _in_smallest_float),
    **for_each("around round", _round),
    "arange": _arange,
    "diag": _diag,
    "flip": _flip,
    "histogram": _histogram,
    "linspace": _linspace,
    "trim_zeros": _trim_zeros,
    "unique_values": _unique_values,
    "unwrap": _unwrap,
}


def perform(call: Call) -> Any:
    refusals.check(call)
    call = with_cast_operands(call)
    if isinstance(call.function, np.ufunc):
        return run_ufunc(call)
    return _RULES.get(call.name, Call.run)(call) if call.args else call.run()
