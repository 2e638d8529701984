"""Streams and events. Kernels are ordered without them; they are for placing and timing work."""

import contextlib
import operator
from collections.abc import Callable, Generator, Iterator
from typing import Any, Protocol

from ..backend.select import active, started
from ..backend.with_block import with_block
from ..errors import ArgumentError
from . import pool, scope
from .backlog import OnDrop
from .context import Context, current_context
from .reactor import reached
from .scope import StreamCore, as_stream, refuse_in_capture
from .submission import Submission
from .timeline import Inside, Mark, busy_marks

_DOWNLOAD_STREAMS = 32


class ForeignStream(Protocol):
    """A stream of CuPy, PyTorch or cuda.core."""

    def __cuda_stream__(self) -> tuple[int, int]: ...


StreamLike = ForeignStream | None


class Stream(StreamCore):
    """A non-blocking stream. `with stream:` makes it the default for this task, not for CuPy.

    A lower `priority` is more urgent; `Device.properties.stream_priorities` has the range.
    """

    def __init__(self, priority: int = 0, context: Context | None = None) -> None:
        context = context or current_context()
        allowed = context._properties.stream_priorities
        if operator.index(priority) not in allowed:
            raise ArgumentError(
                f"priority must be from {allowed[0]} (most urgent) to {allowed[-1]}; got {priority}"
            )
        with Inside(context):
            handle, destroy = active().create_stream(context._handle, priority)
            self._bind(context, handle, OnDrop(destroy), False)

    @property
    def context(self) -> Context:
        """The context that it runs in."""
        return self._timeline.context

    @property
    def priority(self) -> int:
        """The priority that it was made with."""
        with Inside(self.context):
            return active().describe_stream(self._timeline.raw)[2]

    @property
    def ptr(self) -> int:
        """The driver's handle."""
        self._timeline.exposed = True
        return self._timeline.raw

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.ptr

    def _mark(self, work: Callable[[int], object] | None = None, *after: Mark) -> Mark:
        with Submission(self) as marker:
            marker.after(after)
            return marker.run_now(work)

    def _latest(self) -> Mark:
        """A point after all its work so far, which may include other libraries'."""
        timeline = self._timeline
        return self._mark() if timeline.exposed else Mark(timeline, timeline.issued)

    def query(self) -> bool:
        """Whether all its work is complete. Never waits."""
        timeline = self._timeline
        if not Mark(timeline, timeline.issued).done():
            return False
        if not timeline.exposed:
            return True
        with Inside(self.context):
            return not scope.capturing(timeline) and active().stream_done(timeline.raw)

    def synchronize(self) -> None:
        """Wait until all its work is complete."""
        refuse_in_capture("Stream.synchronize")
        wait_for(self._latest())

    def record(self, event: "Event | None" = None) -> "Event":
        """Point `event`, or a new one, at the work enqueued so far, and return it."""
        event = Event() if event is None else event
        if not isinstance(event, Event):
            raise ArgumentError(f"record needs an ox.Event; got {type(event).__name__}")
        event._timer = timer = Timer(self.context) if event._timing else None
        event._mark = self._latest() if timer is None else self._mark(timer.record)
        return event

    def wait(self, event_or_stream: Any) -> None:
        """Make later work wait, on the device, for an event or for a stream's work so far.

        Takes ours, CuPy's and PyTorch's.
        """
        if isinstance(event_or_stream, Event):
            if event_or_stream._mark is not None:
                self._mark(None, event_or_stream._mark)
        elif type(event_or_stream).__name__ == "Event":
            handle = getattr(event_or_stream, "cuda_event", None)
            if handle := int(event_or_stream.ptr if handle is None else handle):
                self._mark(lambda stream: active().wait_event(stream, handle))
        else:
            self._mark(None, as_stream(event_or_stream)._latest())

    def __await__(self) -> Generator[Any, None, None]:
        refuse_in_capture("awaiting a stream")
        return reached(self._latest()).__await__()

    def __enter__(self) -> "Stream":
        scope.enter_scope(self, stream=self, policy=None, context=self.context)
        return self

    def __exit__(self, *error: object) -> None:
        scope.leave_scope(self)

    def __reduce__(self) -> Any:
        raise TypeError("a stream belongs to one process, so it cannot be pickled")

    def __repr__(self) -> str:
        timeline = self._timeline
        name = {1: "legacy default", 2: "per-thread default"}.get(timeline.raw, timeline.serial)
        return f"<Stream {name} on device {self.context._ordinal}>"


class Timer:
    """A driver event that keeps the time."""

    def __init__(self, context: Context) -> None:
        self._context = context
        with Inside(context):
            self._handle, destroy = active().create_timer()
        self._owner = OnDrop(destroy)

    def record(self, stream: int) -> None:
        active().record_timer(self._handle, stream)

    def ms_until(self, end: "Timer") -> float:
        with Inside(self._context):
            return active().elapsed_ms(self._handle, end._handle)


class Event:
    """A point in a stream's work, set by `Stream.record`. Until then it counts as complete."""

    def __init__(self, timing: bool = False) -> None:
        self._timing = timing
        self._mark: Mark | None = None
        self._timer: Timer | None = None

    def query(self) -> bool:
        """Whether the work before it is complete. Never waits."""
        return self._mark is None or self._mark.done()

    def synchronize(self) -> None:
        """Wait until the work before it is complete."""
        refuse_in_capture("Event.synchronize")
        if self._mark is not None:
            wait_for(self._mark)

    def elapsed_ms(self, end: "Event") -> float:
        """The milliseconds from this event to `end`. Waits for both."""
        if self._timer is None or end._timer is None:
            raise ArgumentError("elapsed_ms needs two recorded events made with timing=True")
        self.synchronize()
        end.synchronize()
        return self._timer.ms_until(end._timer)

    def __await__(self) -> Generator[Any, None, None]:
        refuse_in_capture("awaiting an event")
        return reached(*filter(None, [self._mark])).__await__()

    def __repr__(self) -> str:
        if self._mark is None:
            return "<Event, not recorded>"
        return f"<Event at ticket {self._mark.ticket} of stream {self._mark.timeline.serial}>"


def wait_for(*marks: Mark) -> None:
    """Block, then retire whatever that has shown to be complete."""
    for mark in marks:
        mark.wait()
    pool.sweep(False)


def synchronize() -> None:
    """Wait for every submission made so far, on all streams."""
    refuse_in_capture("ox.synchronize")
    if started():
        wait_for(*busy_marks())


@with_block
def download_stream(context: Context) -> Iterator[Stream]:
    """An idle private stream, so that one download does not queue behind another's wait."""
    streams = context._download_streams
    taken = None
    for candidate in sorted(streams, key=lambda s: s._timeline.issued > s._timeline.completed):
        if len(streams) >= _DOWNLOAD_STREAMS or candidate.query():
            with contextlib.suppress(ValueError):  # another thread took it first
                streams.remove(candidate)
                taken = candidate
                break
    taken = taken or Stream(context=context)
    try:
        yield taken
    finally:
        streams.append(taken)


@with_block
def hold(stream: ForeignStream) -> Iterator[None]:
    """Keep work enqueued on `stream` inside the block from starting until the block ends.

    Earlier work runs. On a GPU, compile kernels first, since loading waits for the device; a
    hold there gives way after 20 seconds.
    """
    held = as_stream(stream)
    with Inside(held.context):
        end = active().hold(held._timeline.raw)
    try:
        yield
    finally:
        end()
