"""The kernels of `cuda/builtin.cu` in NumPy, so that copies and fills need no compiler."""

import struct
from collections.abc import Sequence

from ..compiler.parameters import Form, Kind, Parameter
from ..driver.code import Geometry
from ..driver.interface import Strided
from . import memory
from .function import SimFunction

_AXES, _PATTERN, _MOVES = 18, 256, 10  # These are as in builtin.cu.
_WALK = struct.Struct(f"{2 + 3 * _AXES}q")


def _parameters(second: int) -> list[Parameter]:
    return [Parameter(Form.UNKNOWN, Kind.STRUCT, size, 1) for size in (8, second, _WALK.size, 4)]


def _address(argument: bytes) -> int:
    return int.from_bytes(argument, "little")


def _runs(walk: bytes) -> tuple[int, list[tuple[int, ...]]]:
    """The bytes of a run; and the lengths and each side's strides, from the outermost axis."""
    _, axes, *table = _WALK.unpack(walk)
    columns = [table[start : start + axes] for start in range(0, len(table), _AXES)]
    return columns[0][0] * columns[1][0], [tuple(column[:0:-1]) for column in columns]


class CopyKernel(SimFunction):
    def __init__(self) -> None:
        super().__init__("ox_copy", _parameters(8))

    def run(self, geometry: Geometry, arguments: Sequence[bytes]) -> None:
        width, (shape, to, start) = _runs(arguments[2])
        target, source = map(_address, arguments[:2])
        memory.copy(Strided(target, to), Strided(source, start), shape, width)


class FillKernel(SimFunction):
    def __init__(self) -> None:
        super().__init__("ox_fill", _parameters(_PATTERN))

    def run(self, geometry: Geometry, arguments: Sequence[bytes]) -> None:
        width, (shape, to, _) = _runs(arguments[2])
        memory.fill(Strided(_address(arguments[0]), to), shape, width, arguments[1][:width])


class MovesKernel(SimFunction):
    def __init__(self) -> None:
        super().__init__("ox_moves", [Parameter(Form.UNKNOWN, Kind.STRUCT, 24 * _MOVES, 1)])

    def run(self, geometry: Geometry, arguments: Sequence[bytes]) -> None:
        moves = list(struct.iter_unpack("3Q", arguments[0]))
        for target, source, nbytes in moves[: geometry.grid[1]]:
            memory.copy(Strided(target, ()), Strided(source, ()), (), nbytes)
