"""NumPy's assertions, for arrays on either side."""

import contextlib
import importlib
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..forwarding import Function
from ..methods import asnumpy

__all__ = [
    "AssertFunctionIsCalled",
    "assert_allclose",
    "assert_array_almost_equal",
    "assert_array_almost_equal_nulp",
    "assert_array_equal",
    "assert_array_less",
    "assert_array_list_equal",
    "assert_array_max_ulp",
    "assert_warns",
]


def _of_numpy(check: Function) -> Function:
    def on_host(actual: Any, desired: Any, *args: Any, **keywords: Any) -> None:
        __tracebackhide__ = True
        check(asnumpy(actual), asnumpy(desired), *args, **keywords)

    return on_host


assert_allclose = _of_numpy(np.testing.assert_allclose)
assert_array_almost_equal = _of_numpy(np.testing.assert_array_almost_equal)
assert_array_almost_equal_nulp = _of_numpy(np.testing.assert_array_almost_equal_nulp)
assert_array_less = _of_numpy(np.testing.assert_array_less)
assert_array_max_ulp = _of_numpy(np.testing.assert_array_max_ulp)


def require(condition: object, message: str) -> None:
    """Unlike `assert`, this also checks under `python -O`."""
    __tracebackhide__ = True
    if not condition:
        raise AssertionError(message)


def assert_array_equal(
    actual: Any, desired: Any, *args: Any, strides_check: bool = False, **keywords: Any
) -> None:
    __tracebackhide__ = True
    np.testing.assert_array_equal(asnumpy(actual), asnumpy(desired), *args, **keywords)
    if strides_check:
        ours, theirs = actual.strides, desired.strides
        require(ours == theirs, f"the strides differ: {ours} and {theirs}")


def assert_array_list_equal(
    xlist: Any, ylist: Any, err_msg: str = "", verbose: bool = True
) -> None:
    __tracebackhide__ = True
    kinds = type(xlist), type(ylist)
    require(kinds in ((list, list), (tuple, tuple)), f"two lists or tuples are needed; got {kinds}")
    require(len(xlist) == len(ylist), f"the lengths differ: {len(xlist)} and {len(ylist)}")
    for pair in zip(xlist, ylist, strict=True):
        assert_array_equal(*pair, err_msg=err_msg, verbose=verbose)


@contextlib.contextmanager
def assert_warns(expected: Any) -> Iterator[None]:
    with warnings.catch_warnings(record=True, action="always") as caught:
        yield
    require(any(issubclass(it.category, expected) for it in caught), f"no {expected} was given")


@contextlib.contextmanager
def AssertFunctionIsCalled(*args: Any, times_called: int = 1, **keywords: Any) -> Iterator[None]:
    with importlib.import_module("unittest.mock").patch(*args, **keywords) as mock:
        yield
    require(mock.call_count == times_called, f"{mock.call_count} calls, and not {times_called}")
