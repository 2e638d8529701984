"""What arrays and pointers can do, added to their classes here because it needs `forwarding.py`."""

import ctypes
import operator
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partialmethod
from typing import Any

import numpy as np

from ...simulator.memory import mark_written
from ...typing import HostArray
from . import indexing
from .array import ndarray, shared, upload
from .forwarding import Function, HostCall, forward, is_foreign
from .memory import MemoryPointer, host_bytes
from .order import wait_to_touch
from .shared_names import SHARED
from .streams import Stream, get_device_id

_METHODS = """
    all any argmax argmin argpartition argsort astype choose clip compress conj conjugate copy
    cumprod cumsum diagonal dot fill flatten item max mean min nonzero partition prod put ravel
    repeat reshape round searchsorted sort squeeze std sum swapaxes take tolist trace transpose var
    view
"""
_ARITHMETIC = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "matmul": np.matmul,
    "truediv": np.divide,
    "floordiv": np.floor_divide,
    "mod": np.remainder,
    "divmod": np.divmod,
    "pow": np.power,
    "lshift": np.left_shift,
    "rshift": np.right_shift,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}
_COMPARISONS = {
    "lt": np.less,
    "le": np.less_equal,
    "eq": np.equal,
    "ne": np.not_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}
_UNARY = {"neg": np.negative, "pos": np.positive, "abs": np.absolute, "invert": np.invert}


def array(
    obj: object,
    dtype: Any = None,
    copy: bool | None = True,
    order: Any = "K",
    subok: bool = False,
    ndmin: int = 0,
    *,
    blocking: bool = False,
) -> Any:
    """CuPy's, which copies what is on another device even when it is asked not to copy."""
    if subok:
        raise NotImplementedError("CuPy's array does not take subok=True")
    elsewhere = isinstance(obj, ndarray) and obj.data.device_id != get_device_id()
    if isinstance(obj, np.ndarray) and order in (None, "K", "A"):
        order = "F" if obj.flags.fnc else "C"  # An upload keeps no other order of axes.
    settings = {"copy": bool(copy or elsewhere) or None, "order": order, "ndmin": ndmin}
    return HostCall("cupy.array").run(np.array, (obj, dtype), settings)


array.__module__ = "cupy"  # So a pickle of an array also opens with CuPy itself.


def asarray(
    a: object, dtype: Any = None, order: Any = None, *, copy: Any = None, blocking: bool = False
) -> Any:
    result = array(a, dtype, copy, order)
    if copy is False and isinstance(a, ndarray | np.ndarray) and result is not a:
        raise ValueError("this conversion needs a copy, and copy=False forbids one")
    return result


def get(
    self: ndarray,
    stream: Stream | None = None,
    order: Any = "C",
    out: HostArray | None = None,
    blocking: bool = True,
) -> HostArray:
    if out is not None:
        _check_host_twin(self, out)
    with stream or nullcontext():
        wait_to_touch("ndarray.get", [self])
    if out is None:
        return np.array(self._host, order=order)
    out[...] = self._host
    return out


def asnumpy(
    a: Any, stream: Any = None, order: Any = "C", out: Any = None, *, blocking: bool = True
) -> Any:
    if isinstance(a, ndarray) or is_foreign(a):
        return get(shared(a) if is_foreign(a) else a, stream, order, out)
    if out is None:
        return np.asarray(a, order=order)
    out[...] = a
    return out


def _check_host_twin(self: ndarray, host: object) -> None:
    if not isinstance(host, np.ndarray) or host.dtype != self.dtype:
        found = getattr(host, "dtype", None) if isinstance(host, np.ndarray) else type(host)
        raise TypeError(f"a numpy.ndarray of {self.dtype} is needed; got {found}")
    if host.shape != self.shape:
        raise ValueError(f"Shape mismatch: {self.shape} is needed; got {host.shape}")


def _set(self: ndarray, arr: HostArray, stream: Stream | None = None) -> None:
    _check_host_twin(self, arr)
    if not self.flags.forc:
        raise RuntimeError("Cannot set to non-contiguous array")
    with stream or nullcontext():
        wait_to_touch("ndarray.set", write=[self])
    self._host[...] = arr
    mark_written(self._host)


def _iterate(self: ndarray) -> Iterator[ndarray]:
    return (indexing.get_item(self, index) for index in range(len(self)))


def _on_host(function: Function) -> Function:
    return lambda self, *args: function(get(self), *args)


def _equals_only_itself(value: object) -> bool:
    return value is None or (type(value).__eq__ is object.__eq__ and not is_foreign(value))


def _operator(ufunc: np.ufunc, reflected: bool = False, in_place: bool = False) -> Function:
    function = forward(ufunc, f"cupy.{ufunc.__name__}")

    def method(self: ndarray, *others: object) -> Any:
        if any(getattr(other, "__array_ufunc__", True) is None for other in others):
            return NotImplemented  # The other operand has asked to do it itself.
        if ufunc in (np.equal, np.not_equal) and _equals_only_itself(others[0]):
            return upload(np.full(self.shape, ufunc is np.not_equal))
        operands = (*others, self) if reflected else (self, *others)
        return function(*operands, self) if in_place else function(*operands)

    return method


