"""What NumPy accepts and CuPy does not. Code that used it would pass here and fail on a GPU."""

import functools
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


def _asks_for_unstable_sort(call: Call) -> bool:
    return call.get(2, "kind") not in (None, "stable")


def _has_number_out_of_range(call: Call) -> bool:
    values = call.args[1:] if call.name == "where" else (*call.args[:3], *call.keywords.values())
    values = tuple(each for each in values if each is not None)
    if not values or (dtype := np.result_type(*values)).kind not in "iu":
        return False
    limits = np.iinfo(dtype)
    return any(type(each) is int and not limits.min <= each <= limits.max for each in values)


def _has_huge_integer(call: Call) -> bool:
    return any(type(each) is int and not -(2**63) <= each < 2**64 for each in call.args)


def _needs_general_eigenvalues(call: Call) -> bool:
    matrix = call.first
    if call.name == "roots":
        terms = len(np.trim_zeros(matrix, "f")) if matrix.ndim == 1 else 0
        return terms > 3 or (terms == 3 and matrix[-1] != -matrix[-3])
    is_square = matrix.ndim == 2 and matrix.shape[0] == matrix.shape[1]
    return is_square and not np.array_equal(matrix, matrix.conj().T)


# The functions, the test of a call, CuPy's exception, and what the functions do not take.
_LIMITS: list[tuple[str, Callable[[Call], Any], type[Exception], str]] = [
    (
        "clip logical_and logical_not logical_or logical_xor",
        _has_complex,
        TypeError,
        "complex numbers",
    ),
    ("positive", lambda call: np.result_type(call.first) == np.bool_, TypeError, "bool"),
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
    ("argsort sort", _asks_for_unstable_sort, ValueError, "a `kind` other than 'stable'"),
    ("clip where", _has_number_out_of_range, OverflowError, "an integer that its type cannot hold"),
    (
        "equal greater greater_equal less less_equal not_equal",
        _has_huge_integer,
        OverflowError,
        "an integer of more than 64 bits",
    ),
    ("item", lambda call: len(call.args) > 1, TypeError, "an index"),
    ("pad", lambda call: call.get(2, "mode") == "median", ValueError, "the mode 'median'"),
    (
        "poly roots",
        _needs_general_eigenvalues,
        NotImplementedError,
        "an operand that needs the eigenvalues of a matrix that is not Hermitian",
    ),
    (
        "cupyx.scipy.signal.convolve cupyx.scipy.signal.correlate",
        lambda call: np.ndim(call.first) > 1 and call.get(3, "method", "auto") == "auto",
        NotImplementedError,
        "arrays with several axes, unless `method` is 'direct' or 'fft'",
    ),
]


@functools.cache
def _limits_of(name: str) -> list[tuple[Callable[[Call], Any], type[Exception], str]]:
    return [limit[1:] for limit in _LIMITS if name in limit[0].split()]


def check(call: Call) -> None:
    if isinstance(getattr(call.function, "__self__", None), np.ufunc):
        check_ufunc_method(call.function.__self__.__name__, call.function.__name__)
    for is_refused, error, what in _limits_of(call.name) if call.operands and call.args else ():
        if is_refused(call):
            raise error(f"CuPy's {call.name} does not take {what}")
