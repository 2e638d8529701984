"""The simulator's address space: one reservation, with a table of which bytes are valid.

Every allocation starts a page and is followed by a gap at least as large as itself, so an
index that is out of bounds, or a use after free, lands on invalid bytes of the arena and is
reported instead of damaging the process. Addresses outside the arena are other libraries'
memory, and are trusted.

A second reservation of the same size holds a mark for each byte that nothing has written. It is
kept only once the `uninit` check has been asked for, since it doubles the memory in use.
"""

import ctypes
import mmap
import threading
from collections import defaultdict, deque
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np
import numpy.typing as npt

from .function import Fault

PAGE = 4096
SIZE = 1 << 38
POISON = 0xCD  # as float32 about -4.3e8, and no valid bool

_MARGIN = 1 << 35  # a wild 32-bit index stays inside the arena
_QUARANTINE = 64  # freed slots of one size that wait before the oldest is used again
_MAP_FIXED, _MAP_NORESERVE = 0x10, 0x4000
_ANONYMOUS = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_NORESERVE

_mmap = ctypes.CDLL(None).mmap
_mmap.restype = ctypes.c_ssize_t
_mmap.argtypes = [ctypes.c_size_t, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long]


def map_pages(address: int, nbytes: int, file: int = -1, offset: int = 0) -> int:
    """Map fresh pages, or a file's, at `address`; at any address if that is 0."""
    flags = (_ANONYMOUS if file < 0 else mmap.MAP_SHARED) | (_MAP_FIXED if address else 0)
    mapped: int = _mmap(address, nbytes, mmap.PROT_READ | mmap.PROT_WRITE, flags, file, offset)
    if mapped == -1:
        raise MemoryError(f"the simulator could not map {nbytes} bytes of address space")
    return mapped


def as_bytes(address: int, nbytes: int) -> npt.NDArray[np.uint8]:
    """The bytes at an address, with no copy and no check."""
    interface = {"version": 3, "shape": (nbytes,), "typestr": "|u1", "data": (address or 1, False)}
    return np.asarray(SimpleNamespace(__array_interface__=interface))


class Arena:
    """`valid[page]` counts the valid bytes at the start of each page from `base` on."""

    def __init__(self) -> None:
        self.base = map_pages(0, SIZE)
        table = 2 * SIZE // PAGE
        self.valid = as_bytes(map_pages(0, table), table).view(np.uint16)
        self.to_marks = map_pages(0, SIZE) - self.base  # from a byte's address to its mark's
        self.marking = False
        self._next = self.base + _MARGIN
        self._freed: defaultdict[int, deque[int]] = defaultdict(deque)
        self._lock = threading.Lock()

    def reserve(self, nbytes: int) -> int:
        """The address of `nbytes` bytes that are not yet valid."""
        slot = _slot(nbytes)
        with self._lock:
            freed = self._freed[slot]
            full = self._next + slot > self.base + SIZE - _MARGIN
            if len(freed) > (0 if full else _QUARANTINE):
                return freed.popleft()
            if full:
                raise MemoryError(f"the simulator has no address space left for {nbytes} bytes")
            self._next += slot
            return self._next - slot

    def release(self, address: int, nbytes: int) -> None:
        """Give back what `reserve` gave. Takes no lock, so that a finalizer may call it."""
        self.set_valid(address, nbytes, False)
        if nbytes > 16 * PAGE:
            map_pages(address, nbytes)  # returns the memory to the system
            map_pages(address + self.to_marks, nbytes)
        else:
            ctypes.memset(address, POISON, nbytes)
            self.mark(address, nbytes, unwritten=False)
        self._freed[_slot(nbytes)].append(address)

    def set_valid(self, address: int, nbytes: int, valid: bool) -> None:
        first = (address - self.base) // PAGE
        whole, rest = divmod(nbytes, PAGE)
        self.valid[first : first + whole] = PAGE * valid
        if rest:
            self.valid[first + whole] = rest * valid

    def mark(self, address: int, nbytes: int, unwritten: bool) -> None:
        if self.marking:
            ctypes.memset(address + self.to_marks, unwritten, nbytes)

    def marks(self, array: npt.NDArray[Any]) -> npt.NDArray[np.uint8] | None:
        """The marks of an array's bytes, along one more axis. None if it has none."""
        if not (self.marking and 0 <= (address := array.ctypes.data) - self.base < SIZE):
            return None
        interface = {
            "version": 3,
            "shape": (*array.shape, array.itemsize),
            "strides": (*array.strides, 1),
            "typestr": "|u1",
            "data": (address + self.to_marks, False),
        }
        return np.asarray(SimpleNamespace(__array_interface__=interface))

    def check(self, address: int, nbytes: int) -> None:
        """Raise `Fault` unless every byte of the range may be touched."""
        start = address - self.base
        if nbytes == 0 or (address >= PAGE and not 0 <= start < SIZE):
            return
        last, used = divmod(start + nbytes - 1, PAGE)
        if (
            address < PAGE
            or last >= len(self.valid)
            or used >= self.valid[last]
            or (self.valid[start // PAGE : last] != PAGE).any()
        ):
            raise Fault(f"{nbytes} bytes at {address:#x} are out of bounds or already freed")


def _slot(nbytes: int) -> int:
    """A slot is mapped afresh by itself, so it fills whole pages of the system, of any size."""
    return 2 << (max(nbytes, mmap.PAGESIZE) - 1).bit_length()


@cache
def arena() -> Arena:
    """The one arena, reserved when the simulator starts."""
    return Arena()