def _array_ufunc(self: ndarray, ufunc: np.ufunc, method: str, *args: Any, **keywords: Any) -> Any:
    if hasattr(np, ufunc.__name__) and ufunc.__name__ not in SHARED["cupy"]:  # Others are SciPy's.
        return NotImplemented
    if method == "at":
        return indexing.scatter(ufunc, *args)
    if method != "__call__":
        call = HostCall(f"cupy.{ufunc.__name__}.{method}")
        return call.run(getattr(ufunc, method), args, keywords)
    if ufunc in _COMPARISONS.values():  # NumPy hands its scalars to these as arrays.
        args = tuple(a[()] if isinstance(a, np.ndarray) and not a.ndim else a for a in args)
    return HostCall(f"cupy.{ufunc.__name__}").run(ufunc, args, keywords)


def _array_function(self: ndarray, function: Function, types: Any, args: Any, keywords: Any) -> Any:
    module = function.__module__.replace("numpy", "cupy")
    if function.__name__ not in SHARED.get(module, ()):
        return NotImplemented
    return HostCall(f"{module}.{function.__name__}").run(function, args, keywords)


def _view_property(name: str) -> property:
    view = forward(operator.attrgetter(name), f"ndarray.{name}")

    def assign(self: ndarray, value: object) -> None:
        if name == "imag" and self.dtype.kind != "c":
            raise TypeError(f"an array of {self.dtype} has no imaginary part to set")
        indexing.set_item(view(self), ..., value)

    return property(view, assign)


class _Flat:
    """`ndarray.flat`."""

    def __init__(self, base: Any) -> None:
        self.base = base

    def __len__(self) -> int:
        return int(self.base.size)

    def __getitem__(self, key: object) -> Any:
        return self.base.ravel()[key].copy()

    def __setitem__(self, key: object, value: object) -> None:
        HostCall("flat.set").run(_set_flat, (self.base, key, value), {})


def _set_flat(host: HostArray, key: Any, value: Any) -> None:
    host.flat[key] = value


def _array_members() -> Iterator[tuple[str, object]]:
    for name in _METHODS.split():
        yield name, forward(getattr(np.ndarray, name), f"ndarray.{name}")
    for name, ufunc in (_ARITHMETIC | _COMPARISONS | _UNARY).items():
        yield f"__{name}__", _operator(ufunc)
    for name, ufunc in _ARITHMETIC.items():
        yield f"__r{name}__", _operator(ufunc, reflected=True)
        yield f"__i{name}__", _operator(ufunc, in_place=True)
    for function in int, float, complex, repr, str, format, bytes:
        yield f"__{function.__name__}__", _on_host(function)
    for name in "T", "mT", "real", "imag":
        yield name, _view_property(name)
    yield from {
        "get": get,
        "set": _set,
        "ptp": forward(np.ptp, "ndarray.ptp"),
        "tobytes": _on_host(np.ndarray.tobytes),
        "flat": property(_Flat),
        "__bool__": lambda self: bool(self.size) and bool(get(self)),
        "__getitem__": indexing.get_item,
        "__setitem__": indexing.set_item,
        "__iter__": _iterate,
        "__array_ufunc__": _array_ufunc,
        "__array_function__": _array_function,
        "__reduce__": lambda self: (array, (get(self, order="A"),)),
    }.items()


def _bytes_at(place: Any, size: int) -> Any:
    """Device bytes as our array, and host bytes as NumPy's."""
    if isinstance(place, MemoryPointer):
        return ndarray(size, np.uint8, place)
    address = place if isinstance(place, int) else ctypes.cast(place, ctypes.c_void_p).value
    return host_bytes(address or 0, size, None)


def _copy(self: MemoryPointer, other: Any, size: int, stream: Any = None, *, inward: bool) -> None:
    here, there = _bytes_at(self, size), _bytes_at(other, size)
    with stream or nullcontext():
        if not inward:
            get(here, out=there)
        elif isinstance(there, ndarray):
            here[...] = there
        else:
            _set(here, there)


def _memset(self: MemoryPointer, value: int, size: int, stream: Any = None) -> None:
    with stream or nullcontext():
        _bytes_at(self, size).fill(value & 0xFF)


def _pointer_members() -> Iterator[tuple[str, object]]:
    for suffix in "", "_async":
        yield f"memset{suffix}", _memset
        for name in "copy_from", "copy_from_device", "copy_from_host", "copy_to_host":
            yield name + suffix, partialmethod(_copy, inward="from" in name)


for _kind, _members in (ndarray, _array_members()), (MemoryPointer, _pointer_members()):
    for _name, _member in _members:
        setattr(_kind, _name, _member)
