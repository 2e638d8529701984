"""Virtual memory: addresses and physical memory apart, so that a buffer can grow in place.

Each object keeps alive what it needs, and is undone on the sweeper's thread after its last use:

    view -> mapping -> physical memory, reservation
"""

import operator
import threading
from functools import partial

from ..backends import active
from ..errors import ArgumentError, OutOfMemoryError
from ..memory import reclaim
from ..memory.block import foreign_block
from ..order.context import Context, ContextGuard, Device, given_context
from ..order.deferred import OnDrop
from ..support.locks import Lock
from ..typing import DTypeLike
from ..views import elements
from ..views.storage import Storage, adopt, foreign_storage
from ..views.view import view_storage
from .tensor import DeviceBuffer


def granularity(context: Context | None = None) -> int:
    """What sizes and offsets must be multiples of."""
    context = given_context(context)
    with ContextGuard(context._primary):
        return active().vmm.granularity(context._ordinal)


def align_size(nbytes: int, context: Context | None = None) -> int:
    """`nbytes` rounded up to the granularity."""
    nbytes = operator.index(nbytes)
    return nbytes + -nbytes % granularity(context)


def _multiple(what: str, nbytes: int, context: Context, least: int = 1) -> int:
    nbytes, unit = operator.index(nbytes), granularity(context)
    if not least <= nbytes <= 1 << 56 or nbytes % unit:
        raise ArgumentError(
            f"{what} must be a multiple of {unit} from {least and unit} to 2**56; got {nbytes}. "
            "ox.vmm.align_size rounds up."
        )
    return nbytes


class Physical:
    """Device memory with no address. Made by `create`."""

    def __init__(self, nbytes: int, context: Context) -> None:
        nbytes = _multiple("the size of physical memory", nbytes, context)
        self.nbytes, self.context = nbytes, context
        if nbytes > context.device.total_memory or not (self._create() or self._create(True)):
            raise OutOfMemoryError(f"no room for {nbytes:,} physical bytes on {context.device}")
        self._owner = OnDrop(partial(active().vmm.release, self._handle))
        self._mapped = threading.Lock()

    def _create(self, reclaim_first: bool = False) -> bool:
        if reclaim_first:
            reclaim.free_pending()
        try:
            with ContextGuard(self.context._primary):
                self._handle = active().vmm.create(self.nbytes, self.context._ordinal)
        except MemoryError:
            return False
        return True


class Reservation:
    """A range of addresses with no memory. Made by `reserve`."""

    def __init__(self, nbytes: int, context: Context) -> None:
        nbytes = _multiple("the size of a reservation", nbytes, context)
        self.nbytes, self.context = nbytes, context
        try:
            with ContextGuard(context._primary):
                self.ptr = active().vmm.reserve(nbytes)
        except MemoryError:
            raise OutOfMemoryError(f"no range of {nbytes:,} addresses is free") from None
        self._owner = OnDrop(partial(active().vmm.free, self.ptr, nbytes))
        self._taken: dict[int, int] = {}  # The size at each offset, until it is really unmapped.
        self._lock = Lock()

    def map(self, physical: Physical, offset: int = 0) -> "Mapping":
        """Put all of `physical` at `offset`. Nothing can use it until `Mapping.grant`.

        Physical memory has one address at a time, because uses are ordered by address. A dropped
        mapping gives way once its uses complete; `ox.reclaim.drain()` waits for that.
        """
        if not isinstance(physical, Physical):
            raise ArgumentError(f"map needs what ox.vmm.create returns; got {physical!r}")
        offset = _multiple("the offset of a mapping", offset, self.context, 0)
        end = offset + physical.nbytes
        if end > self.nbytes:
            raise ArgumentError(f"bytes {offset}:{end} are past a reservation of {self.nbytes}")
        with self._lock:
            for start, size in list(self._taken.items()):
                if start < end and offset < start + size:
                    raise ArgumentError(f"bytes {start}:{start + size} are still mapped")
            if not physical._mapped.acquire(blocking=False):
                raise ArgumentError("this physical memory is still mapped elsewhere")
            try:
                with ContextGuard(self.context._primary):
                    active().vmm.map(self.ptr + offset, physical.nbytes, physical._handle)
            except BaseException:
                physical._mapped.release()
                raise
            self._taken[offset] = physical.nbytes
        # Only the opaque owners go into the callback, so no collection can undo them first.
        undo = partial(
            _unmap, self.ptr, offset, self._taken, physical._mapped, (self._owner, physical._owner)
        )
        return Mapping(adopt(physical.context, self.ptr + offset, physical.nbytes, undo))


