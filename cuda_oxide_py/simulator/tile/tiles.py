"""Operations on whole tiles: shapes, reductions and scans, matrix products, print and assert."""

import re
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...compiler.tile_ir import Op
from ..function import Fault
from .arithmetic import Function
from .elements import FLOATS, Unsupported, dtype_of, narrow, widen


def _reshape(op: Op) -> Function:
    shape = op.results[0].shape
    return lambda x: x.reshape(shape)[()]


def _broadcast(op: Op) -> Function:
    shape = op.results[0].shape
    return lambda x: np.full(shape, x)[()]


def _arange(op: Op) -> Function:
    tile = np.arange(op.results[0].shape[0]).astype(dtype_of(op.results[0]))
    return lambda: tile


def _part(op: Op, whole: Any, shape: Sequence[int], index: Sequence[Any]) -> tuple[slice, ...]:
    starts = [int(i) * size for i, size in zip(index, shape, strict=True)]
    if not all(0 <= start < size for start, size in zip(starts, whole.shape, strict=True)):
        raise Fault(f"a tile of shape {whole.shape} has no part at {starts}, at {op.location}")
    return tuple(slice(start, start + size) for start, size in zip(starts, shape, strict=True))


def _insert(op: Op) -> Function:
    def insert(x: Any, value: Any, index: Sequence[Any]) -> Any:
        tile = np.array(x)
        tile[_part(op, x, value.shape, index)] = value
        return tile[()]

    return insert


def _pack(op: Op) -> Function:
    def pack(x: Any) -> Any:
        data = np.ascontiguousarray(x).view(np.uint8)
        return data[::2] & 15 | data[1::2] << 4 if nibbles else data

    nibbles = op.operands["x"].element == "float4_e2m1fn"
    return pack


def _unpack(op: Op) -> Function:
    dtype = dtype_of(op.results[0])
    if op.results[0].element == "float4_e2m1fn":
        return lambda x: np.stack([x & 15, x >> 4], axis=-1).ravel().view(dtype)
    return lambda x: np.ascontiguousarray(x).view(dtype)


def _combine(combine: Function, left: Sequence[Any], right: Sequence[Any]) -> list[Any]:
    """Call a body, which takes its operands in pairs and may answer with a constant."""
    results = combine(*[tile for pair in zip(left, right, strict=True) for tile in pair])
    shape = left[0].shape
    return [tile if tile.shape == shape else np.full(shape, tile) for tile in results]


def lane_by_lane(combine: Function) -> Function:
    """Make a body that only takes scalars take whole tiles."""

    def on_tiles(*tiles: Any) -> list[Any]:
        lanes = map(combine, *[tile.flat for tile in tiles])
        return [np.array(column).reshape(tiles[0].shape) for column in zip(*lanes, strict=True)]

    return on_tiles


def reduce(op: Op) -> Function:
    """Combine neighbours until one is left. Every length of a tile is a power of two."""
    axis = op.attributes["axis"]
    even, odd = ((*[slice(None)] * axis, slice(first, None, 2)) for first in (0, 1))

    def run(combine: Function, tiles: Sequence[Any]) -> list[Any]:
        while tiles[0].shape[axis] > 1:
            tiles = _combine(combine, [x[even] for x in tiles], [x[odd] for x in tiles])
        return [x.squeeze(axis)[()] for x in tiles]

    return run


def scan(op: Op) -> Function:
    """Combine each element with the one 1, 2, 4 and so on places before it."""
    axis, direction = op.attributes["axis"], -1 if op.attributes["reverse"] else 1

    def run(combine: Function, tiles: Sequence[Any]) -> list[Any]:
        tiles = [x.swapaxes(0, axis)[::direction] for x in tiles]
        gap = 1
        while gap < len(tiles[0]):
            tails = _combine(combine, [x[:-gap] for x in tiles], [x[gap:] for x in tiles])
            tiles = [np.concatenate([x[:gap], tail]) for x, tail in zip(tiles, tails, strict=True)]
            gap *= 2
        return [x[::direction].swapaxes(0, axis) for x in tiles]

    return run


def _mma(op: Op) -> Function:
    # float64 is exact for the 8-bit integer products too.
    elements, result = [value.element for value in op.inputs], op.results[0]

    def mma(*tiles: Any) -> Any:
        *factors, acc = map(widen, tiles, elements)
        if op.code == "tile_mma_scaled":
            x, x_scale, y, y_scale = factors
            run = x.shape[-1] // x_scale.shape[-1]
            factors = [x * x_scale.repeat(run, axis=-1), y * y_scale.repeat(run, axis=-2)]
        total = factors[0] @ factors[1] + acc
        if result.element in FLOATS:
            return narrow(total, result.element)
        return total.clip(-(2**31), 2**31 - 1).astype(np.int32)

    return mma


_CONVERSION = re.compile(r"%%|%([-+ #0]*\d*(?:\.\d+)?)(?:hh|h|ll|l)?([a-zA-Z])")


def _printf(op: Op) -> Function:
    template = op.attributes["format"]
    for _, letter in _CONVERSION.findall(template):
        if letter not in "diuoxXeEfFgG":
            raise Unsupported(f"the print format %{letter}")

    def show(numbers: Any, conversion: str) -> str:
        if isinstance(numbers, list):
            return f"[{', '.join(show(item, conversion) for item in numbers)}]"
        return str(conversion % numbers)

    def printf(tiles: Sequence[Any]) -> None:
        pending = zip(tiles, op.inputs, strict=True)

        def convert(match: re.Match[str]) -> str:
            if match[0] == "%%":
                return "%"
            tile, value = next(pending)
            if value.element in FLOATS:
                tile = widen(tile, value.element)
            elif match[2] in "uoxX":
                tile = tile.astype(np.uint64 if tile.itemsize == 8 else np.uint32)
            return show(tile.tolist(), f"%{match[1]}{match[2]}")

        sys.stdout.write(_CONVERSION.sub(convert, template))

    return printf


def _assert(op: Op) -> Function:
    def check(condition: Any) -> None:
        if not condition.all():
            raise Fault(f"assertion failed at {op.location}: {op.attributes['message']}")

    return check


BUILDERS: dict[str, Callable[[Op], Function]] = {
    "tile_reshape": _reshape,
    "tile_broadcast": _broadcast,
    "tile_arange": _arange,
    "tile_permute": lambda op: lambda x: x.transpose(op.attributes["axes"]),
    "tile_cat": lambda op: lambda x, y: np.concatenate([x, y], op.attributes["axis"]),
    "tile_extract": lambda op: lambda x, index: x[_part(op, x, op.results[0].shape, index)],
    "tile_insert": _insert,
    "tile_pack": _pack,
    "tile_unpack": _unpack,
    "tile_mma": _mma,
    "tile_mma_scaled": _mma,
    "tile_printf": _printf,
    "assert": _assert,
}
