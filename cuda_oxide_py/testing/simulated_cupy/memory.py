"""`cupy.cuda`'s allocations, pointers and pools, over the simulator's memory.

Every allocation is new and ends with its last word, so that a kernel which strays from it faults.
CuPy lets a program drop an array that a queued kernel knows only by its address. So dropped memory
is freed only once all that was in flight at the time has finished.
"""

import contextlib
import ctypes
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np
import numpy.typing as npt

from ...backends import active
from ...order.timeline import Fence, busy_fences
from ...submit.events import synchronize
from ..cupy_usage import note_use
from .lacking import Partial
from .streams import Device, get_device_id

# An atomic operation on one or two bytes is written as one on the word around them.
_WORD = 4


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
                allocation = active().allocate(size + -size % _WORD, self.device_id)
            except MemoryError as error:
                raise OutOfMemoryError(f"Out of memory allocating {size:,} bytes") from error
            self.ptr = allocation.ptr
            weakref.finalize(self, _drop, allocation.owner).atexit = False
            _live[self.ptr] = self

    def free(self) -> None:
        """It stops counting as used. Arrays may still point here, so the bytes go with the last."""
        _live.pop(self.ptr, None)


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


def malloc(size: int) -> MemoryPointer:
    """New memory, whichever allocator is current."""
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
        self._limits: dict[int, int] = {}

    def malloc(self, size: int) -> MemoryPointer:
        if (limit := self.get_limit()) and self.used_bytes() + size > limit:
            raise OutOfMemoryError(f"Out of memory allocating {size:,} bytes, with limit {limit:,}")
        return malloc(size)

    def set_limit(self, size: int | None = None, fraction: float | None = None) -> None:
        if size is not None and fraction is not None:
            raise ValueError("a limit is either a size or a fraction")
        if (size or 0) < 0 or not 0 <= (fraction or 0) <= 1:
            raise ValueError(f"the limit is out of range: {size or fraction}")
        self._limits[get_device_id()] = size or int((fraction or 0) * Device().mem_info[1])

    def get_limit(self) -> int:
        return self._limits.get(get_device_id(), 0)

    def used_bytes(self) -> int:
        live = [reference() for reference in _live.valuerefs()]
        return sum(each.size for each in live if each and each.device_id == get_device_id())

    total_bytes = used_bytes

    def free_bytes(self) -> int:
        return 0


Allocator = Callable[[int], MemoryPointer]
default_pool = MemoryPool()


class _Allocators(threading.local):
    """Programs use an allocator to place an array in memory of their own, so it has to be asked."""

    of_process: ClassVar[Allocator] = default_pool.malloc
    of_thread: Allocator | None = None


_allocators = _Allocators()


def get_allocator() -> Allocator:
    return _allocators.of_thread or _Allocators.of_process


def set_allocator(allocator: Allocator | None = None) -> None:
    if _allocators.of_thread:
        raise ValueError("set_allocator cannot be called inside using_allocator")
    _Allocators.of_process = allocator or malloc


@contextlib.contextmanager
def using_allocator(allocator: Allocator | None = None) -> Iterator[None]:
    before, _allocators.of_thread = _allocators.of_thread, allocator or malloc
    try:
        yield
    finally:
        _allocators.of_thread = before


def alloc(size: int) -> MemoryPointer:
    return get_allocator()(size)


def forget_settings() -> None:
    """Undo the choice of an allocator and of limits, which would otherwise outlast the patch."""
    _Allocators.of_process = default_pool.malloc
    default_pool._limits.clear()
