"""`ox.trace`, and the times that are read from what it has recorded."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from ..backends import active
from ..driver.interface import Activity
from ..errors import DeviceError
from ..order.context import ContextGuard, current_context
from ..order.observer import observing
from ..submit.placement import running_libraries
from ..submit.stream import Stream, is_capturing
from ..support.with_block import with_block
from . import perfetto, tables, timeline_picture
from .clocks import Calls, Events, Profile
from .kernel_names import readable
from .trace_records import HostWait, LibraryWork, Snapshot, TracedSubmission, TracedWait
from .trace_summary import TraceSummary, summarise
from .tracer import Tracer

_REPR_ROWS = 40
_HOLD = b"ox_hold"  # The kernel of `ox.testing.hold` is no work of the program's.


class Trace:
    """What happened on every thread while a `with ox.trace()` block was open.

    It prints as a table and draws itself in a notebook. It holds no storage, and never waits.
    """

    submissions: list[TracedSubmission]
    """The work, in the order of its calls."""
    waits: list[TracedWait]
    """The waits that the runtime inserted."""
    host_waits: list[HostWait]
    """The times that a thread blocked for the device."""
    _profile: Profile | None = None
    _streams: dict[int, Stream]  # The libraries' current ones, by their ids.

    def __new__(cls) -> "Trace":
        trace = super().__new__(cls)  # A stored trace may lack a list, and gets no `__init__`.
        trace.submissions, trace.waits, trace.host_waits, trace._streams = [], [], [], {}
        return trace

    def times(self) -> dict[TracedSubmission, tuple[float, float]]:
        """When each finished submission began and ended, in milliseconds from the first to begin.

        Pending work is left out. The clocks of different contexts are aligned only roughly.
        """
        return self._snapshot().times

    def library_work(self) -> list[LibraryWork] | None:
        """The finished kernels, copies and fills of CuPy, PyTorch and any other library.

        It is None without CUPTI, or if another profiler had that.
        """
        return self._snapshot().others

    def summary(self) -> TraceSummary:
        """Where the time went, and what to do about it. Pending work is left out."""
        return summarise(self._snapshot())

    def _host_times(self, finished: list[TracedSubmission]) -> tables.Times:
        by_context: dict[object, list[tuple[TracedSubmission, Events]]] = {}
        times: dict[TracedSubmission, tuple[float, float]] = {}
        for entry in finished:
            if isinstance(entry._clock, Events):
                by_context.setdefault(entry.stream.context, []).append((entry, entry._clock))
            elif span := entry._clock.span():
                times[entry] = span
        for entries in by_context.values():
            times |= _on_host_clock(entries)
        return times

    def _others(self, entries: list[TracedSubmission], is_over: bool) -> list[Activity] | None:
        """A launch that is over and that CUPTI has not told of means that it was taken from us.

        `is_over` says whether all the entries had finished before CUPTI was last asked.
        """
        ours = [(each, each._clock) for each in entries if isinstance(each._clock, Calls)]
        launches = [clock for each, clock in ours if each.kind == "launch"]
        if self._profile is None or (is_over and not all(each.activities() for each in launches)):
            return None
        for entry, clock in ours:
            for each in clock.activities()[:1] if entry.kind in ("copy", "fill", "launch") else ():
                self._streams.setdefault(each.stream, entry.stream)
        calls = {call for _, clock in ours for call in clock.ids}
        groups = [found for call, found in list(self._profile.by_call.items()) if call not in calls]
        return [each for group in groups for each in group if each.name != _HOLD]

    def to_perfetto(self, path: str | os.PathLike[str]) -> None:
        """Write a JSON file that Perfetto opens, with a track per stream and a flow per wait."""
        Path(path).write_text(json.dumps(perfetto.document(self._snapshot())))

    def _snapshot(self) -> Snapshot:
        waits = list(self.waits)  # This comes first, so that every waiter is in the other list.
        entries = list(self.submissions)
        on_host: tables.Times = {}
        others = None
        with contextlib.suppress(DeviceError):  # A trace is still worth reading after a fault.
            finished = [entry for entry in entries if entry._finished()]
            if self._profile is not None:
                self._profile.update()
            on_host = self._host_times(finished)
            others = self._others(entries, is_over=len(finished) == len(entries))
        starts = [*(start for start, _ in on_host.values()), *(it.start_ms for it in others or ())]
        zero = min(starts, default=0)
        times = {entry: (start - zero, end - zero) for entry, (start, end) in on_host.items()}
        work = None if others is None else [self._library_work(each, zero) for each in others]
        return Snapshot(entries, waits, times, zero, list(self.host_waits), work)

    def _library_work(self, found: Activity, zero: float) -> LibraryWork:
        where = self._streams.get(found.stream), found.device, found.stream
        name, start = readable(found.name), found.start_ms - zero
        return LibraryWork(found.kind, name, *where, start, found.duration_ms)

    def __str__(self) -> str:
        return tables.as_text(self._snapshot(), None)

    def __repr__(self) -> str:
        return tables.as_text(self._snapshot(), _REPR_ROWS)

    def _repr_html_(self) -> str:
        return timeline_picture.draw(self._snapshot())


def _on_host_clock(entries: list[tuple[TracedSubmission, Events]]) -> tables.Times:
    """The driver compares timers within one context only. No work begins before it is submitted."""
    since = entries[0][1].start.ms_until
    times = {entry: (since(clock.start), since(clock.end)) for entry, clock in entries}
    shift = max(entry._submitted_ms - start for entry, (start, _) in times.items())
    return {entry: (start + shift, end + shift) for entry, (start, end) in times.items()}


@with_block
def trace() -> Iterator[Trace]:
    """Record the submissions and inserted waits of every thread until the block ends.

    With CUPTI, from the `trace` extra, it also has the kernels and copies of every other library.
    """
    opened, context = Trace(), current_context()
    activities = active().watch_activities()
    try:
        if activities is not None:
            opened._profile = Profile(activities)
            with ContextGuard(context):
                for stream in [each.current(context) for each in running_libraries()]:
                    number = not is_capturing(stream._timeline) and activities.stream_id(stream.ptr)
                    opened._streams |= {number: stream} if number else {}
        with observing(Tracer(opened)):
            yield opened
    finally:
        if activities is not None:
            activities.close()
