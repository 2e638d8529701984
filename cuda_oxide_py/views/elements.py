"""Element types as callers spell them, and host values as the bytes of one element."""

import itertools
import numbers
import operator
import struct
import sys
from collections.abc import Callable, Sequence
from typing import Any

import ml_dtypes
import numpy as np
import numpy.typing as npt

from .. import dtypes
from ..errors import ArgumentError, CastError
from ..support.nesting import MOST_AXES, brief
from ..typing import DTypeLike

_TORCH_NAMES = {"float4_e2m1fn_x2": dtypes.f4e2m1fnx2}


def parse(dtype: DTypeLike, error: type[Exception] = ArgumentError) -> np.dtype[Any]:
    if type(dtype).__module__ == "torch":
        name = str(dtype).removeprefix("torch.")
        dtype = _TORCH_NAMES.get(name, name)
    if (parsed := dtypes._parse(dtype)) is None:
        raise error(f"{brief(dtype)} is not an element type")
    return parsed


def device_copy(dtype: DTypeLike) -> np.dtype[Any]:
    parsed = parse(dtype)
    if not dtypes.is_device_copy(parsed):
        raise ArgumentError(
            f"{parsed} is not DeviceCopy: device memory holds numbers in native byte order, bool, "
            "the scalar wrappers, and records of them"
        )
    return parsed


def any_bit_pattern(dtype: DTypeLike) -> np.dtype[Any]:
    parsed = parse(dtype, CastError)
    if not dtypes.is_any_bit_pattern(parsed):
        why = "holds bool" if dtypes.is_device_copy(parsed) else "is not plain bytes"
        raise CastError(f"{dtypes.name(parsed)} {why}, so it is not AnyBitPattern")
    return parsed


def tensor_element(dtype: DTypeLike, error: type[Exception] = ArgumentError) -> np.dtype[Any]:
    parsed = parse(dtype, error)
    if not dtypes.is_dtype(parsed):
        advice = "; use a DeviceBuffer" if dtypes.is_device_copy(parsed) else ""
        raise error(f"{parsed} is not a DType: a tensor holds numbers, bool or wrappers{advice}")
    return parsed


def is_wrapper(dtype: np.dtype[Any]) -> bool:
    return dtypes.is_dtype(dtype) and not issubclass(dtype.type, np.number | np.bool_)


def integers(given: Any, what: str) -> tuple[int, ...]:
    """A shape, strides or axes: one integer, or several."""
    try:
        several = itertools.islice(given, MOST_AXES + 1) if np.iterable(given) else [given]
        found = tuple(map(operator.index, several))
    except TypeError:
        raise ArgumentError(f"{what} must hold integers; got {brief(given)}") from None
    if len(found) > MOST_AXES:
        raise ArgumentError(f"{what} has at most {MOST_AXES} axes; got {brief(given)}")
    return found


def _bool_bytes(array: npt.NDArray[Any]) -> list[npt.NDArray[np.uint8]]:
    if array.dtype.kind == "b":
        return [array.view(np.uint8)]
    return [each for field in array.dtype.names or () for each in _bool_bytes(array[field])]


def check_bools(array: npt.NDArray[Any]) -> None:
    """NumPy lets any byte be viewed as bool, and compiled code assumes 0 or 1."""
    for data in _bool_bytes(array):
        if (worst := data.max(initial=0)) > 1:
            raise ArgumentError(f"bool memory holds only 0 or 1, but this has a byte of {worst}")


def repair_bools(array: npt.NDArray[Any]) -> None:
    for data in _bool_bytes(array):
        np.minimum(data, 1, out=data)


def python_number(value: object) -> bool | int | float | complex | None:
    """A Python or NumPy number, or a host array of one, as a Python number; else None."""
    if isinstance(value, np.ndarray | np.generic):
        if value.size != 1 or not dtypes.is_dtype(value.dtype) or value.dtype == dtypes.f4e2m1fnx2:
            return None
        exact = value if value.dtype.names is None else dtypes.to_floats(value)
        number: bool | int | float | complex = exact.item()
        return number
    if isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ())):
        tensor: Any = value
        return python_number(tensor.item()) if tensor.is_cpu and not tensor.ndim else None
    if isinstance(value, bool):
        return value
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value)
    return complex(value) if isinstance(value, numbers.Complex) else None


# These refuse what the rules below refuse, in a fiftieth of their time.
_PACKERS: dict[object, Callable[[object], bytes]] = {
    np.dtype(code): struct.Struct(f"<{code}").pack for code in "bBhHiIqQefd"
}


