"""A record of every submission and every inserted wait. It costs nothing while none is open."""

import contextlib
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..runtime import pool, report
from ..runtime.callsite import call_site
from ..runtime.stream import Stream, Timer
from ..runtime.submission import Submission, set_observer
from ..runtime.timeline import Mark, Timeline


@dataclass(frozen=True)
class Access:
    """One use of memory. `start` and `end` are byte offsets in the storage with that `id`."""

    storage: int
    ptr: int
    start: int
    end: int
    mode: str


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
    _timers: tuple[Timer, Timer] = field(repr=False)
    _mark: Mark | None = field(default=None, repr=False)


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
    """What happened on every thread while a `with ox.trace()` block was open."""

    def __init__(self) -> None:
        self.submissions: list[TracedSubmission] = []
        self.waits: list[TracedWait] = []
        self._at: dict[tuple[Timeline, int], TracedSubmission] = {}


_open: list[Trace] = []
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
    return next((f"{entry.name} from {entry.site}" for entry in found if entry), None)


def _switch() -> None:
    set_observer(_Observer if _open else None)
    pool.watch_allocations(call_site if _open else None)
    report.describe_mark = _describe if _open else None


@contextlib.contextmanager
def trace() -> Iterator[Trace]:
    """Record the submissions and inserted waits of every thread until the block ends."""
    opened = Trace()
    with _switching:
        _open.append(opened)
        _switch()
    try:
        yield opened
    finally:
        with _switching:
            _open.remove(opened)
            _switch()
