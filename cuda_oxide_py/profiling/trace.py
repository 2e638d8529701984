"""A record of every submission and every inserted wait. It costs nothing while none is open.

The time of a call says little about when its work ran, so each submission's work is enqueued by a
clock. The record is made there too, while the submission has its turn on the stream, so whatever it
waits for has been recorded before it.
"""

import contextlib
import json
import os
from collections.abc import Iterator
from functools import partial
from itertools import compress, starmap
from pathlib import Path

from ..backends import active
from ..driver.interface import Activity
from ..driver.work import PythonWork, Work
from ..errors import DeviceError
from ..memory.block import Block
from ..order.context import ContextGuard, current_context
from ..order.history import Mode
from ..order.observer import Observer, Wrapper, observing
from ..order.timeline import Fence, Timeline
from ..submit.placement import running_libraries
from ..submit.stream import Stream, is_capturing
from ..submit.submission import Submission
from ..support.callsite import call_site
from ..support.locks import Lock
from ..support.tables import short_site
from ..support.with_block import with_block
from . import perfetto, tables, timeline_picture
from .clocks import Calls, Clock, Events, Profile
from .kernel_names import readable
from .trace_records import Access, HostWait, LibraryWork, Snapshot, TracedSubmission, TracedWait
from .trace_summary import TraceSummary, summarise

_REPR_ROWS = 40
_MODES = {mode: mode.name.lower() for mode in Mode}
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

    def _others(self, entries: list[TracedSubmission]) -> list[Activity] | None:
        """A launch that is over and that CUPTI has not told of means that it was taken from us."""
        ours = [(each, each._clock) for each in entries if isinstance(each._clock, Calls)]
        launches = [clock for each, clock in ours if each.kind == "launch"]
        is_over = all(each._finished() for each in entries)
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
            on_host, others = self._host_times(finished), self._others(entries)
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


def _access(block: Block, _: object, region: dict[str, int], mode: Mode) -> Access:
    """A frozen dataclass takes several launches' time to make in the usual way."""
    made, start, first = object.__new__(Access), region["start"], block.ptr
    vars(made).update(
        storage=block.serial,
        ptr=start,
        start=start - first,
        end=region["end"] - first,
        mode=_MODES[mode],
        name=block.name,
    )
    return made


class _Tracer(Observer):
    def __init__(self, trace: Trace) -> None:
        self.trace, self.lock = trace, Lock()
        self.entry_at: dict[tuple[Timeline, int], TracedSubmission | None] = {}

    def follow(self, submission: Submission) -> Wrapper:
        return _Follower(self, submission).wrap

    def host_waited(self, fence: Fence, seconds: float) -> None:
        awaited = self.entry_at.get((fence.timeline, fence.ticket))
        self.trace.host_waits.append(HostWait(call_site(), seconds * 1e3, awaited))

    def describe(self, fence: Fence) -> str | None:
        entry = self.entry_at.get((fence.timeline, fence.ticket))
        return None if entry is None else f"{entry.name} from {short_site(entry.site)}"


class _Follower:
    """Follows one submission, or the two that are the ends of a `use` block."""

    def __init__(self, tracer: _Tracer, submission: Submission) -> None:
        self._tracer, self._stream, self._site = tracer, submission.choose_stream(), call_site()
        listed = submission.accesses.listed()
        self._uses = tuple(starmap(_access, listed))
        self._is_shared = [each[0].sharers is not None for each in listed]
        self._entry: TracedSubmission | None = None
        self._clock: Clock | None = None
        if submission.kind:  # A `use` block makes no calls of its own for CUPTI to tell of.
            profile = None if submission.kind == "use" else tracer.trace._profile
            self._clock = Events(self._stream.context) if profile is None else Calls(profile)

    def wrap(self, submission: Submission, work: Work) -> Work:
        return PythonWork(partial(self._enqueue, submission, work))

    def _enqueue(self, submission: Submission, work: Work, stream: int) -> None:
        clock, trace, fence = self._clock, self._tracer.trace, submission.fence
        assert fence is not None
        if clock is None:
            work(stream)
        else:
            clock.enqueue(work, stream)
            if self._entry is None:
                what = submission.kind or "", submission.name, self._stream, self._uses
                with self._tracer.lock:
                    self._entry = TracedSubmission(len(trace.submissions), *what, self._site, clock)
                    trace.submissions.append(self._entry)
            if submission.kind != "use" or submission.opening is not None:
                self._entry._fence = fence
            self._tracer.entry_at[fence.timeline, fence.ticket] = self._entry
        if submission.waits or submission.other_streams:
            trace.waits.extend(list(self._waits_of(submission)))

    def _waits_of(self, submission: Submission) -> Iterator[TracedWait]:
        stream, entry, site = self._stream, self._entry, self._site
        for wait in submission.waits:
            use = self._uses[wait.cause] if wait.cause >= 0 else None
            hazard = f"{use.mode} after {Mode(wait.earlier_mode).name.lower()}" if use else "order"
            awaited = self._tracer.entry_at.get((wait.timeline, wait.ticket))
            yield TracedWait(stream, wait.timeline.stream_ref(), hazard, use, entry, awaited, site)
        shared = next(compress(self._uses, self._is_shared), None)
        for other in submission.other_streams or ():
            yield TracedWait(stream, other, "party", shared, entry, None, site)
            yield TracedWait(other, stream, "party", shared, None, entry, site)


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
        with observing(_Tracer(opened)):
            yield opened
    finally:
        if activities is not None:
            activities.close()
