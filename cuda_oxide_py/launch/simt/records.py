"""Whether a NumPy record or a ctypes structure is laid out as the compiler's struct is.

Both come down to numbers at offsets, so nesting, arrays and names need not agree. Each number of
the record must be where the struct has one of that type. An integer may stand for anything of its
width, as it must for a pointer, and raw bytes for anything at all.
"""

import ctypes
import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ... import dtypes
from ...compiler.parameters import Kind, Parameter, StructLayout
from ...errors import ArgumentError
from .numbers import scalar_type

_MOST_REPEATS = 256  # Of a longer array, this many elements are compared at each end.
_ADDRESS = np.dtype(np.uint64)
_CTYPES_POINTERS = (ctypes.c_void_p, ctypes.c_char_p, ctypes.c_wchar_p, ctypes._Pointer)


class _Number(NamedTuple):
    offset: int
    dtype: np.dtype[Any]
    name: str


def check_record(struct: Parameter, record: Any, advice: str = "") -> None:
    """Raise unless records of this dtype or ctypes class, back to back, are such structs."""
    if struct.layout is not None and (fault := _first_fault(struct.layout, struct.size, record)):
        raise ArgumentError(fault + advice)


@lru_cache(1024)
def _first_fault(layout: StructLayout, size: int, record: Any) -> str | None:
    is_numpy = isinstance(record, np.dtype)
    itemsize = record.itemsize if is_numpy else ctypes.sizeof(record)
    numbers = list((_in_dtype if is_numpy else _in_ctype)(record, 0, ""))
    for turn in _ends(math.lcm(size, itemsize) // itemsize):
        for number in numbers:
            offset = (turn * itemsize + number.offset) % size
            if (theirs := _conflict(layout, offset, number.dtype)) is not None:
                sizes = f" (it has {itemsize} bytes, and the struct {size})" * (itemsize != size)
                return (
                    f"the record's field {number.name.lstrip('.')!r} is {dtypes.name(number.dtype)}"
                    f" at byte {offset}, where the struct has {theirs}{sizes}"
                )
    return None


def _ends(length: int) -> list[int]:
    every = range(length)
    return sorted({*every[:_MOST_REPEATS], *every[-_MOST_REPEATS:]})


def _in_dtype(dtype: np.dtype[Any], offset: int, name: str) -> Iterator[_Number]:
    if dtype.kind == "c":
        yield from _in_dtype(np.dtype((f"f{dtype.itemsize // 2}", 2)), offset, name)
    elif dtypes.is_dtype(dtype):
        yield _Number(offset, dtype, name)
    elif dtype.subdtype is not None and not _is_byte(dtype.base):
        for index in _ends(math.prod(dtype.shape)):
            yield from _in_dtype(dtype.base, offset + index * dtype.base.itemsize, name)
    elif dtype.fields is not None:
        for field in dtype.names or ():
            inner, start, *_ = dtype.fields[field]
            yield from _in_dtype(inner, offset + start, f"{name}.{field}")


def _in_ctype(kind: Any, offset: int, name: str) -> Iterator[_Number]:
    if issubclass(kind, _CTYPES_POINTERS):
        yield _Number(offset, _ADDRESS, name)
    elif issubclass(kind, ctypes._SimpleCData) and kind._type_ in "?bBhHiIlLqQfd":
        yield _Number(offset, np.dtype(kind._type_), name)
    elif issubclass(kind, ctypes.Array) and (step := ctypes.sizeof(kind._type_)) > 1:
        for index in _ends(kind._length_):
            yield from _in_ctype(kind._type_, offset + index * step, name)
    elif issubclass(kind, ctypes.Structure):
        for owner in reversed(kind.__mro__):
            for field, inner, *bits in vars(owner).get("_fields_", ()):
                if not bits:
                    start = offset + getattr(owner, field).offset
                    yield from _in_ctype(inner, start, f"{name}.{field}")


def _is_byte(dtype: np.dtype[Any]) -> bool:
    return dtype.itemsize == 1 and dtype.kind in "iu"


def _conflict(layout: StructLayout, offset: int, given: np.dtype[Any]) -> str | None:
    """Words for what the struct has there instead. None if the number fits, or is in padding."""
    for start, part, dtype in _overlapping(layout, offset, offset + given.itemsize):
        same_bytes = start == offset and dtype.itemsize == given.itemsize
        is_like = dtypes.float32 if given == dtypes.tf32 else given
        as_bytes = given.itemsize == 1 and dtype.kind in "biu"
        if not (same_bytes and (is_like == dtype or given.kind in "iu" or as_bytes)):
            return str(part) + f", from byte {start}" * (start != offset)
    return None


def _overlapping(
    layout: StructLayout, low: int, high: int, base: int = 0
) -> Iterator[tuple[int, Parameter, np.dtype[Any]]]:
    """The struct's numbers that have bytes from `low` to `high`, each with its offset."""
    for start, part in layout.fields:
        first = max(low - base - start, 0) // part.nbytes
        for index in range(first, layout.length or 1):
            at = base + start + index * part.nbytes
            if at >= high:
                break
            if part.layout is not None:
                yield from _overlapping(part.layout, low, high, at)
            elif (word := _word_of(part)) is not None:
                starts = range(at, at + part.nbytes, word.itemsize)
                yield from ((s, part, word) for s in starts if low - word.itemsize < s < high)


def _word_of(part: Parameter) -> np.dtype[Any] | None:
    """The number that a field is, or is several of. None if nothing is known of it."""
    if part.takes_array:
        return _ADDRESS
    return np.dtype(f"f{part.size // 2}") if part.kind == Kind.COMPLEX else scalar_type(part)
