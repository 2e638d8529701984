"""The shape of a launch, and the contract that a kernel's author can put on it."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..driver.code import Dim3
from ..errors import LaunchError
from ..interop.libraries import TracedTensor
from ..support.nesting import brief
from ..typing import Dims


def _count(what: str, number: Any) -> int:
    if type(number).__name__ == "SymInt":  # Its value would tie a traced program to one size.
        raise TracedTensor(f"{what} is symbolic")
    try:
        is_whole_float = isinstance(number, float | np.floating) and number.is_integer()
        count = int(number) if is_whole_float else operator.index(number)
    except TypeError:
        raise LaunchError(f"{what} takes integers; got {brief(number)}") from None
    if not 0 <= count < 1 << 62:
        problem = f"negative; got {count}" if -(1 << 62) < count < 0 else "as large as 2**62"
        raise LaunchError(f"{what} cannot be {problem}")
    return count


def _has_axes(given: object) -> bool:
    return isinstance(given, Sequence) or bool(getattr(given, "ndim", False))


def _axes(what: str, given: Any) -> tuple[int, ...]:
    lengths = given if _has_axes(given) else [given]
    if not 1 <= len(lengths) <= 3:
        raise LaunchError(f"a {what} has one to three axes; got {len(lengths)}")
    return tuple(_count(f"the {what}", length) for length in lengths)


def dimensions(what: str, given: Any) -> Dim3:
    """One to three lengths as three."""
    x, y, z = (*_axes(what, given), 1, 1)[:3]
    return x, y, z


def shared_bytes(given: Any) -> int:
    return _count("shared_mem", given)


@dataclass(frozen=True)
class LaunchConfig:
    """The shape of a launch. A SIMT kernel needs a `block`.

    A Tile kernel takes only `grid` and `programmatic_dependent_launch`.
    """

    grid: Dims
    block: Dims | None = None
    shared_mem: int = 0
    """Dynamic shared memory in bytes. More than 48 KiB is opted into for you."""
    cluster: Dims | None = None
    """Blocks per cluster on each axis. It must divide the grid."""
    cooperative: bool = False
    """Make all blocks resident at once, so that the grid can synchronise."""
    programmatic_dependent_launch: bool = False
    """Let it begin before the launch ahead of it ends. The kernel must then wait for that one."""

    def __post_init__(self) -> None:
        for field in "grid", "block", "cluster":
            if (given := getattr(self, field)) is not None or field == "grid":
                object.__setattr__(self, field, _axes(field, given))
        object.__setattr__(self, "shared_mem", shared_bytes(self.shared_mem))

    @classmethod
    def for_num_elems(cls, n: int, block: int = 256) -> "LaunchConfig":
        """Enough one-dimensional blocks for a thread per element."""
        if not (block := _count("the block", block)):
            raise LaunchError("the block cannot be 0")
        return cls(-(-_count("the number of elements", n) // block), block)


@dataclass(frozen=True, kw_only=True)
class LaunchContract:
    """What a kernel assumes of its launches. A field left at None assumes nothing."""

    rank: int | None = None
    """Axes past this many must be 1, in the grid and in the block."""
    block: Dims | None = None
    """A tuple is the exact shape; an integer is the most threads."""
    shared_mem: int | tuple[int, int] | None = None
    """The exact bytes of dynamic shared memory, or the least and the most."""
    cluster: Dims | None = None
    cooperative: bool | None = None
    min_capability: tuple[int, int] | None = None
    u32_coordinates: bool = False
    """Each axis has at most 2**32 threads, so that an unsigned index cannot wrap."""
    requires: Callable[..., object] | None = None
    """Called with the arguments of every launch. A false result refuses the launch."""

    def __post_init__(self) -> None:
        if self.rank not in (None, 1, 2, 3):
            raise LaunchError(f"a contract's rank is 1, 2 or 3; got {brief(self.rank)}")
        for field in "block", "cluster":
            if (given := getattr(self, field)) is not None and 0 in dimensions(field, given):
                raise LaunchError(f"a contract's {field} cannot hold a zero; got {given}")
            if _has_axes(given):  # a list could be changed after it has been checked
                object.__setattr__(self, field, _axes(field, given))
        if (least := self.min_capability) is not None and not (
            isinstance(least, tuple) and [type(number) for number in least] == [int, int]
        ):
            raise LaunchError(
                f"min_capability is (major, minor), such as (9, 0); got {brief(least)}"
            )
        if (bounds := self.shared_range) is not None and bounds[0] > bounds[1]:
            raise LaunchError(f"a contract's shared_mem range is reversed: {self.shared_mem}")
        if self.requires is not None and not callable(self.requires):
            raise LaunchError(
                f"requires is a function of the arguments; got {brief(self.requires)}"
            )

    @property
    def shared_range(self) -> tuple[int, int] | None:
        """The least and the most dynamic shared memory."""
        if self.shared_mem is None:
            return None
        bounds = self.shared_mem if isinstance(self.shared_mem, Sequence) else [self.shared_mem] * 2
        if len(bounds) != 2:
            raise LaunchError(
                f"shared_mem is a size or (least, most); got {brief(self.shared_mem)}"
            )
        return shared_bytes(bounds[0]), shared_bytes(bounds[1])
