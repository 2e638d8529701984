"""`trace.summary()`: why a traced program is slow, and what would help."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from ..support import svg
from ..support.tables import html_table, short_site, text_table
from . import tables
from .trace_records import Snapshot, TracedSubmission, TracedWait

_ROWS = 8
_FIXES = {
    "read after write": "it needs that result; on one stream the wait would be free",
    "write after read": "write to a second array, and swap the two",
    "write after write": 'pass slices if the parts differ, or mark both with ox.arg(x, "atomic")',
    "party": "another library may be using it; hold it in ox.borrow_mut, or use an ox.Tensor",
    "order": "the steps of an op run in turn; join independent ones with ox.zip",
}
_OTHER_FIX = "atomic uses run together only with each other; keep reads and writes out of the loop"
_HOST_FIX = "read results less often, await them, or decide on the device with ox.loop_while"
_BUSY_SHARE = 0.8  # A device that works for more of the time than this is the limit.


@dataclass(frozen=True)
class TraceCost:
    """The time of all the work, or all the waits, of one kind and place."""

    what: str
    count: int
    total_ms: float
    fix: str = ""
    """For a wait, what would remove it."""


@dataclass(frozen=True)
class TraceSummary:
    """Where a trace's time went. It prints as tables, and each list has the costliest first."""

    span_ms: float
    """From the start of the first finished work to the end of the last."""
    idle_ms: float | None
    """The part of that in which nothing was running. None if other libraries' work was not seen."""
    pending: int
    """The submissions that are left out, since they have not finished."""
    work: tuple[TraceCost, ...]
    """The device's time, for each kernel and each kind of copy, of every library that was seen."""
    host_waits: tuple[TraceCost, ...]
    """The time that threads were blocked, for each call site."""
    waits: tuple[TraceCost, ...]
    """How long submissions were held up by another stream, for each hazard and pair of calls."""

    @property
    def limit(self) -> Literal["host", "GPU"] | None:
        """Which of the two the program waits for. None if the idle time is not known."""
        if self.idle_ms is None or not self.work:
            return None
        return "GPU" if self.idle_ms < (1 - _BUSY_SHARE) * self.span_ms else "host"

    @property
    def most_gain(self) -> float | None:
        """How many times as fast it would be with no idle time, which `ox.graphed` cannot beat."""
        busy = 0 if self.idle_ms is None else self.span_ms - self.idle_ms
        return self.span_ms / busy if busy > 0 else None

    def _heading(self) -> list[str]:
        lines = [f"{tables.duration(self.span_ms)} from first to last."]
        if self.pending:
            lines.append(f"{self.pending:,} pending; call ox.synchronize() first to count them.")
        if self.idle_ms is None:
            return [*lines, tables.UNSEEN]
        if self.limit and self.most_gain:
            idle, gain = tables.duration(self.idle_ms), f"{self.most_gain:.1f}"
            lines.append(f"The GPU was idle for {idle} of that, so the {self.limit} is the limit.")
            lines[-1] += f" ox.graphed could make it at most {gain} times as fast."
        return lines

    def _tables(self) -> Iterator[list[tables.Row]]:
        titled = {"work": self.work, "host waits at": self.host_waits, "waits": self.waits}
        for title, costs in titled.items():
            rows = [(c.what, f"{c.count:,}", tables.duration(c.total_ms), c.fix) for c in costs]
            if len(rows) > _ROWS:
                rows[_ROWS:] = [(f"and {len(rows) - _ROWS:,} more", "", "", "")]
            if rows:
                yield [(title, "times", "total", "fix" * bool(costs[0].fix)), *rows]

    def __repr__(self) -> str:
        parts = [self._heading(), *map(text_table, self._tables())]
        return "\n\n".join("\n".join(lines) for lines in parts)

    def _repr_html_(self) -> str:
        shown = (svg.scrolling(html_table(rows)) for rows in self._tables())
        return f"<div>{svg.caption(' '.join(self._heading()))}{''.join(shown)}</div>"


def _totals(costs: Iterable[tuple[str, str, float]]) -> tuple[TraceCost, ...]:
    grouped = defaultdict[tuple[str, str], list[float]](list)
    for what, fix, ms in costs:
        grouped[what, fix].append(ms)
    totals = (TraceCost(what, len(each), sum(each), fix) for (what, fix), each in grouped.items())
    return tuple(sorted(totals, key=lambda cost: -cost.total_ms))


def _idle(intervals: Iterable[tuple[float, float]]) -> float:
    idle = reached = 0.0
    for start, end in sorted(intervals):
        idle, reached = idle + max(start - reached, 0), max(reached, end)
    return idle


def _ready_times(trace: Snapshot) -> dict[TracedSubmission, float]:
    """When each could have begun with no wait: once it was called, and its stream was free."""
    ready, free_at = {}, defaultdict[object, float](float)
    for entry in trace.submissions:
        if entry in trace.times:
            ready[entry] = max(entry._submitted_ms - trace.zero_ms, free_at[entry.stream])
            free_at[entry.stream] = trace.times[entry][1]
    return ready


def _in_words(wait: TracedWait, waiter: TracedSubmission) -> str:
    awaited = wait.awaited and f"{wait.awaited.name} ({short_site(wait.awaited.site)})"
    memory = f", on {tables.storage_name(wait.access)}" if wait.access and wait.access.name else ""
    waited_for = awaited or tables.stream_name(wait.source)
    return f"{waiter.name} ({short_site(waiter.site)}) for {waited_for}: {wait.hazard}{memory}"


def _delays(trace: Snapshot) -> Iterator[tuple[str, str, float]]:
    ready = _ready_times(trace)
    for wait in trace.waits:
        if wait.waiter is not None and wait.waiter in ready:
            over = trace.times[wait.awaited][1] if wait.awaited in trace.times else math.inf
            delay = min(over, trace.times[wait.waiter][0]) - ready[wait.waiter]
            yield _in_words(wait, wait.waiter), _FIXES.get(wait.hazard, _OTHER_FIX), max(delay, 0)


def summarise(trace: Snapshot) -> TraceSummary:
    times, others = trace.times, trace.others
    # A `use` block is made of other libraries' work, so it would count twice.
    spans = [(it.name, *span) for it, span in times.items() if others is None or it.kind != "use"]
    spans += [(it.name, it.start_ms, it.start_ms + it.duration_ms) for it in others or ()]
    return TraceSummary(
        tables.span_ms(trace),
        None if others is None else _idle((start, end) for _, start, end in spans),
        len(trace.submissions) - len(times),
        _totals((name, "", end - start) for name, start, end in spans),
        _totals((short_site(each.site), _HOST_FIX, each.duration_ms) for each in trace.host_waits),
        _totals(_delays(trace)),
    )
