"""Operations that need the launch: its grid, and loads, stores and atomics on its arrays.

A pointer is not an address. It is an argument's number in the high bits plus an offset in
elements, so every access is checked against the very array that it started from, and a wild
one can reach neither a neighbour in the same allocation nor the rest of the process.
"""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...compiler.tile_ir import Op
from ...driver.code import Dim3
from ..function import Fault
from .arithmetic import Function
from .checks import Checker, Use
from .elements import Unsupported, constant, undefined

_OFFSET_BITS = 42  # That leaves numbers for two million arrays, since lists are long.
_PADDING = {"ZERO": 0, "NEG_ZERO": -0.0, "NAN": np.nan, "POS_INF": np.inf, "NEG_INF": -np.inf}
_ATOMICS: dict[str, Function] = {
    "BITWISE_AND": operator.and_,
    "BITWISE_OR": operator.or_,
    "BITWISE_XOR": operator.xor,
    "ADD_INT": operator.add,
    "ADD_FLOAT": operator.add,
    "MAX_SIGNED_INT": np.maximum,
    "MAX_UNSIGNED_INT": np.maximum,
    "MIN_SIGNED_INT": np.minimum,
    "MIN_UNSIGNED_INT": np.minimum,
    "EXCHANGE": lambda old, new: new,
}


def base_pointer(number: int) -> np.int64:
    """The pointer to the first element of `Launch.arrays[number]`."""
    return np.int64(number << _OFFSET_BITS)


@dataclass
class Launch:
    """A run in progress. An array is its name, and its memory from first element to last."""

    grid: Dim3
    block: Dim3 = (0, 0, 0)
    arrays: list[tuple[str, Any]] = field(default_factory=list)
    checker: Checker | None = None

    def locate(self, op: Op, first: int, last: int) -> tuple[Any, int]:
        """The memory that holds a range of pointers, and the pointer to its start."""
        nearest = (first + (1 << _OFFSET_BITS - 1)) >> _OFFSET_BITS
        number = min(max(nearest, 0), len(self.arrays) - 1)
        (name, memory), base = self.arrays[number], number << _OFFSET_BITS
        if first < base or last - base >= len(memory):
            offset = (first if first < base else last) - base
            raise Fault(
                f"element {offset} is out of bounds for {name}, which spans {len(memory)} "
                f"elements, at {op.location}"
            )
        return memory, base


def _use(op: Op, writes: bool) -> Use:
    if op.code.startswith("tile_atomic"):
        return Use.ATOMIC_STORE if op.attributes.get("mode") == "EXCHANGE" else Use.UPDATE
    if op.attributes.get("memory_order", "WEAK") == "WEAK":
        return Use.STORE if writes else Use.LOAD
    return Use.ATOMIC_STORE if writes else Use.ATOMIC_LOAD


class _TiledArray(NamedTuple):
    """An array, or a slice of one. A view may be made that is never used, so use checks it."""

    pointer: int
    shape: list[int]
    strides: list[int]
    tile_shape: tuple[int, ...] = ()
    steps: tuple[int, ...] = ()
    sparse_axis: int | None = None
    padding: str = "UNDETERMINED"


def _tensor_view(op: Op) -> Function:
    if op.attributes["multicast"]:
        raise Unsupported("multicast arrays")
    return lambda launch, pointer, shape, strides: _TiledArray(
        int(pointer), [int(n) for n in shape], [int(n) for n in strides]
    )


def _tiled_view(op: Op) -> Function:
    shape, sparse_axis = op.attributes["tile_shape"], op.attributes.get("sparse_dim")
    order = op.attributes.get("order", range(len(shape)))
    # A gather-scatter view is indexed by element, the other two by tile.
    steps = op.attributes.get(
        "traversal_steps", shape if sparse_axis is None else (1,) * len(shape)
    )
    tiling = (shape, steps, sparse_axis, op.attributes["padding_mode"])
    return lambda launch, view: _TiledArray(
        view.pointer, [view.shape[a] for a in order], [view.strides[a] for a in order], *tiling
    )


