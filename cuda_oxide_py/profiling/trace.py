"""A record of every submission and every inserted wait. It costs nothing while none is open.

The time of a call says little about when its work ran, so each submission's work is wrapped in two
timing events. The record is made there too, while the submission has its turn on the stream, so
whatever it waits for has been recorded before it.
"""

import contextlib
import json
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..driver.work import PythonWork, Work
from ..errors import DeviceError
from ..memory.block import Block
from ..order.history import Mode
from ..order.observer import Observer, Wrapper, observing
from ..order.timeline import Fence, Timeline
from ..submit.events import Timer
from ..submit.submission import Submission
from ..support.callsite import call_site
from ..support.locks import Lock
from ..support.tables import short_site
from ..support.with_block import with_block
from . import perfetto, tables, timeline_picture
from .trace_records import Access, HostWait, Snapshot, TracedSubmission, TracedWait
from .trace_summary import TraceSummary, summarise

_REPR_ROWS = 40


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

    def __new__(cls) -> "Trace":
        trace = super().__new__(cls)  # A stored trace may lack a list, and gets no `__init__`.
        trace.submissions, trace.waits, trace.host_waits = [], [], []
        return trace

    def times(self) -> dict[TracedSubmission, tuple[float, float]]:
        """When each finished submission began and ended, in milliseconds from the first to begin.

        Pending work is left out. The clocks of different contexts are aligned only roughly.
        """
        return self._snapshot().times

    def summary(self) -> TraceSummary:
        """Where the time went, and what to do about it. Pending work is left out."""
        return summarise(self._snapshot())

    def _host_times(self) -> dict[TracedSubmission, tuple[float, float]]:
        by_context: dict[object, list[TracedSubmission]] = {}
        times: dict[TracedSubmission, tuple[float, float]] = {}
        with contextlib.suppress(DeviceError):  # a trace is still worth reading after a fault
            for entry in list(self.submissions):
                if entry._finished():
                    by_context.setdefault(entry.stream.context, []).append(entry)
            for entries in by_context.values():
                times |= _on_host_clock(entries)
        return times

    def to_perfetto(self, path: str | os.PathLike[str]) -> None:
        """Write a JSON file that Perfetto opens, with a track per stream and a flow per wait."""
        Path(path).write_text(json.dumps(perfetto.document(self._snapshot())))

    def _snapshot(self) -> Snapshot:
        on_host = self._host_times()
        zero = min((start for start, _ in on_host.values()), default=0)
        times = {entry: (start - zero, end - zero) for entry, (start, end) in on_host.items()}
        waits = list(self.waits)  # This comes first, so that every waiter is in the other list.
        return Snapshot(list(self.submissions), waits, times, zero, list(self.host_waits))

    def __str__(self) -> str:
        return tables.as_text(self._snapshot(), None)

    def __repr__(self) -> str:
        return tables.as_text(self._snapshot(), _REPR_ROWS)

    def _repr_html_(self) -> str:
        return timeline_picture.draw(self._snapshot())


def _on_host_clock(entries: list[TracedSubmission]) -> dict[TracedSubmission, tuple[float, float]]:
    """The driver compares timers within one context only. No work begins before it is submitted."""
    since = entries[0]._timers[0].ms_until
    times = {entry: (since(entry._timers[0]), since(entry._timers[1])) for entry in entries}
    shift = max(entry._submitted_ms - start for entry, (start, _) in times.items())
    return {entry: (start + shift, end + shift) for entry, (start, end) in times.items()}


def _access(block: Block, _: object, region: dict[str, int], mode: Mode) -> Access:
    start, end, how = region["start"], region["end"], Mode(mode).name.lower()
    return Access(block.serial, start, start - block.ptr, end - block.ptr, how, block.name)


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
        self._uses = tuple(_access(*each) for each in listed)
        shared = (use for use, each in zip(self._uses, listed, strict=True) if each[0].sharers)
        self._shared_use = next(shared, None)
        self._entry: TracedSubmission | None = None
        context = self._stream.context
        self._timers = (Timer(context), Timer(context)) if submission.kind else None

    def wrap(self, submission: Submission, work: Work) -> Work:
        return PythonWork(partial(self._enqueue, submission, work))

    def _enqueue(self, submission: Submission, work: Work, stream: int) -> None:
        timers, trace, fence = self._timers, self._tracer.trace, submission.fence
        assert fence is not None
        if timers and self._entry is None:
            timers[0].record(stream)
        work(stream)
        if timers:
            timers[1].record(stream)
            if self._entry is None:
                what = submission.kind or "", submission.name, self._stream, self._uses
                with self._tracer.lock:
                    self._entry = TracedSubmission(
                        len(trace.submissions), *what, self._site, timers
                    )
                    trace.submissions.append(self._entry)
            if submission.kind != "use" or submission.opening is not None:
                self._entry._fence = fence
            self._tracer.entry_at[fence.timeline, fence.ticket] = self._entry
        trace.waits.extend(list(self._waits_of(submission)))

    def _waits_of(self, submission: Submission) -> Iterator[TracedWait]:
        stream, entry, site = self._stream, self._entry, self._site
        for wait in submission.waits:
            use = self._uses[wait.cause] if wait.cause >= 0 else None
            hazard = f"{use.mode} after {Mode(wait.earlier_mode).name.lower()}" if use else "order"
            awaited = self._tracer.entry_at.get((wait.timeline, wait.ticket))
            yield TracedWait(stream, wait.timeline.stream_ref(), hazard, use, entry, awaited, site)
        for other in submission.other_streams or ():
            yield TracedWait(stream, other, "party", self._shared_use, entry, None, site)
            yield TracedWait(other, stream, "party", self._shared_use, None, entry, site)


@with_block
def trace() -> Iterator[Trace]:
    """Record the submissions and inserted waits of every thread until the block ends."""
    opened = Trace()
    with observing(_Tracer(opened)):
        yield opened
