"""What a trace holds for each submission and each inserted wait."""

import contextlib
import time
from dataclasses import dataclass, field

from ..errors import DeviceError
from ..order.timeline import Fence
from ..submit.stream import Stream
from .clocks import Clock


@dataclass(frozen=True)
class Access:
    """One use of memory. `start` and `end` are byte offsets in the storage with that `id`."""

    storage: int
    ptr: int
    """The address of the first byte used."""
    start: int
    end: int
    mode: str
    """`"read"`, `"write"` or `"atomic"`."""
    name: str | None = None
    """What the storage was called then."""


@dataclass(eq=False)
class TracedSubmission:
    """One piece of GPU work."""

    index: int
    kind: str
    """`"launch"`, `"copy"`, `"fill"`, `"replay"`, `"use"`, or `"batch"` for one group."""
    name: str
    """The kernel; for a copy `"upload"`, `"download"`, or `"copy"` within device memory."""
    stream: Stream
    uses: tuple[Access, ...]
    site: str
    """The `file:line` of the call."""
    _clock: Clock = field(repr=False)
    _fence: Fence | None = field(default=None, repr=False)
    _submitted_ms: float = field(default_factory=lambda: time.perf_counter() * 1e3, repr=False)

    def _finished(self) -> bool:
        fence = self._fence
        if fence is None:
            return False
        if fence.ticket > fence.timeline.completed:
            fence.timeline.poll(False)  # Looking must not make the simulator run anything.
        return fence.ticket <= fence.timeline.completed

    @property
    def duration_ms(self) -> float | None:
        """How long it took on the device. None while it is pending, or after a device fault."""
        with contextlib.suppress(DeviceError):
            if self._finished():
                return self._clock.duration_ms()
        return None


@dataclass(frozen=True)
class TracedWait:
    """One wait that the runtime put on `stream`, for work on `source`."""

    stream: Stream
    source: Stream | None
    hazard: str
    """`"read after write"`, `"write after read"` or `"write after write"`; `"party"` for another
    library's stream; `"order"` for a step of an op."""
    access: Access | None
    """The waiting side's use that made it necessary."""
    waiter: TracedSubmission | None
    """None for a hand-over to another library."""
    awaited: TracedSubmission | None
    """None for another library's work, or work from before the trace."""
    site: str

    @property
    def awaited_site(self) -> str | None:
        """Where the awaited work was submitted, if the trace saw that."""
        return None if self.awaited is None else self.awaited.site


@dataclass(frozen=True)
class HostWait:
    """One time that a thread blocked until some work was complete."""

    site: str
    duration_ms: float
    awaited: TracedSubmission | None
    """None for work from before the trace."""


@dataclass(frozen=True, eq=False)
class LibraryWork:
    """One kernel, copy or fill that another library has enqueued."""

    kind: str
    """`"launch"`, `"copy"` or `"fill"`."""
    name: str
    """A short name, such as `cupy_multiply`."""
    stream: Stream | None
    """None for a stream that the runtime has not seen."""
    device: int
    stream_id: int
    """The number by which profilers know its stream."""
    start_ms: float
    """It is on the same clock as `Trace.times`."""
    duration_ms: float


@dataclass(frozen=True)
class Snapshot:
    """A trace at one moment, as its table, its picture and its export show it."""

    submissions: list[TracedSubmission]
    waits: list[TracedWait]
    times: dict[TracedSubmission, tuple[float, float]]
    zero_ms: float  # Where the times begin, on the host's clock.
    host_waits: list[HostWait]
    others: list[LibraryWork] | None = None  # None if the trace could not see them.