def _in_window(view: _TiledArray, first: int, index: tuple[Any, ...], rows: Any) -> tuple[Any, Any]:
    """A `Pick` for the part of a view that a tile covers."""
    row, cell = rows.strides
    strides = [*(stride * row for stride in view.strides), cell]
    return np.ndarray((*view.shape, rows.shape[1]), rows.dtype, rows, first * row, strides), index


def _window(
    launch: Launch, op: Op, view: _TiledArray, index: Sequence[Any], use: Use, tile: Any = None
) -> tuple[Any, Any, Any]:
    """An array, the part of it that a tile covers, and the matching part of the tile."""
    in_array: list[Any] = []
    in_tile: list[Any] = []
    last, promised = view.pointer, op.attributes.get("inbounds")
    for axis, (length, size) in enumerate(zip(view.shape, view.tile_shape, strict=True)):
        if axis == view.sparse_axis:
            [lanes] = np.nonzero((index[axis] >= 0) & (index[axis] < length))
            in_array.append(index[axis][lanes])
            in_tile.append(lanes)
            covered = len(lanes)
        else:
            start = int(index[axis]) * view.steps[axis]
            low = max(start, 0)
            covered = min(start + size, length) - low
            if covered <= 0:  # cuTile clips a tile at the edge, but leaves this undefined
                raise Fault(
                    f"a tile is out of bounds: it starts at {start} on axis {axis}, whose length "
                    f"is {length}, at {op.location}"
                )
            in_array.append(slice(low, low + covered))
            in_tile.append(slice(low - start, low - start + covered))
        if covered < size and promised and promised[axis]:
            raise Fault(f"an unchecked tile is out of bounds on axis {axis}, at {op.location}")
        last += (length - 1) * view.strides[axis]
    if 0 in view.shape:
        raise Fault(f"a tile is out of bounds for an empty array, at {op.location}")
    memory, base = launch.locate(op, view.pointer, last)
    if launch.checker:
        pick = partial(_in_window, view, view.pointer - base, tuple(in_array))
        values = None if tile is None else tile[tuple(in_tile)]
        launch.checker.check(op, use, base >> _OFFSET_BITS, pick, values)
    size = memory.itemsize
    strides = [stride * size for stride in view.strides]
    array = np.ndarray(view.shape, memory.dtype, memory, (view.pointer - base) * size, strides)
    return array, tuple(in_array), tuple(in_tile)


def _load(op: Op) -> Function:
    [result] = op.results
    blanks = {"UNDETERMINED": undefined(result)}
    use = _use(op, writes=False)

    def load(launch: Launch, view: _TiledArray, index: Sequence[Any]) -> Any:
        if view.padding not in blanks:
            blanks[view.padding] = constant(_PADDING[view.padding], result)
        tile = np.array(blanks[view.padding], order="C")
        array, in_array, in_tile = _window(launch, op, view, index, use)
        tile[in_tile] = array[in_array]
        return tile[()]

    return load


def _store(op: Op) -> Function:
    update = _ATOMICS[op.attributes.get("mode", "EXCHANGE")]
    use = _use(op, writes=True)

    def store(launch: Launch, view: _TiledArray, index: Sequence[Any], tile: Any) -> None:
        array, in_array, in_tile = _window(launch, op, view, index, use, tile)
        array[in_array] = update(array[in_array], tile[in_tile])

    return store


def _list_item(op: Op) -> Function:
    types = [np.int64 if each.is_address else np.dtype(each.element).type for each in op.results]

    def list_item(launch: Launch, table: _TiledArray, index: Any) -> Any:
        (length, width), row = table.shape, int(index)
        if not 0 <= row < length:
            raise Fault(f"item {row} is out of bounds for a list of {length}, at {op.location}")
        memory, _ = launch.locate(op, table.pointer, table.pointer)
        words = [kind(word) for kind, word in zip(types, memory[row * width :], strict=False)]
        return words[0] if width == 1 else words

    return list_item


