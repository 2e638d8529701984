"""Arrays for tests to start from. They have the values that CuPy's helpers give."""

import importlib
import math
from typing import Any

import numpy as np

from ..methods import asnumpy
from ..sparse import scipy_module

__all__ = [
    "generate_matrix",
    "shaped_arange",
    "shaped_linspace",
    "shaped_random",
    "shaped_reverse_arange",
    "shaped_sparse_random",
]


def _array(xp: Any, values: Any, dtype: Any, order: str = "C") -> Any:
    host = np.asarray(values).astype(dtype)
    return (xp or importlib.import_module("cupy")).array(host, order=order)


def _counting(shape: Any, dtype: Any, step: int) -> Any:
    counts = np.arange(1, math.prod(shape) + 1)[::step].reshape(shape)
    kind = np.dtype(dtype).kind
    return counts % 2 == 0 if kind == "b" else counts * (1 + 1j) if kind == "c" else counts


def shaped_arange(shape: Any, xp: Any = None, dtype: Any = np.float32, order: str = "C") -> Any:
    return _array(xp, _counting(shape, dtype, 1), dtype, order)


def shaped_reverse_arange(shape: Any, xp: Any = None, dtype: Any = np.float32) -> Any:
    return _array(xp, _counting(shape, dtype, -1), dtype)


def shaped_random(
    shape: Any,
    xp: Any = None,
    dtype: Any = np.float32,
    scale: float = 10,
    seed: Any = 0,
    order: str = "C",
) -> Any:
    state, kind = np.random.RandomState(seed), np.dtype(dtype).kind
    if kind == "b":
        return _array(xp, state.randint(0, 2, shape), dtype, order)
    real, imaginary = scale * state.random_sample((2, *shape))
    return _array(xp, real + 1j * imaginary if kind == "c" else real, dtype, order)


def shaped_linspace(
    start: float, stop: float, shape: Any, xp: Any = None, dtype: Any = np.float32
) -> Any:
    kind = np.dtype(dtype).kind
    first, last = max(start, 0) if kind in "bu" else start, min(stop, 1) if kind == "b" else stop
    return _array(xp, np.linspace(first, last, np.prod(shape, dtype=int)).reshape(shape), dtype)


def shaped_sparse_random(
    shape: Any,
    sp: Any = None,
    dtype: Any = np.float32,
    density: float = 0.01,
    format: str = "coo",
    seed: Any = 0,
) -> Any:
    host = scipy_module("sparse").random(*shape, density, random_state=seed)
    module = sp or importlib.import_module("cupyx.scipy.sparse")
    return module.coo_matrix(host.astype(dtype)).asformat(format)


def generate_matrix(
    shape: Any, xp: Any = None, dtype: Any = np.float32, *, singular_values: Any = None
) -> Any:
    """Random matrices with these singular values."""
    kind, wanted = np.dtype(dtype).kind, asnumpy(singular_values)
    if kind not in "fc" or wanted.dtype.kind not in "biuf":
        raise TypeError("a floating-point dtype and real singular_values are needed")
    if len(shape) < 2 or (wanted < 0).any():
        raise ValueError("two axes or more, and singular_values that are not negative, are needed")
    source = (xp or importlib.import_module("cupy")).random
    real, imaginary = asnumpy(source.randn(2, *shape))
    left, _, right = np.linalg.svd(real + 1j * imaginary if kind == "c" else real, False)
    return _array(xp, left * np.atleast_1d(wanted)[..., None, :] @ right, dtype)