def _unmap(
    base: int, offset: int, taken: dict[int, int], mapped: threading.Lock, owners: object
) -> None:
    active().vmm.unmap(base + offset, taken[offset])
    del taken[offset]
    mapped.release()


class Mapping:
    """Physical memory at an address. Unmapped after this, its views and their uses are gone."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self.ptr, self.nbytes = storage.ptr, storage.nbytes
        self._granted: set[int] = set()
        storage._block.devices = self._granted

    def grant(self, *devices: Device) -> "Mapping":
        """Let these devices read and write it; its own if none is named. The driver may wait."""
        context = self._storage.context
        if not all(isinstance(device, Device) for device in devices):
            raise ArgumentError(f"grant takes devices, such as ox.Device(0); got {devices}")
        for device in devices or (context.device,):
            with ContextGuard(context._primary):
                active().vmm.grant(self.ptr, self.nbytes, device.ordinal)
            self._granted.add(device.ordinal)
        return self

    def buffer(self, dtype: DTypeLike = "uint8") -> DeviceBuffer:
        """A view of all the whole elements in it. They have no set values."""
        element = elements.any_bit_pattern(dtype)
        count = self.nbytes // element.itemsize
        return view_storage(DeviceBuffer, self._storage, self.ptr, element, count)


def reserve(nbytes: int, context: Context | None = None) -> Reservation:
    """Set aside a range of addresses. It takes no memory."""
    return Reservation(nbytes, given_context(context))


def create(nbytes: int, context: Context | None = None) -> Physical:
    """Take physical memory on the context's device."""
    return Physical(nbytes, given_context(context))


class GrowableBuffer:
    """A buffer that grows up to `capacity` elements without moving or copying."""

    def __init__(self, capacity: int, dtype: DTypeLike, context: Context | None = None) -> None:
        self.capacity, self.dtype = operator.index(capacity), elements.any_bit_pattern(dtype)
        if self.capacity < 1:
            raise ArgumentError(f"the capacity must be at least one element; got {capacity}")
        self._range = reserve(align_size(self.capacity * self.dtype.itemsize, context), context)
        self._mappings: list[Mapping] = []
        self._length = 0
        self._lock = Lock()

    @property
    def ptr(self) -> int:
        """The address, which never changes."""
        return self._range.ptr

    def __len__(self) -> int:
        return self._length

    def grow(self, n: int) -> DeviceBuffer:
        """Make it `n` elements long, and return `buffer()`. Earlier views stay valid."""
        n, context = operator.index(n), self._range.context
        with self._lock:
            if not self._length <= n <= self.capacity:
                raise ArgumentError(f"it can grow from {self._length} to {self.capacity}; got {n}")
            mapped = sum(mapping.nbytes for mapping in self._mappings)
            if (more := align_size(n * self.dtype.itemsize, context) - mapped) > 0:
                self._mappings.append(self._range.map(create(more, context), mapped).grant())
            self._length = n
        return self.buffer()

    def buffer(self) -> DeviceBuffer:
        """A view of its present length."""
        length, context = self._length, self._range.context
        block = foreign_block(context, self.ptr, length * self.dtype.itemsize)
        block.devices = {context._ordinal}
        storage = foreign_storage(block, list(self._mappings))
        return view_storage(DeviceBuffer, storage, self.ptr, self.dtype, length)
