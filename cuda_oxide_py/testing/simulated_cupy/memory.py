"""`cupy.cuda`'s allocations, pointers and pools, over the simulator's memory.

Every allocation is new and has its exact size, so that a kernel which strays from it faults. CuPy
lets a program drop an array that a queued kernel knows only by its address. So dropped memory is
freed only once all that was in flight at the time has finished.
"""

import ctypes
import weakref
from collections import deque
from types import SimpleNamespace
from typing import Any

import numpy as np
import numpy.typing as npt

from ...backends import active
from ...order.timeline import Fence, busy_fences
from ...submit.events import synchronize
from ..cupy_usage import note_use
from .lacking import Partial
from .streams import Device, get_device_id


class OutOfMemoryError(MemoryError):
    """The simulated device is full."""


class BaseMemory(Partial):
    ptr: int
    size: int
    device_id: int


class UnownedMemory(BaseMemory):
    def __init__(self, ptr: int, size: int, owner: object, device_id: int = -1) -> None:
        self.ptr, self.size, self._owner = ptr, size, owner
        self.device_id = get_device_id() if device_id < 0 else device_id


# By address. Unlike a weak set, this can be listed while other threads allocate.
_live: weakref.WeakValueDictionary[int, "Memory"] = weakref.WeakValueDictionary()
_dropped: deque[tuple[object, list[Fence]]] = deque()


def _free_finished() -> None:
    for _ in range(len(_dropped)):
        try:
            entry = _dropped.popleft()
        except IndexError:  # Another thread has taken the rest.
            return
        if not all(fence.done_by_itself() for fence in entry[1]):
            _dropped.append(entry)


def _drop(owner: object) -> None:
    if fences := busy_fences():
        _dropped.append((owner, fences))


class Memory(BaseMemory):
    def __init__(self, size: int) -> None:
        self.ptr, self.size, self.device_id = 0, size, get_device_id()
        if size:
            if size > active().room(self.device_id):
                synchronize()
            _free_finished()
            try:
                allocation = active().allocate(size, self.device_id)
            except MemoryError as error:
                raise OutOfMemoryError(f"Out of memory allocating {size:,} bytes") from error
            self.ptr = allocation.ptr
            weakref.finalize(self, _drop, allocation.owner).atexit = False
            _live[self.ptr] = self


class MemoryPointer(Partial):
    """`methods.py` adds its copies and fills, which go through arrays."""

    def __init__(self, mem: BaseMemory, offset: int) -> None:
        note_use()  # Every array has a pointer.
        self.mem, self._address, self.device_id = mem, mem.ptr + offset, mem.device_id

    @property
    def ptr(self) -> int:
        return self._address

    @property
    def device(self) -> Device:
        return Device(self.device_id)

    def __int__(self) -> int:
        return self.ptr

    def __add__(self, offset: int) -> "MemoryPointer":
        return MemoryPointer(self.mem, self.ptr - self.mem.ptr + offset)

    __radd__ = __add__

    def __sub__(self, offset: int) -> "MemoryPointer":
        return self + -offset


def alloc(size: int) -> MemoryPointer:
    return MemoryPointer(Memory(size), 0)


def pointer_at(address: int) -> MemoryPointer | None:
    """The pointer for a plain address, if that is in one of the stand-in's allocations."""
    for reference in _live.valuerefs():
        if (memory := reference()) and 0 <= address - memory.ptr < memory.size:
            return MemoryPointer(memory, address - memory.ptr)
    return None


def host_bytes(address: int, nbytes: int, owner: object) -> npt.NDArray[np.uint8]:
    """The bytes at an address as a NumPy array, which keeps their owner alive."""
    interface = {"version": 3, "shape": (nbytes,), "typestr": "|u1", "data": (address or 1, False)}
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=owner))


class CPointer:
    """A struct that a kernel takes by value."""

    def __init__(self, *words: int) -> None:
        self._words = (ctypes.c_int64 * len(words))(*words)
        self.ptr = ctypes.addressof(self._words)


class PinnedMemoryPool(Partial):
    """Host memory needs no pinning here, so nothing is ever kept for reuse."""

    def malloc(self, size: int) -> Any:
        return np.empty(size, np.uint8).data

    def free_all_blocks(self, stream: object = None) -> None:
        _free_finished()

    def n_free_blocks(self) -> int:
        return 0


class MemoryPool(PinnedMemoryPool):
    """Every pool reports all the stand-in's memory on the current device."""

    def __init__(self, allocator: object = None) -> None:
        pass

    def malloc(self, size: int) -> MemoryPointer:
        return alloc(size)

    def used_bytes(self) -> int:
        live = [reference() for reference in _live.valuerefs()]
        return sum(each.size for each in live if each and each.device_id == get_device_id())

    total_bytes = used_bytes

    def free_bytes(self) -> int:
        return 0
