"""Limits on nested values, checked before anything walks them.

NumPy and `repr` recurse in C, so a deep value can overflow the stack. And a list that holds another
one twice, again and again, is small in memory but takes for ever to walk.
"""

import itertools
import reprlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..errors import ArgumentError

DEEPEST = 32
MOST_AXES = 16
MOST_FIELDS = 1 << 16
MOST_HOST_VALUES = 1 << 28
# Hashing one of these walks all of it, so it is no key until it has been checked.
NESTED_TYPES = frozenset({tuple, np.dtypes.VoidDType})

# By address, since every launch with a record asks again. Holding them keeps the addresses theirs.
_checked: dict[int, np.dtype[Any]] = {}

_BRIEF = reprlib.Repr()
_BRIEF.maxlevel, _BRIEF.maxstring, _BRIEF.maxother = 2, 80, 80


def brief(value: object) -> str:
    """A `repr` for an error message, which is short and quick whatever a list or tuple holds."""
    return _BRIEF.repr(value)


def _parts(value: Any) -> Iterable[object]:
    if isinstance(value, np.dtype):
        if value.fields is not None:
            return [value.fields[name][0] for name in value.names or ()]
        return value.subdtype[:1] if value.subdtype else ()
    if isinstance(value, dict):
        return value.values()
    return value if isinstance(value, list | tuple) else ()


def _fits(value: object, depth: int, room: int) -> bool:
    level = [value]
    for _ in range(depth + 1):
        level = list(itertools.islice(itertools.chain.from_iterable(map(_parts, level)), room + 1))
        room -= len(level)
        if not level or room < 0:
            return room >= 0
    return False


def check_dtype(given: object) -> None:
    """Raise `ArgumentError` for a dtype, or a description of one, that is past the limits."""
    if id(given) in _checked or isinstance(given, (type, str)):
        return
    if isinstance(given, np.dtype):
        if _fits(given, DEEPEST, MOST_FIELDS):
            if len(_checked) >= 1024:
                _checked.clear()
            _checked[id(given)] = given
            return
    # To describe a field takes several values, such as a tuple, a name and a shape.
    elif _fits(given, 3 * DEEPEST, 8 * MOST_FIELDS):
        return
    raise ArgumentError(
        f"a dtype is past the limit of {DEEPEST} levels of nesting, or {MOST_FIELDS} fields"
    )


def check_host_values(given: object, dtype: np.dtype[Any] | None = None) -> None:
    """Raise `ArgumentError` for nested lists that are too large to become an array.

    NumPy stops at whatever is not shaped as the first item is, so only first items are followed.
    """
    deepest = MOST_AXES + (DEEPEST if dtype is not None and dtype.names else 0)
    depth, count = 0, 1
    while isinstance(given, list | tuple | range) and given:
        depth, count, given = depth + 1, count * len(given), given[0]
        if depth > deepest or count > MOST_HOST_VALUES:
            raise ArgumentError(
                f"lists or tuples are past the limit of {deepest} levels, or 2**28 values"
            )
