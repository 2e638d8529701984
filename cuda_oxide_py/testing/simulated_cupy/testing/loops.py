"""The `for_...` decorators, which run one test for each of several types, orders or axes."""

import functools
import inspect
import itertools
import os
import sys
import unittest
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ..forwarding import Function

__all__ = [
    "for_CF_orders",
    "for_all_dtypes",
    "for_all_dtypes_combination",
    "for_complex_dtypes",
    "for_contiguous_axes",
    "for_dtypes",
    "for_dtypes_combination",
    "for_float_dtypes",
    "for_int_dtypes",
    "for_int_dtypes_combination",
    "for_orders",
    "for_signed_dtypes",
    "for_signed_dtypes_combination",
    "for_unsigned_dtypes",
    "for_unsigned_dtypes_combination",
]
Decorator = Callable[[Function], Function]
_SIGNED, _UNSIGNED = "bhilq", "BHILQ"


def skips() -> tuple[type[BaseException], ...]:
    pytest = sys.modules.get("pytest")
    return (unittest.SkipTest, pytest.skip.Exception) if pytest else (unittest.SkipTest,)


def supplying(test: Function, names: Iterable[str], wrapper: Function) -> Function:
    """The wrapper as the test. pytest must not take the arguments that it supplies for fixtures."""
    signature = inspect.signature(functools.partial(test, **dict.fromkeys(names)))
    vars(functools.update_wrapper(wrapper, test))["__signature__"] = signature
    return wrapper


def _for_each(
    names: Sequence[str],
    rows: Callable[[dict[str, Any]], Iterable[Sequence[Any]]],
    survives_skips: bool = False,
) -> Decorator:
    """`rows` gives the values of the names for each run, given the test's other keywords."""

    def decorate(test: Function) -> Function:
        def run_each(*args: Any, **keywords: Any) -> None:
            __tracebackhide__ = True
            for row in rows(keywords):
                case = dict(zip(names, row, strict=True))
                try:
                    test(*args, **keywords | case)
                except skips():
                    if not survives_skips:
                        raise
                except Exception as error:
                    error.add_note(f"with {case}")
                    raise

        return supplying(test, names, run_each)

    return decorate


def _types(codes: Iterable[Any]) -> list[type]:
    return [np.dtype(code).type for code in codes]


def _floats(no_float16: bool) -> str:
    return "df" if no_float16 else "dfe"


def _integers(no_bool: bool) -> str:
    return _SIGNED + _UNSIGNED + ("" if no_bool else "?")


def _all(no_float16: bool, no_bool: bool, no_complex: bool) -> str:
    return _floats(no_float16) + _integers(no_bool) + ("" if no_complex else "FD")


def for_dtypes(dtypes: Iterable[Any], name: str = "dtype") -> Decorator:
    return for_dtypes_combination(_types(dtypes), [name], full=True)


def for_all_dtypes(
    name: str = "dtype", no_float16: bool = False, no_bool: bool = False, no_complex: bool = False
) -> Decorator:
    return for_dtypes(_all(no_float16, no_bool, no_complex), name)


def for_float_dtypes(name: str = "dtype", no_float16: bool = False) -> Decorator:
    return for_dtypes(_floats(no_float16), name)


def for_int_dtypes(name: str = "dtype", no_bool: bool = False) -> Decorator:
    return for_dtypes(_integers(no_bool), name)


for_signed_dtypes = functools.partial(for_dtypes, _SIGNED)
for_unsigned_dtypes = functools.partial(for_dtypes, _UNSIGNED)
for_complex_dtypes = functools.partial(for_dtypes, "FD")


def for_dtypes_combination(
    types: Iterable[Any], names: Sequence[str] = ("dtype",), full: bool | None = None
) -> Decorator:
    """Short of `full`, each type meets itself and its neighbours. CuPy picks those at random."""
    listed = list(types)
    if full is None:
        full = os.environ.get("CUPY_TEST_FULL_COMBINATION", "0") != "0"
    count = len(listed)
    places: Iterable[tuple[int, ...]] = itertools.product(range(count), repeat=len(names))
    if not full:
        places = dict.fromkeys(
            tuple((first + step * place) % count for place in range(len(names)))
            for step in (0, 1)
            for first in range(count)
        )
    rows = [[listed[place] for place in row] for row in places]
    return _for_each(names, lambda keywords: rows, survives_skips=True)


def for_all_dtypes_combination(
    names: Sequence[str] = ("dtype",),
    no_float16: bool = False,
    no_bool: bool = False,
    full: bool | None = None,
    no_complex: bool = False,
) -> Decorator:
    return for_dtypes_combination(_types(_all(no_float16, no_bool, no_complex)), names, full)


def for_int_dtypes_combination(
    names: Sequence[str] = ("dtype",), no_bool: bool = False, full: bool | None = None
) -> Decorator:
    return for_dtypes_combination(_types(_integers(no_bool)), names, full)


for_signed_dtypes_combination = functools.partial(for_dtypes_combination, _types(_SIGNED))
for_unsigned_dtypes_combination = functools.partial(for_dtypes_combination, _types(_UNSIGNED))


def for_orders(orders: Sequence[Any], name: str = "order") -> Decorator:
    return _for_each([name], lambda keywords: zip(orders))


for_CF_orders = functools.partial(for_orders, (None, *"CFcf"))


def for_contiguous_axes(name: str = "axis") -> Decorator:
    """Each run of axes that is contiguous in an array of the test's `shape` and `order`."""

    def runs(keywords: dict[str, Any]) -> Iterable[Sequence[Any]]:
        axes, order = tuple(range(len(keywords["shape"]))), keywords["order"]
        if order not in ("C", "c", "F", "f"):
            raise ValueError(f"the test's order must be C or F; got {order!r}")
        return zip(axes[axis:] if order in "Cc" else axes[: axis + 1] for axis in axes)

    return _for_each([name], runs)
