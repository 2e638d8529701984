"""A Tile program as a simulated function: from argument bytes to a run of every block."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ...compiler.tile_specs import ArraySpec, ConstantSpec
from ...driver.code import Geometry
from ...errors import CompileError
from ..arena import arena, as_bytes
from ..function import Fault, SimFunction
from .elements import Unsupported, holder
from .grid import run_grid
from .memory import Launch, base_pointer
from .translate import translate

if TYPE_CHECKING:
    from ...compiler.tile import TileProgram


def load_program(program: "TileProgram") -> SimFunction:
    """Decode `program` once. Raises `CompileError`, naming what the simulator cannot run."""
    try:
        return _TileFunction(program)
    except Unsupported as error:
        raise CompileError(f"{program.name}: the simulator cannot run {error}") from None


class _TileFunction(SimFunction):
    def __init__(self, program: "TileProgram") -> None:
        self._body, self._run_block = program.body, translate(program.body)
        self._passed = [
            (leaf, spec, holder(spec.dtype))
            for leaf, spec in zip(program.nesting.leaves, program.specs, strict=True)
            if not isinstance(spec, ConstantSpec)
        ]
        super().__init__(program.name, program.parameters)

    def run(self, geometry: Geometry, arguments: Sequence[bytes]) -> None:
        launch = Launch(geometry.grid)
        values = self._decode(iter(arguments), launch)
        run_grid(self.name, self._body, launch, lambda: self._run_block(launch, *values))

    def _decode(self, arguments: Iterator[bytes], launch: Launch) -> list[Any]:
        values: list[Any] = []
        for leaf, spec, dtype in self._passed:
            if not isinstance(spec, ArraySpec):
                values.append(np.frombuffer(next(arguments), dtype, 1)[0])
                continue
            address = int.from_bytes(next(arguments), "little")
            if spec.listed:
                length = int.from_bytes(next(arguments)[:4], "little")
                values += self._add_list(launch, leaf.name, spec, address, length), np.int32(length)
                continue
            extents = [
                int.from_bytes(next(arguments)[: 8 if leaf.wide else 4], "little", signed=True)
                for _ in range(2 * spec.ndim)
            ]
            values.append(self._add_array(launch, leaf.name, spec, address, extents))
            values += map(np.int64 if leaf.wide else np.int32, extents)
        return values

    def _add_array(
        self, launch: Launch, name: str, spec: ArraySpec, address: int, extents: list[int]
    ) -> np.int64:
        nbytes = self._checked_size(name, spec, address, extents)
        launch.arrays.append((name, as_bytes(address, nbytes).view(holder(spec.dtype))))
        return base_pointer(len(launch.arrays) - 1)

    def _add_list(
        self, launch: Launch, name: str, spec: ArraySpec, address: int, length: int
    ) -> np.int64:
        """The kernel gets a copy of the table, with our pointers in place of addresses."""
        nbytes = length * 8 * (1 + 2 * spec.ndim)
        arena().check(address, nbytes)
        table = as_bytes(address, nbytes).view(np.int64).reshape(length, -1).copy()
        for index, (start, *extents) in enumerate(table.tolist()):
            table[index, 0] = self._add_array(launch, f"{name}[{index}]", spec, start, extents)
        launch.arrays.append((name, table.ravel()))
        return base_pointer(len(launch.arrays) - 1)

    def _checked_size(self, name: str, spec: ArraySpec, address: int, extents: list[int]) -> int:
        """The bytes from an array's first element to its last, once they are known to be valid."""
        shape, strides, size = extents[: spec.ndim], extents[spec.ndim :], spec.dtype.itemsize
        if 0 in shape:
            return 0
        # Real code reads the wrong bytes when it gets an array that it was not compiled for.
        fits = min(extents, default=0) >= 0 and not (spec.aligned and address % 16)
        last = 0
        for axis, (length, stride) in enumerate(zip(shape, strides, strict=True)):
            last += (length - 1) * stride
            fits &= spec.static_shape[axis] in (None, length)
            fits &= not (spec.divisible_shape[axis] and length % 16)
            if length > 1:
                fits &= not (spec.unit_stride[axis] and stride != 1)
                fits &= not (spec.aligned_stride[axis] and stride * size % 16)
        try:
            if not fits:
                raise Fault(f"{address:#x}, shape {shape} and strides {strides} do not fit {spec}")
            arena().check(address, (last + 1) * size)
        except Fault as fault:
            raise Fault(f"{self.name}, array {name}: {fault}") from None
        return (last + 1) * size
