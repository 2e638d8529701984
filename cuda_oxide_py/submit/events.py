"""Events, and waiting on the host. An event is a fence, so most need no driver event at all."""

from collections.abc import Generator
from typing import Any

from ..backends import active, started
from ..errors import ArgumentError
from ..memory.pool import release_finished
from ..memory.reclaim import free_pending
from ..order.context import Context, ContextGuard, flush_output
from ..order.deferred import OnDrop
from ..order.reactor import reached
from ..order.sweeper import sweeper
from ..order.timeline import Fence, busy_fences
from .sink import check_may_wait
from .unsent import send_own


class Timer:
    """A driver event that keeps the time."""

    def __init__(self, context: Context) -> None:
        self._context = context
        with ContextGuard(context):
            self._handle, destroy = active().create_timer()
        self._owner = OnDrop(destroy)

    def record(self, stream: int) -> None:
        active().record_timer(self._handle, stream)

    def ms_until(self, end: "Timer") -> float:
        with ContextGuard(self._context):
            return active().elapsed_ms(self._handle, end._handle)


class Event:
    """A point in a stream's work, set by `Stream.record`. Until then it counts as complete."""

    _fence: Fence | None = None
    _timer: Timer | None = None

    def __init__(self, timing: bool = False) -> None:
        self._timing = timing

    def query(self) -> bool:
        """Whether the work before it is complete. Never waits."""
        send_own()
        return self._fence is None or self._fence.done()

    def synchronize(self) -> None:
        """Wait until the work before it is complete.

        Raises `CaptureError` inside `ox.capture()`, and `DeviceError` after a device fault.
        """
        check_may_wait("Event.synchronize")
        if self._fence is not None:
            wait_for(self._fence)

    def elapsed_ms(self, end: "Event") -> float:
        """The milliseconds from this event to `end`. Waits for both.

        Raises `ArgumentError` unless both were made with `timing=True` and have been recorded.
        """
        if self._timer is None or not isinstance(end, Event) or end._timer is None:
            raise ArgumentError("elapsed_ms needs two recorded events made with timing=True")
        self.synchronize()
        end.synchronize()
        return self._timer.ms_until(end._timer)

    def __await__(self) -> Generator[Any, None, None]:
        check_may_wait("awaiting an event")
        return reached(*filter(None, [self._fence])).__await__()

    def __repr__(self) -> str:
        if self._fence is None:
            return "<Event, not recorded>"
        return f"<Event at ticket {self._fence.ticket} of stream {self._fence.timeline.serial}>"


def wait_for(*fences: Fence) -> None:
    """Block, and then release whatever that has shown to be complete, and show what it printed."""
    for fence in fences:
        fence.wait()
    release_finished()
    flush_output()


def synchronize() -> None:
    """Wait for every submission made so far, on all streams.

    Raises `CaptureError` inside `ox.capture()`, and `DeviceError` after a device fault.
    """
    check_may_wait("ox.synchronize")
    if started():
        wait_for(*busy_fences())


def drain() -> None:
    """Wait for all submissions, and release everything that they held.

    Raises `CaptureError` inside `ox.capture()`, and `DeviceError` after a device fault.
    """
    check_may_wait("ox.reclaim.drain")
    if sweeper.thread is not None:
        free_pending()
        flush_output()