def element_bytes(value: object, dtype: np.dtype[Any]) -> bytes:
    """`value` as one element of `dtype`, converted by value. Nothing is truncated or wrapped."""
    if type(value) in (int, float) and (pack := _PACKERS.get(dtype)):
        try:
            return pack(value)
        except (struct.error, OverflowError):
            pass  # It is refused below, in our own words.
    if isinstance(value, np.ndarray | np.generic) and value.dtype == dtype and value.size == 1:
        check_bools(np.asarray(value))
        return value.tobytes()
    if not dtypes.is_dtype(dtype):
        return _compound_bytes(value, dtype)
    number, name = python_number(value), dtypes.name(dtype)
    if number is None:
        raise ArgumentError(f"got {describe(value)}, but a number is needed for {name}")
    if dtype.kind in "biu":
        low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        if not isinstance(number, int):
            raise ArgumentError(f"got {describe(value)}, but an integer is needed for {name}")
        if not low <= number <= high:
            raise ArgumentError(f"got {_short(number)}, but {name} holds {low} to {high}")
        return np.array(number, dtype).tobytes()
    if isinstance(number, complex) and dtype.kind != "c":
        raise ArgumentError(f"got {describe(value)}, but a real number is needed for {name}")
    return _float_bytes(number, dtype)


def _compound_bytes(value: Any, dtype: np.dtype[Any]) -> bytes:
    """A record or sub-array, from one value for each part or one for them all."""
    parts: list[tuple[Any, ...]]
    if dtype.subdtype is not None:
        inner = np.dtype((dtype.base, dtype.shape[1:]))
        parts = [(inner, index * inner.itemsize) for index in range(dtype.shape[0])]
    elif dtype.fields is not None:
        parts = [dtype.fields[name] for name in dtype.names or ()]
    else:
        parts = [(dtypes.uint8, index) for index in range(dtype.itemsize)]
    several = isinstance(value, Sequence | np.void) or getattr(value, "ndim", 0) > 0
    values = value if several else [value] * len(parts)
    if len(values) != len(parts):
        raise ArgumentError(f"got {len(values)} values, but {dtype} has {len(parts)} parts")
    data = bytearray(dtype.itemsize)
    for each, (part, offset, *_) in zip(values, parts, strict=True):
        data[offset : offset + part.itemsize] = element_bytes(each, part)
    return bytes(data)


def _float_bytes(number: complex, dtype: np.dtype[Any]) -> bytes:
    packed = dtype == dtypes.f4e2m1fnx2
    # It has no infinity or NaN, so it would saturate without a trace.
    if packed and not abs(number) <= float(ml_dtypes.finfo(ml_dtypes.float4_e2m1fn).max):
        raise _out_of_range(number, dtype)
    try:
        exact = np.array(number, np.complex128 if dtype.kind == "c" else np.float64)
    except OverflowError:
        raise _out_of_range(number, dtype) from None
    with np.errstate(all="ignore"):
        if dtype.kind == "c":
            rounded = back = exact.astype(dtype)
        else:
            rounded = dtypes.from_floats([exact] * (1 + packed), dtype)
            back = dtypes.to_floats(rounded)
    if not (np.isfinite(back).all() or np.isnan(exact) or (back == exact).all()):
        raise _out_of_range(number, dtype)
    return rounded.tobytes()


def _out_of_range(number: complex, dtype: np.dtype[Any]) -> ArgumentError:
    return ArgumentError(f"got {_short(number)}, which is out of range for {dtypes.name(dtype)}")


def _short(number: complex) -> str:
    huge = isinstance(number, int) and number.bit_length() > 128
    return f"an integer of {number.bit_length()} bits" if huge else repr(number)  # type: ignore[attr-defined]


def _type_name(value: object) -> str:
    """Another library's class goes by its full name, since several have a `Tensor`."""
    if isinstance(value, np.ndarray):
        return "host (NumPy) array"
    library, name = type(value).__module__.partition(".")[0], type(value).__name__
    if library == __name__.partition(".")[0]:
        return "device array" if name == "View" else name
    return f"{library}.{name}" if library in ("cupy", "torch", "numba") else name


def describe_array(given: object, view: Any) -> str:
    """An array by the type that the user passed, and by what our view of it holds."""
    element = dtypes.name(view.dtype) if isinstance(view.dtype, np.dtype) else view.dtype
    return f"a {_type_name(given)} of {element} with shape {tuple(view.shape)}"


def describe(value: object) -> str:
    """What was given, for an error message."""
    if isinstance(value, int | float | complex) and not isinstance(value, np.generic):
        return f"the {type(value).__name__} {_short(value)}"
    if isinstance(value, np.generic):
        return f"the {dtypes.name(value.dtype)} {value}"
    if hasattr(value, "shape") and hasattr(value, "dtype"):
        return describe_array(value, value)
    return "None" if value is None else f"a {type(value).__name__}"
