"""`cupy.cuda`'s streams, events and devices, over the simulator's.

As in CuPy, a stream is a blocking one unless it is asked not to be. Programs rely on that when they
launch on a stream of their own and then read the result on the default one.
"""

import threading
from contextlib import AbstractContextManager, ExitStack
from typing import Any, ClassVar, Self

from ...backends import active
from ...driver.interface import LEGACY_STREAM, PER_THREAD_STREAM
from ...order import context as contexts
from ...order.context import Context, ContextGuard, current_context
from ...order.deferred import OnDrop
from ...submit import events, stream
from .lacking import Partial


class CUDARuntimeError(RuntimeError):
    """What `except cupy.cuda.runtime.CUDARuntimeError` names."""


class _Blocks(threading.local):
    """One thread's open `with` blocks of one class, after the level that is outside them all."""

    def __init__(self) -> None:
        self.levels = [ExitStack()]


class _Current(Partial):
    """It is current inside a `with` block, or from `use()` to the end of the enclosing block."""

    _blocks: ClassVar[_Blocks]

    def _make_current(self) -> AbstractContextManager[object]:
        raise NotImplementedError

    def use(self) -> Self:
        manager, level = self._make_current(), self._blocks.levels[-1]
        level.close()
        level.enter_context(manager)
        return self

    def __enter__(self) -> Self:
        level = ExitStack()
        level.enter_context(self._make_current())
        self._blocks.levels.append(level)
        return self

    def __exit__(self, *error: object) -> None:
        self._blocks.levels.pop().close()


class Device(_Current):
    _blocks = _Blocks()

    def __init__(self, device: "int | Device | None" = None) -> None:
        self.id = get_device_id() if device is None else int(device)

    @property
    def _context(self) -> Context:
        if not 0 <= self.id < active().device_count():
            raise CUDARuntimeError(f"cudaErrorInvalidDevice: there is no device {self.id}")
        return contexts.primary_context(self.id)

    def _make_current(self) -> Context:
        return self._context

    def synchronize(self) -> None:
        events.synchronize()

    @property
    def compute_capability(self) -> str:
        return "{}{}".format(*self._context._properties.compute_capability)

    @property
    def mem_info(self) -> tuple[int, int]:
        return self._context._room(), self._context._properties.total_memory

    @property
    def attributes(self) -> dict[str, int]:
        known = self._context._properties
        return {
            "ComputeCapabilityMajor": known.compute_capability[0],
            "ComputeCapabilityMinor": known.compute_capability[1],
            "CooperativeLaunch": int(known.cooperative_launch),
            "MaxSharedMemoryPerBlock": 48 << 10,
            "MaxSharedMemoryPerBlockOptin": known.max_shared_mem,
            "MaxThreadsPerBlock": known.max_threads_per_block,
            "MaxThreadsPerMultiProcessor": known.max_threads_per_multiprocessor,
            "MultiProcessorCount": known.multiprocessors,
            "WarpSize": known.warp_size,
            **{f"MaxBlockDim{axis}": n for axis, n in zip("XYZ", known.max_block, strict=True)},
            **{f"MaxGridDim{axis}": n for axis, n in zip("XYZ", known.max_grid, strict=True)},
        }

    def __int__(self) -> int:
        return self.id

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and self.id == other.id

    def __hash__(self) -> int:
        return self.id

    def __repr__(self) -> str:
        return f"<CUDA Device {self.id}>"


def get_device_id() -> int:
    return current_context()._ordinal


def device_properties(device: int) -> dict[str, Any]:
    """The driver's attributes again, as `cudaDeviceProp` spells them."""
    known, attributes = Device(device)._context._properties, Device(device).attributes
    return {
        **{name[0].lower() + name[1:]: value for name, value in attributes.items()},
        "name": known.name.encode(),
        "major": known.compute_capability[0],
        "minor": known.compute_capability[1],
        "totalGlobalMem": known.total_memory,
        "sharedMemPerBlock": attributes["MaxSharedMemoryPerBlock"],
        "sharedMemPerBlockOptin": known.max_shared_mem,
        "maxThreadsDim": known.max_block,
        "maxGridSize": known.max_grid,
    }


