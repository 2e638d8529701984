"""The simulator's allocations, copies and virtual memory, all inside the arena."""

import ctypes
import os
from collections.abc import Sequence

import numpy as np
import numpy.typing as npt

from ..interface import Location, Strided
from .arena import PAGE, POISON, SIZE, arena, as_bytes, map_pages

TOTAL_MEMORY = 8 << 30
PINNED = -1

_allocations: dict[int, Location] = {}
_in_use: dict[int, int] = {}


def poison(address: int, nbytes: int) -> None:
    ctypes.memset(address, POISON, nbytes)


def _charge(device: int, nbytes: int) -> None:
    used = _in_use.get(device, 0) + nbytes
    if used > TOTAL_MEMORY:
        raise MemoryError(f"the simulated device has {TOTAL_MEMORY - used + nbytes} bytes free")
    _in_use[device] = used


def _reserve(nbytes: int, device: int) -> int:
    address = arena().reserve(nbytes)
    _allocations[address] = Location(max(device, 0), address, address + nbytes)
    return address


def _free(address: int, nbytes: int) -> None:
    del _allocations[address]
    arena().release(address, nbytes)


class Memory:
    """Poisoned bytes that turn invalid when this object dies."""

    ptr = 0

    def __init__(self, nbytes: int, device: int) -> None:
        _charge(device, nbytes)
        self.nbytes, self.device = nbytes, device
        self.ptr = _reserve(nbytes, device)
        arena().set_valid(self.ptr, nbytes, True)
        poison(self.ptr, nbytes)

    def __del__(self) -> None:
        if self.ptr:
            _free(self.ptr, self.nbytes)
            _charge(self.device, -self.nbytes)


def locate(address: int) -> Location | None:
    """An address outside the arena is another library's memory, with no known bounds."""
    offset = address - arena().base
    if not 0 <= offset < SIZE:
        return Location(0, PAGE, 1 << 47) if PAGE <= address < 1 << 47 else None
    page = offset // PAGE
    while arena().valid[page]:
        if found := _allocations.get(arena().base + page * PAGE):
            return found if address < found.end else None
        page -= 1
    return None


def runs(side: Strided, shape: Sequence[int], width: int) -> npt.NDArray[np.uint8]:
    """The bytes of a strided side, with one more axis for each run. Raises `Fault`."""
    reach = [(length - 1) * stride for length, stride in zip(shape, side.strides, strict=True)]
    before = -sum(step for step in reach if step < 0)
    nbytes = sum(map(abs, reach)) + width
    arena().check(side.ptr - before, nbytes)
    span = as_bytes(side.ptr - before, nbytes)
    return np.ndarray((*shape, width), np.uint8, span.data, before, (*side.strides, 1))


class VirtualMemory:
    """Physical memory is an anonymous file, so two mappings of it share their bytes."""

    def __init__(self) -> None:
        self._physical: dict[int, tuple[int, int]] = {}

    def granularity(self, device: int) -> int:
        return 2 << 20

    def reserve(self, nbytes: int) -> int:
        return _reserve(nbytes, 0)

    def free(self, address: int, nbytes: int) -> None:
        _free(address, nbytes)

    def create(self, nbytes: int, device: int) -> int:
        _charge(device, nbytes)
        file = os.memfd_create("cuda-oxide-py")
        for offset in range(0, nbytes, self.granularity(device)):
            os.pwrite(file, bytes([POISON]) * self.granularity(device), offset)
        self._physical[file] = device, nbytes
        return file

    def release(self, physical: int) -> None:
        device, nbytes = self._physical.pop(physical)
        os.close(physical)
        _charge(device, -nbytes)

    def map(self, address: int, nbytes: int, physical: int) -> None:
        map_pages(address, nbytes, physical)

    def unmap(self, address: int, nbytes: int) -> None:
        arena().set_valid(address, nbytes, False)
        map_pages(address, nbytes)

    def grant(self, address: int, nbytes: int, device: int) -> None:
        arena().set_valid(address, nbytes, True)
