"""Indexing as in CuPy, where an element is a view and an array of indices wraps around."""

from typing import Any

import numpy as np

from ...simulator.memory import carry_marks, mark_written
from .array import ndarray, upload, view_in
from .casts import for_type
from .forwarding import HostCall, is_foreign, leaves, unsupported
from .order import wait_to_touch
from .refusals import check_scatter


def _parts(key: object) -> list[Any]:
    """The key with an ellipsis, so that NumPy gives no scalar, and with its lists as arrays."""
    parts = [_part(each) for each in (key if isinstance(key, tuple) else (key,))]
    return parts if any(each is ... for each in parts) else [*parts, ...]


def _part(part: Any) -> Any:
    if isinstance(part, slice):
        return slice(*(n if n is None else int(n) for n in (part.start, part.stop, part.step)))
    if isinstance(part, list | tuple | range):
        if devices := [each for each in leaves(part) if isinstance(each, ndarray)]:
            wait_to_touch("indexing", devices)
        indices = np.asarray(HostCall("indexing").to_host(part))
        return indices if indices.size else indices.astype(np.intp)
    return part


def _is_basic(parts: list[Any]) -> bool:
    return not any(isinstance(each, ndarray | np.ndarray | bool | np.bool_) for each in parts)


def _axes_taken(part: Any) -> int:
    if part is None or part is ... or isinstance(part, bool):
        return 0
    return int(part.ndim) if getattr(part, "dtype", None) == np.bool_ else 1


def _wrapped(parts: list[Any], shape: tuple[int, ...]) -> tuple[Any, ...]:
    """The key for NumPy. Call it after the wait, since it reads the indices."""
    key, axis = [], 0
    for part in parts:
        index = part._host if isinstance(part, ndarray) else part
        is_indices = isinstance(index, np.ndarray) and index.dtype.kind in "iu"
        if is_indices and 0 <= axis < len(shape) and shape[axis]:
            index = np.asarray(index.astype(np.intp) % shape[axis])
        key.append(index)
        axis += len(shape) - sum(map(_axes_taken, parts)) if part is ... else _axes_taken(part)
    return tuple(key)


def _devices(*values: object) -> list[ndarray]:
    return [each for each in values if isinstance(each, ndarray)]


def get_item(array: ndarray, key: object) -> ndarray:
    parts = _parts(key)
    if _is_basic(parts):
        host = array._host[key if isinstance(key, str) else tuple(parts)]  # A string names a field.
        view = view_in(array, host)
        return upload(host) if view is None else view  # An empty slice may be past the end.
    wait_to_touch("indexing", _devices(array, *parts))
    return upload(np.asarray(array._host[_wrapped(parts, array.shape)]))


def _converted(value: Any, target: ndarray) -> Any:
    """What is written for a value. NumPy converts one on the host, and the GPU any other."""
    return for_type(value._host, target.dtype) if isinstance(value, ndarray) else value


def _assign(target: ndarray, value: Any) -> None:
    """Only a device array or one number can be assigned to a view."""
    if isinstance(value, ndarray):
        wait_to_touch("an assignment", [value], [target])
        np.copyto(target._host, _converted(value, target), "unsafe")
        if value.dtype == target.dtype:
            return carry_marks(target._host, value._host)
    elif np.size(value) != 1:
        raise ValueError("non-scalar numpy.ndarray cannot be used for fill")
    else:
        wait_to_touch("an assignment", write=[target])
        target._host[...] = np.reshape(value, ()) if np.ndim(value) else value
    mark_written(target._host)


def set_item(array: ndarray, key: object, value: Any) -> None:
    if is_foreign(value):
        raise unsupported("an assignment", value)
    parts = _parts(key)
    with np.errstate(all="ignore"):
        if _is_basic(parts):
            return _assign(get_item(array, key), value)
        wait_to_touch("an assignment", _devices(value, *parts), [array])
        index = _wrapped(parts, array.shape)
        array._host[index] = _converted(value, array)
    mark_written(array._host)


def scatter(ufunc: np.ufunc, array: ndarray, key: object, value: Any) -> None:
    """`cupy.add.at`, `cupyx.scatter_add` and their like."""
    if not isinstance(array, ndarray):
        raise unsupported(f"cupy.{ufunc.__name__}.at", array)
    check_scatter(ufunc.__name__, array.dtype)
    parts = _parts(key)
    wait_to_touch("a scatter", _devices(value, *parts), [array])
    index = _wrapped(parts, array.shape)
    with np.errstate(all="ignore"):
        ufunc.at(array._host, index, np.asarray(_converted(value, array)).astype(array.dtype))
    mark_written(array._host)
