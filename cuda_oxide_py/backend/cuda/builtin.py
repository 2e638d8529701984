"""Copies, fills and holds: by the driver where it can, else by the kernels of `builtin.cu`."""

import itertools
import math
from collections.abc import Callable, Sequence
from importlib.resources import files

import cupy
import numpy as np
from cuda.bindings import driver

from ...errors import DeviceError
from ..interface import Strided
from .driver import check

_AXES, _PATTERN = 18, 256  # as in builtin.cu
_THREADS, _MOST_BLOCKS = 256, 8192
_HOLDS, _HOLD_CAP_NS = 1024, 20 * 10**9
_MEMSETS = {1: driver.cuMemsetD8Async, 2: driver.cuMemsetD16Async, 4: driver.cuMemsetD32Async}

_Axis = tuple[int, int, int]  # length, target stride, source stride


class Builtins:
    """The kernels of one device, loaded at once because loading waits for the GPU."""

    def __init__(self) -> None:
        module = cupy.RawModule(code=files(__package__).joinpath("builtin.cu").read_text())
        # A RawModule does not keep its code loaded, and `cupy.clear_memo()` would unload it.
        self._kernels = {
            name: module.get_function(f"ox_{name}").kernel for name in ("copy", "fill", "hold")
        }
        self._flag_memory = cupy.cuda.alloc_pinned_memory(8 * _HOLDS)
        self._flags = np.frombuffer(self._flag_memory, np.int64, _HOLDS)
        self._flags[:] = 0
        self._free_flags = list(range(_HOLDS))
        self._generations = itertools.count(1)

    def _launch(self, name: str, blocks: int, threads: int, stream: int, *values: object) -> None:
        arrays = [np.array(v, None if isinstance(v, bytes) else np.int64) for v in values]
        pointers = np.array([array.ctypes.data for array in arrays], np.uint64)
        shape = blocks, 1, 1, threads, 1, 1
        check(
            driver.cuLaunchKernel(
                self._kernels[name].ptr, *shape, 0, stream, pointers.ctypes.data, 0
            )
        )

    def _move(
        self, target: int, source: int | bytes, axes: list[_Axis], width: int, stream: int
    ) -> None:
        address = source if isinstance(source, int) else 0
        unit = math.gcd(16, target, address, width, *(s for axis in axes for s in axis[1:]))
        inner_first = [(width // unit, unit, unit), *reversed(axes)]
        table = np.zeros((3, _AXES), np.int64)
        table[:, : len(inner_first)] = np.transpose(inner_first)
        count = math.prod(axis[0] for axis in inner_first)
        walk = [count, len(inner_first), *table.flat]
        blocks = min(-(-count // _THREADS), _MOST_BLOCKS)
        name = "copy" if isinstance(source, int) else "fill"
        self._launch(name, blocks, _THREADS, stream, target, source, walk, unit)

    def copy(
        self, target: Strided, source: Strided, shape: Sequence[int], width: int, stream: int
    ) -> None:
        if not shape:
            check(driver.cuMemcpyAsync(target.ptr, source.ptr, width, stream))
            return
        axes = list(zip(shape, target.strides, source.strides, strict=True))
        self._move(target.ptr, source.ptr, axes, width, stream)

    def fill(
        self, target: Strided, shape: Sequence[int], width: int, pattern: bytes, stream: int
    ) -> None:
        if not shape:
            for size, memset in _MEMSETS.items():
                if pattern == pattern[:size] * (len(pattern) // size) and target.ptr % size == 0:
                    value = int.from_bytes(pattern[:size], "little")
                    check(memset(target.ptr, value, width // size, stream))
                    return
        axes = [(length, stride, 0) for length, stride in zip(shape, target.strides, strict=True)]
        axes.append((width // len(pattern), len(pattern), 0))
        for start in range(0, len(pattern), _PATTERN):
            piece = pattern[start : start + _PATTERN]
            self._move(target.ptr + start, piece.ljust(_PATTERN), axes, len(piece), stream)

    def hold(self, stream: int) -> Callable[[], None]:
        if not self._free_flags:
            raise DeviceError(f"at most {_HOLDS} holds can be open at once")
        # A flag only ever rises, so its next user cannot shut a hold that has ended.
        index, opens_at = self._free_flags.pop(), next(self._generations)
        self._launch(
            "hold", 1, 1, stream, self._flag_memory.ptr + 8 * index, opens_at, _HOLD_CAP_NS
        )

        def end() -> None:
            self._flags[index] = opens_at
            self._free_flags.append(index)

        return end