class Event(Partial):
    def __init__(
        self, block: bool = False, disable_timing: bool = False, interprocess: bool = False
    ) -> None:
        self.block, self.disable_timing, self.interprocess = block, disable_timing, interprocess
        self._ours = events.Event(timing=not disable_timing)

    def record(self, stream: "Stream | None" = None) -> None:
        (stream or get_current_stream()).record(self)

    def synchronize(self) -> None:
        self._ours.synchronize()

    @property
    def done(self) -> bool:
        return self._ours.query()


def get_elapsed_time(start_event: Event, end_event: Event) -> float:
    return start_event._ours.elapsed_ms(end_event._ours)


class Stream(_Current):
    null: ClassVar["Stream"]
    ptds: ClassVar["Stream"]
    _blocks = _Blocks()

    def __init__(
        self,
        null: bool = False,
        non_blocking: bool = False,
        ptds: bool = False,
        priority: int | None = None,
    ) -> None:
        self._owner: stream.Stream | None = None
        self.ptr, self.device_id = PER_THREAD_STREAM if ptds else 0, -1
        self.is_non_blocking, self.priority = non_blocking, priority or 0
        if not (null or ptds):
            self._owner = stream.Stream() if non_blocking else _blocking_stream()
            self.ptr, self.device_id = self._owner.ptr, get_device_id()

    @classmethod
    def from_external(cls, obj: Any) -> "Stream":
        ours, made = stream.as_stream(obj), Stream(null=True)
        if ours.ptr > LEGACY_STREAM:
            made._owner, made.ptr, made.device_id = ours, ours.ptr, ours.context._ordinal
            made.is_non_blocking = not active().is_blocking(ours.ptr)
        return made

    @property
    def _ours(self) -> stream.Stream:
        return self._owner or stream.from_handle(self.ptr, None, current_context())

    def _make_current(self) -> AbstractContextManager[object]:
        return active().make_current(self, self._ours.context._ordinal)

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.ptr

    @property
    def done(self) -> bool:
        return self._ours.query()

    def synchronize(self) -> None:
        self._ours.synchronize()

    def record(self, event: Event | None = None) -> Event:
        event = event or Event(disable_timing=True)
        self._ours.record(event._ours)
        return event

    def wait_event(self, event: Event) -> None:
        self._ours.wait(event._ours)

    def is_capturing(self) -> bool:
        return stream.is_capturing(self._ours._timeline)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stream) and self.ptr == other.ptr

    def __hash__(self) -> int:
        return self.ptr

    def __repr__(self) -> str:
        return f"<Stream {self.ptr} (device {self.device_id})>"


Stream.null, Stream.ptds = Stream(null=True), Stream(ptds=True)


class ExternalStream(Stream):
    def __init__(self, ptr: int, device_id: int = -1) -> None:
        vars(self).update(
            vars(Stream.from_external(stream.from_handle(ptr, None, current_context())))
        )


def _blocking_stream() -> stream.Stream:
    with ContextGuard(current_context()):
        handle, destroy = active().create_blocking_stream()
    return stream.from_handle(handle, OnDrop(destroy), current_context())


def get_current_stream(device_id: int = -1) -> Stream:
    current = active().current_stream(get_device_id() if device_id < 0 else device_id)
    if isinstance(current, Stream):
        return current
    # Inside `ox.use` it is one of the runtime's.
    return Stream.null if isinstance(current, int) else Stream.from_external(current)


def forget_uses() -> None:
    """Undo this thread's calls of `use()`, which would otherwise outlast the patch."""
    for kind in Stream, Device:
        kind._blocks.levels[0].close()