def _num_tiles(op: Op) -> Function:
    def num_tiles(launch: Launch, view: _TiledArray) -> Any:
        counts = [np.int32(-(-n // step)) for n, step in zip(view.shape, view.steps, strict=True)]
        return counts[0] if len(counts) == 1 else counts

    return num_tiles


def _lanes(
    launch: Launch, op: Op, pointers: Any, mask: Any, use: Use, tile: Any = None
) -> tuple[Any, Any, Any]:
    """The memory behind a tile of pointers, its active lanes, and their offsets."""
    lanes = np.arange(pointers.size) if mask is None else np.flatnonzero(mask)
    if not len(lanes):
        return np.empty(0), lanes, lanes
    active = np.ravel(pointers)[lanes]
    memory, base = launch.locate(op, int(active.min()), int(active.max()))
    offsets = active - base
    if launch.checker:
        values = None if tile is None else np.ravel(tile)[lanes]
        launch.checker.check(op, use, base >> _OFFSET_BITS, lambda rows: (rows, offsets), values)
        if use is Use.STORE:
            launch.checker.check_lanes(op, base >> _OFFSET_BITS, offsets, values)
    return memory, lanes, offsets


def _gather(op: Op) -> Function:
    blank, use = undefined(op.results[0]), _use(op, writes=False)

    def gather(launch: Launch, pointers: Any, mask: Any, padding: Any) -> Any:
        memory, lanes, offsets = _lanes(launch, op, pointers, mask, use)
        tile = np.array(blank if padding is None else padding)
        tile.flat[lanes] = memory[offsets]
        return tile[()]

    return gather


def _scatter(op: Op) -> Function:
    use = _use(op, writes=True)

    def scatter(launch: Launch, pointers: Any, values: Any, mask: Any) -> None:
        memory, lanes, offsets = _lanes(launch, op, pointers, mask, use, values)
        memory[offsets] = np.ravel(values)[lanes]

    return scatter


def _compare_and_swap(old: Any, expected: Any, desired: Any) -> Any:
    return desired if old.tobytes() == expected.tobytes() else old


def _atomic(op: Op) -> Function:
    update = _compare_and_swap if op.code == "tile_atomic_cas" else _ATOMICS[op.attributes["mode"]]
    blank, use = undefined(op.results[0]), _use(op, writes=True)

    def atomic(launch: Launch, pointers: Any, *operands: Any) -> Any:
        *tiles, mask = operands
        memory, lanes, offsets = _lanes(launch, op, pointers, mask, use)
        before = np.array(blank)
        # One lane at a time, because several may point at one element.
        columns = [np.ravel(tile)[lanes] for tile in tiles]
        for lane, offset, *values in zip(lanes, offsets, *columns, strict=True):
            before.flat[lane] = old = memory[offset]
            memory[offset] = update(old, *values)
        return before[()]

    return atomic


BUILDERS: dict[str, Callable[[Op], Function]] = {
    "tile_bid": lambda op: lambda launch: np.int32(launch.block[op.attributes["axis"]]),
    "tile_num_blocks": lambda op: lambda launch: np.int32(launch.grid[op.attributes["axis"]]),
    "make_tensor_view": _tensor_view,
    "make_partition_view": _tiled_view,
    "make_strided_view": _tiled_view,
    "make_gather_scatter_view": _tiled_view,
    "get_array_list_item": _list_item,
    "num_tiles": _num_tiles,
    "tile_load": _load,
    "tile_store": _store,
    "tile_atomic_red_view": _store,
    "load_pointer": _gather,
    "store_pointer": _scatter,
    "tile_atomic_rmw": _atomic,
    "tile_atomic_cas": _atomic,
}
