"""What NumPy accepts and CuPy does not. Code that relied on it would pass here and fail on a GPU."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .call import Call

_WIDE_INTEGERS = "int32 int64 uint32 uint64"
# The GPU has atomic instructions only for these.
_SCATTER_TYPES = {
    "add": f"{_WIDE_INTEGERS} float16 float32 float64",
    "subtract": "int32 uint32",
    **dict.fromkeys(("maximum", "minimum"), f"{_WIDE_INTEGERS} float32 float64"),
    **dict.fromkeys(("bitwise_and", "bitwise_or", "bitwise_xor"), _WIDE_INTEGERS),
}
_UFUNCS_WITH = {
    "accumulate": ("add", "multiply"),
    "at": tuple(_SCATTER_TYPES),
    "reduce": ("add", "multiply"),
    "reduceat": ("add",),
}


def check_ufunc_method(ufunc: str, method: str) -> None:
    if method in _UFUNCS_WITH and ufunc not in _UFUNCS_WITH[method]:
        having = ", ".join(_UFUNCS_WITH[method])
        raise NotImplementedError(f"CuPy has no {ufunc}.{method}; it has {method} for {having}")


def check_scatter(ufunc: str, dtype: np.dtype[Any]) -> None:
    check_ufunc_method(ufunc, "at")
    if dtype.name not in (types := _SCATTER_TYPES[ufunc].split()):
        raise TypeError(f"cupy.{ufunc}.at takes only {', '.join(types)}; got {dtype}")


def _has_complex(call: Call) -> bool:
    return any(map(np.iscomplexobj, call.args))


def _sorts_with_gaps(call: Call) -> bool:
    is_in_place = call.function in (np.ndarray.sort, np.ndarray.partition)
    return is_in_place and not call.first.flags.c_contiguous


def _joins_scalars(call: Call) -> bool:
    if call.name == "append":
        return call.get(2, "axis") is not None and np.ndim(call.first) == 0
    return call.get(1, "axis", 0) is not None and any(np.ndim(each) == 0 for each in call.first)


def _has_rank_outside(arrays: Any, *ranks: int) -> bool:
    return any(np.ndim(each) not in ranks for each in arrays)


# The functions, the test of a call, CuPy's exception, and what the functions do not take.
_LIMITS: list[tuple[str, Callable[[Call], Any], type[Exception], str]] = [
    (
        "clip logical_and logical_not logical_or logical_xor",
        _has_complex,
        TypeError,
        "complex numbers",
    ),
    ("partition sort", _sorts_with_gaps, NotImplementedError, "an array that is not in C order"),
    (
        "sort_complex",
        lambda call: not call.first.copy("K").flags.c_contiguous,
        NotImplementedError,
        "an array that is not in C order",
    ),
    ("append concat concatenate", _joins_scalars, TypeError, "arrays with no axes"),
    (
        "column_stack",
        lambda call: _has_rank_outside(call.first, 1, 2),
        ValueError,
        "arrays with other than one or two axes",
    ),
    (
        "meshgrid",
        lambda call: _has_rank_outside(call.args, 1),
        ValueError,
        "arrays with other than one axis",
    ),
    (
        "trim_zeros",
        lambda call: np.ndim(call.first) > 1,
        NotImplementedError,
        "an array with several axes",
    ),
    (
        "lexsort",
        lambda call: np.ndim(call.first) > 2,
        NotImplementedError,
        "keys with more than two axes",
    ),
    (
        "repeat",
        lambda call: np.ndim(call.first) == 0 and call.get(2, "axis") is not None,
        ValueError,
        "an axis of an array that has none",
    ),
    (
        "median nanmean",
        lambda call: np.size(call.first) == 0 and call.get(1, "axis") is None,
        ValueError,
        "an empty array",
    ),
]
_LIMIT_OF = {name: limit[1:] for limit in _LIMITS for name in limit[0].split()}


def check(call: Call) -> None:
    owner, _, method = call.name.rpartition(".")
    if isinstance(getattr(call.function, "__self__", None), np.ufunc):
        check_ufunc_method(call.function.__self__.__name__, method)
    if owner == "fft" and "out" in call.keywords:
        raise TypeError(f"cupy.{call.name} got an unexpected keyword argument 'out'")
    if call.name in _LIMIT_OF and call.operands:
        is_refused, error, what = _LIMIT_OF[call.name]
        if is_refused(call):
            raise error(f"CuPy's {call.name} does not take {what}")
