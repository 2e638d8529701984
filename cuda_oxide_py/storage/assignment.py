"""What `x[key] = value` makes of its value: NumPy's broadcasting, with no silent loss."""

from typing import Any

import numpy as np

from .. import dtypes
from ..errors import ArgumentError
from ..interop.imports import import_array
from ..views import elements
from ..views.view import View
from . import transfer


def is_element(value: object, dtype: np.dtype[Any]) -> bool:
    """Whether it is one value for every element, as `fill` takes it."""
    if isinstance(value, tuple | list):
        return isinstance(value, tuple) and not dtypes.is_dtype(dtype)
    return isinstance(value, np.generic | int | float | complex)


def source_for(target: View, value: Any) -> Any:
    """An array of the target's shape and type. Device memory is neither copied nor converted."""
    target = transfer.expanded(target)
    is_exact = getattr(value, "shape", None) == target.shape and not isinstance(value, np.ndarray)
    if is_exact or hasattr(value, "__cuda_oxide_use__"):
        return value
    view = None if isinstance(value, np.ndarray) else import_array(value, None)
    if view is None:
        host = _converted(value, target.dtype)
        return np.broadcast_to(host.reshape(_fitted(host.shape, target.shape)), target.shape)
    view = transfer.expanded(view)
    lengths = _fitted(view.shape, target.shape)
    strides = ((0,) * target.ndim + view.strides)[view.ndim :]
    steps = [0 if n == 1 else stride for n, stride in zip(lengths, strides, strict=True)]
    return view._derive(View, shape=target.shape, strides=steps)


def _fitted(shape: tuple[int, ...], target: tuple[int, ...]) -> tuple[int, ...]:
    """The shape with leading ones added or dropped, to have the target's number of axes."""
    padded = (1,) * len(target) + shape
    dropped, kept = padded[: len(shape)], padded[len(shape) :]
    if set(dropped) - {1} or any(n not in (1, m) for n, m in zip(kept, target, strict=True)):
        raise ArgumentError(f"a value with shape {shape} cannot be broadcast to {target}")
    return kept


def _converted(value: object, dtype: np.dtype[Any]) -> Any:
    host = transfer.to_numpy(value, None if dtypes.is_dtype(dtype) else dtype)
    if host.dtype == dtype or not host.size:
        return host.astype(dtype, copy=False)
    # The extremes are checked as `fill` would check them.
    numbers = dtypes.to_floats(host) if elements.is_wrapper(host.dtype) else host
    finite = numbers[np.isfinite(numbers)] if numbers.dtype.kind in "fc" else numbers
    known = finite.size and numbers.dtype.kind in "biufc"
    for extreme in (finite.min(), finite.max()) if known else (numbers.flat[0],):
        elements.element_bytes(extreme, dtype)
    return transfer.converted(host, dtype)
