"""The simulator's allocations, copies and virtual memory, all inside the arena."""

import ctypes
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from ..driver.interface import Location, Strided
from .arena import PAGE, POISON, SIZE, arena, as_bytes, map_pages

TOTAL_MEMORY = 8 << 30
PINNED = -1
_CLOSE_ON_EXEC = 1

_allocations: dict[int, Location] = {}
_in_use: dict[int, int] = {}
_pinned: set[int] = set()


def poison(address: int, nbytes: int) -> None:
    """The host writes pinned memory unseen, so that always counts as written."""
    ctypes.memset(address, POISON, nbytes)
    if arena().marking and not _is_pinned(address):
        arena().mark(address, nbytes, unwritten=True)


def mark_written(array: npt.NDArray[Any]) -> None:
    """Tell the `uninit` check that the host has written all of a view of simulated memory."""
    if (marks := arena().marks(array)) is not None:
        marks[...] = 0


def carry_marks(target: npt.NDArray[Any], source: npt.NDArray[Any]) -> None:
    """Tell it of `target[...] = source`, for one element size: unwritten bytes stay so."""
    if (marks := arena().marks(target)) is not None:
        copied = arena().marks(source)
        marks[...] = 0 if copied is None else copied


def room(device: int) -> int:
    return TOTAL_MEMORY - _in_use.get(device, 0)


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
        if device == PINNED:
            _pinned.add(self.ptr)
        poison(self.ptr, nbytes)

    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        if self.ptr and not is_finalizing():  # At exit, this module's names may be gone.
            _pinned.discard(self.ptr)
            _free(self.ptr, self.nbytes)
            _charge(self.device, -self.nbytes)


def locate(address: int) -> Location | None:
    """An address outside the arena is another library's memory, with no known bounds."""
    offset = address - arena().base
    if not 0 <= offset < SIZE:
        return Location(0, PAGE, 1 << 48) if PAGE <= address < 1 << 48 else None
    page = offset // PAGE
    while arena().valid[page]:
        if found := _allocations.get(arena().base + page * PAGE):
            return found if address < found.end else None
        page -= 1
    return None


def _is_pinned(address: int) -> bool:
    return (found := locate(address)) is not None and found.start in _pinned


def runs(side: Strided, shape: Sequence[int], width: int) -> npt.NDArray[np.uint8]:
    """The bytes of a strided side, with one more axis for each run. Raises `Fault`."""
    reach = [(length - 1) * stride for length, stride in zip(shape, side.strides, strict=True)]
    before = -sum(step for step in reach if step < 0)
    nbytes = sum(map(abs, reach)) + width
    arena().check(side.ptr - before, nbytes)
    span = as_bytes(side.ptr - before, nbytes)
    return np.ndarray((*shape, width), np.uint8, span.data, before, (*side.strides, 1))


def copy(target: Strided, source: Strided, shape: Sequence[int], width: int) -> None:
    to, start = runs(target, shape, width), runs(source, shape, width)
    np.copyto(to, start)
    if arena().marking and not _is_pinned(target.ptr):
        carry_marks(to, start)


def fill(target: Strided, shape: Sequence[int], width: int, pattern: bytes) -> None:
    items = Strided(target.ptr, (*target.strides, len(pattern)))
    counts = (*shape, width // len(pattern))
    filled = runs(items, counts, len(pattern))
    np.copyto(filled, np.frombuffer(pattern, np.uint8))
    mark_written(filled)


class VirtualMemory:
    """Physical memory is an anonymous file, so two mappings share their bytes and marks."""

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
        # The `os` of conda's Python lacks this call.
        file: int = ctypes.CDLL(None, use_errno=True).memfd_create(b"cuda-oxide-py", _CLOSE_ON_EXEC)
        if file < 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        os.ftruncate(file, 2 * nbytes)
        step = self.granularity(device)
        for offset in range(0, nbytes, step):
            os.pwrite(file, bytes([POISON]) * step, offset)
            if arena().marking:
                os.pwrite(file, b"\1" * step, nbytes + offset)
        self._physical[file] = device, nbytes
        return file

    def release(self, physical: int) -> None:
        device, nbytes = self._physical.pop(physical)
        os.close(physical)
        _charge(device, -nbytes)

    def map(self, address: int, nbytes: int, physical: int) -> None:
        map_pages(address, nbytes, physical)
        map_pages(address + arena().to_marks, nbytes, physical, self._physical[physical][1])

    def unmap(self, address: int, nbytes: int) -> None:
        arena().set_valid(address, nbytes, False)
        map_pages(address, nbytes)
        map_pages(address + arena().to_marks, nbytes)

    def grant(self, address: int, nbytes: int, device: int) -> None:
        arena().set_valid(address, nbytes, True)
