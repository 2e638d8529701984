"""A record of every submission and every inserted wait. It costs nothing while none is open."""

import contextlib
import json
import os
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..backend.with_block import with_block
from ..errors import DeviceError
from ..runtime import pool, report
from ..runtime.callsite import call_site
from ..runtime.stream import Stream, Timer
from ..runtime.submission import Submission, set_observer
from ..runtime.timeline import Mark, Timeline
from . import perfetto, tables, timeline_picture

_REPR_ROWS = 40


@dataclass(frozen=True)
class Access:
    """One use of memory. `start` and `end` are byte offsets in the storage with that `id`."""

    storage: int
    ptr: int
    """The address of the first byte used."""
    start: int
    end: int
    mode: str
    """`"read"` or `"write"`."""


@dataclass(eq=False)
class TracedSubmission:
    """One piece of GPU work."""

    index: int
    kind: str
    """`"launch"`, `"copy"`, `"fill"`, `"replay"` or `"use"`."""
    name: str
    """The kernel; for a copy `"upload"`, `"download"`, or `"copy"` within device memory."""
    stream: Stream
    uses: tuple[Access, ...]
    site: str
    """The `file:line` of the call."""
    _timers: tuple[Timer, Timer] = field(repr=False)
    _mark: Mark | None = field(default=None, repr=False)
    _submitted_ms: float = field(default_factory=lambda: time.perf_counter() * 1e3, repr=False)

    def _finished(self) -> bool:
        mark = self._mark
        if mark is None:
            return False
        if mark.ticket > mark.timeline.completed:
            mark.timeline.poll(False)  # looking must not make the simulator run anything
        return mark.ticket <= mark.timeline.completed

    @property
    def duration_ms(self) -> float | None:
        """How long it took on the device. None while it is pending, or after a device fault."""
        with contextlib.suppress(DeviceError):
            if self._finished():
                return self._timers[0].ms_until(self._timers[1])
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


class Trace:
    """What happened on every thread while a `with ox.trace()` block was open.

    It prints as a table and draws itself in a notebook. It holds no storage, and never waits.
    """

    submissions: list[TracedSubmission]
    """The work, in the order of its calls."""
    waits: list[TracedWait]
    """The waits that the runtime inserted."""

    def __init__(self) -> None:
        self.submissions, self.waits = [], []
        self._at: dict[tuple[Timeline, int], TracedSubmission] = {}

    def times(self) -> dict[TracedSubmission, tuple[float, float]]:
        """When each finished submission began and ended, in milliseconds from the first to begin.

        Pending work is left out. The clocks of different contexts are aligned only roughly.
        """
        by_context: dict[object, list[TracedSubmission]] = {}
        times: dict[TracedSubmission, tuple[float, float]] = {}
        with contextlib.suppress(DeviceError):  # a trace is still worth reading after a fault
            for entry in list(self.submissions):
                if entry._finished():
                    by_context.setdefault(entry.stream.context, []).append(entry)
            for entries in by_context.values():
                times |= _on_host_clock(entries)
        zero = min((start for start, _ in times.values()), default=0)
        return {entry: (start - zero, end - zero) for entry, (start, end) in times.items()}

    def to_perfetto(self, path: str | os.PathLike[str]) -> None:
        """Write a JSON file that Perfetto opens, with a track per stream and a flow per wait."""
        Path(path).write_text(json.dumps(perfetto.document(self)))

    def __str__(self) -> str:
        return tables.as_text(self, None)

    def __repr__(self) -> str:
        return tables.as_text(self, _REPR_ROWS)

    def _repr_html_(self) -> str:
        return timeline_picture.draw(self)


def _on_host_clock(entries: list[TracedSubmission]) -> dict[TracedSubmission, tuple[float, float]]:
    """The driver compares timers within one context only. No work begins before it is submitted."""
    since = entries[0]._timers[0].ms_until
    times = {entry: (since(entry._timers[0]), since(entry._timers[1])) for entry in entries}
    shift = max(entry._submitted_ms - start for entry, (start, _) in times.items())
    return {entry: (start + shift, end + shift) for entry, (start, end) in times.items()}


