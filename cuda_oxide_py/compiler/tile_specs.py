"""What a Tile kernel is specialised on: the shape of a call, and one spec for each leaf of it.

Everything here is a hashable value, so a launcher can key its compiled programs on it.
"""

import struct
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

MOST_NESTED = (
    1024  # The values in one call, with its tuples and dataclasses and all that they hold.
)


@dataclass(frozen=True)
class Leaf:
    """The annotation of one argument, after tuples and dataclasses are flattened."""

    name: str  # as messages show it: "x", "pair[0]", "config.scale"
    constant: bool = False
    scalar: np.dtype[Any] | None = None
    wide: bool = False  # lengths and strides are int64
    static_axes: tuple[int, ...] = ()  # as written, so possibly negative
    static_stride_axes: tuple[int, ...] = ()


class Nest(NamedTuple):
    """A tuple or dataclass argument. An item is a leaf's index or another `Nest`."""

    container: type
    items: tuple["int | Nest", ...]


@dataclass(frozen=True)
class Nesting:
    """The leaves of a call, and for each parameter how they nest."""

    leaves: tuple[Leaf, ...]
    arguments: tuple[int | Nest, ...]


@dataclass(frozen=True)
class ArraySpec:
    """What compiled code may assume of an array. Each tuple but `aliases` has an entry per axis."""

    dtype: np.dtype[Any]
    ndim: int
    aligned: bool  # the address divides by 16
    disjoint: bool  # no two indices share memory
    unit_stride: tuple[bool, ...]
    aligned_stride: tuple[bool, ...]  # the stride in bytes divides by 16
    divisible_shape: tuple[bool, ...]  # the length divides by 16
    static_shape: tuple[int | None, ...]  # annotated lengths, and any other that is to be fixed
    aliases: tuple[int, ...] = ()  # the other leaves that it overlaps
    static_strides: tuple[int | None, ...] = ()  # in elements; only for `static_stride_axes`
    listed: bool = False  # it is a list, and all the above holds for each of its items


@dataclass(frozen=True)
class ScalarSpec:
    """A number that is passed at launch."""

    dtype: np.dtype[Any]


@dataclass(frozen=True, eq=False)
class ConstantSpec:
    """A value that is compiled in. 1, True and 1.0 differ, as do the two zeros; NaN is itself."""

    value: object

    def _identity(self) -> tuple[type, object]:
        value = self.value
        return type(value), struct.pack("d", value) if isinstance(value, float) else value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ConstantSpec) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())


Spec = ArraySpec | ScalarSpec | ConstantSpec