_open: list[Trace] = []
_site_watchers: list[object] = []
_switching = threading.Lock()


def _access(block: Any, region: dict[str, int], write: bool) -> Access:
    start, end = region["start"], region["end"]
    mode = "write" if write else "read"
    return Access(block.serial, start, start - block.ptr, end - block.ptr, mode)


class _Observer:
    """Follows one submission. A `use` block comes twice: for its waits, and for its event."""

    def __init__(self, submission: Submission, stream: Stream) -> None:
        self._stream, self._site = stream, call_site()
        listed = submission.listed_uses()
        self._uses = tuple(_access(block, region, write) for block, _, region, write in listed)
        self._in_party = next(
            (a for a, use in zip(self._uses, listed, strict=True) if use[0].party), None
        )
        self._entries: dict[Trace, TracedSubmission | None] = dict.fromkeys(_open)
        self._timers = submission.kind and (Timer(stream.context), Timer(stream.context))
        self._started = False

    def enqueue(
        self,
        submission: Submission,
        ticket: int,
        waits: list[tuple[Mark, int, bool]],
        partners: list[Stream] | None,
    ) -> None:
        """Runs under the lock, after the waits and before the submission's own event."""
        timeline = self._stream._timeline
        if self._timers and not self._started:
            self._timers[0].record(timeline.raw)
        self._started = True
        submission.enqueue_only()
        if self._timers:
            self._timers[1].record(timeline.raw)
        for trace, entry in self._entries.items():
            if self._timers:
                if entry is None:
                    what = len(trace.submissions), submission.kind, submission.name, self._stream
                    entry = TracedSubmission(*what, self._uses, self._site, self._timers)
                    trace.submissions.append(entry)
                if submission.kind != "use" or submission.closing:
                    entry._mark = Mark(timeline, ticket)
                self._entries[trace] = trace._at[timeline, ticket] = entry
            if submission.kind or self._uses:  # not the waits that the user asked for
                self._note_waits(trace, entry, waits, partners or [])

    def _note_waits(
        self,
        trace: Trace,
        entry: TracedSubmission | None,
        waits: list[tuple[Mark, int, bool]],
        partners: list[Stream],
    ) -> None:
        stream, site = self._stream, self._site
        for mark, index, wrote in waits:
            access = self._uses[index] if index >= 0 else None
            hazard = f"{access.mode} after {'write' if wrote else 'read'}" if access else "order"
            awaited, source = (
                trace._at.get((mark.timeline, mark.ticket)),
                mark.timeline.stream_ref(),
            )
            trace.waits.append(TracedWait(stream, source, hazard, access, entry, awaited, site))
        for other in partners:
            trace.waits.append(
                TracedWait(stream, other, "party", self._in_party, entry, None, site)
            )
            trace.waits.append(
                TracedWait(other, stream, "party", self._in_party, None, entry, site)
            )


def _describe(mark: Mark) -> str | None:
    found = (trace._at.get((mark.timeline, mark.ticket)) for trace in _open)
    return next(
        (f"{entry.name} from {report.short_site(entry.site)}" for entry in found if entry), None
    )


def _switch() -> None:
    set_observer(_Observer if _open else None)
    pool.watch_allocations(call_site if _open or _site_watchers else None)
    report.describe_mark = _describe if _open else None


@with_block
def _among(members: list[Any], member: object) -> Iterator[None]:
    with _switching:
        members.append(member)
        _switch()
    try:
        yield
    finally:
        with _switching:
            members.remove(member)
            _switch()


def noting_sites() -> contextlib.AbstractContextManager[None]:
    """Have allocations note where they were made, as in a trace, and record nothing else."""
    return _among(_site_watchers, object())


@with_block
def trace() -> Iterator[Trace]:
    """Record the submissions and inserted waits of every thread until the block ends."""
    opened = Trace()
    with _among(_open, opened):
        yield opened
