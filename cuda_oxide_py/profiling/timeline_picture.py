"""A trace as a picture: a lane per stream, a bar per piece of work, an arrow per wait.

Finished work lies on a time axis. Pending work has no time yet, so it follows in call order.
The picture always fits the page: of the bars that begin in one pixel, only the longest is drawn.
"""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..support import svg
from ..support.tables import html_table
from . import tables
from .trace_records import LibraryWork, Snapshot, TracedSubmission, TracedWait

_AXIS, _LANE, _BAR, _MARGIN = 22, 44, 16, 30
_PAGE = 600
_MOST_ARROWS, _MOST_ROWS = 100, 300  # More would hide the bars, or make a notebook slow.


_Work = TracedSubmission | LibraryWork
_Times = Mapping[_Work, tuple[float, float]]


class _Bar(NamedTuple):
    left: float
    right: float
    middle: float


def _ticks(span_ms: float, width: float) -> Iterator[float]:
    """Round times, about a hundred pixels apart."""
    least = span_ms * 90 / width
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    return (step * index for index in range(int(span_ms / step) + 1))


class _Chart:
    def __init__(
        self, work: dict[_Work, tables.Lane], lanes: list[tables.Lane], times: _Times
    ) -> None:
        self.lanes = {lane: _AXIS + _LANE * row + 28 for row, lane in enumerate(lanes)}
        self._middles, entries = {each: self.lanes[lane] for each, lane in work.items()}, list(work)
        self.height = _AXIS + _LANE * len(lanes)
        self.bars: dict[_Work, _Bar] = {}
        self.grid: list[str] = []
        self.width: float = 0
        finished = {entry: times[entry] for entry in entries if entry in times}
        pending = [entry for entry in entries if entry not in times]
        room = _PAGE // 2 - 60 if finished and pending else _PAGE
        self._place_finished(finished, room)
        self._place_pending(pending, room)
        self._thin_out()
        self.grid += [svg.rule(0, y, self.width, y) for y in range(_AXIS, self.height + 1, _LANE)]

    def _place_finished(self, times: _Times, width: int) -> None:
        if not times:
            return
        span_ms = max(1e-3, *(end for _, end in times.values()))
        scale = width / span_ms
        for entry, (start, end) in times.items():
            left = _MARGIN + start * scale
            right = max(_MARGIN + end * scale, left + 2)
            self.bars[entry] = _Bar(left, right, self._middles[entry])
        for tick in _ticks(span_ms, width):
            self._mark_axis(_MARGIN + tick * scale, tables.duration(tick))
        self.width = _MARGIN + width + 90

    def _place_pending(self, entries: list[_Work], room: int) -> None:
        if not entries:
            return
        self._mark_axis(self.width + 1, "pending, in call order")
        step = min(90, room / len(entries))
        for place, entry in enumerate(entries):
            left = self.width + _MARGIN + place * step
            self.bars[entry] = _Bar(left, left + max(step * 0.6, 2), self._middles[entry])
        self.width += _MARGIN + len(entries) * step + 70

    def _thin_out(self) -> None:
        by_length = sorted(self.bars.items(), key=lambda item: item[1].right - item[1].left)
        longest = {(bar.middle, round(bar.left)): entry for entry, bar in by_length}
        kept = set(longest.values())
        self.drawn = {entry: self.bars[entry] for entry in self._middles if entry in kept}

    def _mark_axis(self, x: float, words: str) -> None:
        self.grid += [svg.rule(x, 4, x, self.height), svg.text(x + 4, 14, words, opacity=0.7)]

    def labels(self) -> Iterator[str]:
        """Each name above its bar, where there is room before the next bar of the lane."""
        next_left: dict[float, float] = {}
        for entry, bar in sorted(self.drawn.items(), key=lambda item: -item[1].left):
            room = int((next_left.get(bar.middle, self.width) - bar.left - 4) / svg.CHARACTER)
            next_left[bar.middle] = bar.left
            if room >= min(len(entry.name), 5):
                name = svg.shortened(entry.name, min(room, 40))
                yield svg.text(bar.left, bar.middle - _BAR / 2 - 4, name)

    def arrow(self, wait: TracedWait, opacity: float) -> str:
        """Dashed where one end is work that the trace did not see."""
        before = self.bars.get(wait.awaited) if wait.awaited else None
        after = self.bars.get(wait.waiter) if wait.waiter else None
        if before and after:
            start, end = (before.right, before.middle), (after.left, after.middle)
        elif after and wait.source is not None:
            source = self.lanes[tables.lane_of(wait.source)]
            start, end = (after.left - 26, source), (after.left, after.middle)
        elif before and wait.waiter is None:
            target = self.lanes[tables.lane_of(wait.stream)]
            start, end = (before.right, before.middle), (before.right + 26, target)
        else:
            return ""
        tip = _tip(tables.WAIT_HEADER, tables.wait_row(wait))
        return svg.arrow(start, end, tip, opacity, dashed=not (before and after))


def _tip(header: tables.Row, row: tables.Row) -> str:
    return "\n".join(f"{name}: {cell}" for name, cell in zip(header, row, strict=True) if cell)


def _tip_of(work: _Work, times: tables.Times) -> str:
    if isinstance(work, TracedSubmission):
        return _tip(tables.SUBMISSION_HEADER, tables.submission_row(work, times))
    when = tables.duration(work.start_ms), tables.duration(work.duration_ms)
    return _tip(("another library's work", "start", "took"), (work.name, *when))


def _timeline(trace: Snapshot) -> str:
    waits, others = trace.waits[:: len(trace.waits) // _MOST_ARROWS + 1], trace.others or []
    work: dict[_Work, tables.Lane] = {it: tables.lane_of(it.stream) for it in trace.submissions}
    work |= {each: tables.library_lane(each) for each in others}
    times: dict[_Work, tuple[float, float]] = {it: span for it, span in trace.times.items()}
    times |= {each: (each.start_ms, each.start_ms + each.duration_ms) for each in others}
    ends = [stream for wait in waits for stream in (wait.stream, wait.source) if stream]
    chart = _Chart(work, sorted({*work.values(), *map(tables.lane_of, ends)}), times)
    colours = svg.colours(each.name for each in work)

    shapes = chart.grid + [chart.arrow(wait, 0.8 if len(waits) < 50 else 0.4) for wait in waits]
    for entry, (left, right, middle) in chart.drawn.items():
        tip = _tip_of(entry, trace.times)
        top, fill = middle - _BAR / 2, 0.75 * (entry in times)
        shapes.append(svg.box(left, top, right - left, _BAR, colours[entry.name], tip, fill))
    shapes += chart.labels()

    names = {y: svg.shortened(each.name, 22) for each, y in chart.lanes.items()}
    names_width = max(map(len, names.values())) * svg.CHARACTER + 10
    lane_names = [svg.text(0, y + 4, name) for y, name in names.items()]
    left_side = svg.picture(names_width, chart.height, "streams", lane_names)
    lanes = svg.picture(chart.width, chart.height, "submissions", shapes)
    # The names stay in place if a narrow window makes the lanes scroll sideways.
    return svg.scrolling(
        f'<div style="display:flex">{left_side}<div style="overflow-x:auto">{lanes}</div></div>'
    ) + svg.legend(colours)


def draw(trace: Snapshot) -> str:
    heading = tables.summary(trace)
    if len(trace.waits) >= _MOST_ARROWS:
        heading += ". A sample of the waits is drawn; to_perfetto exports them all"
    parts = [svg.caption(heading)]
    if trace.submissions or trace.others:
        parts += [_timeline(trace), *[svg.caption(tables.UNSEEN)] * (trace.others is None)]
    for rows, note in tables.both(trace, _MOST_ROWS):
        title = "Waits" if rows[0] is tables.WAIT_HEADER else "Submissions"
        table = svg.scrolling(html_table(rows) + svg.caption(note))
        parts.append(f"<details><summary>{title}</summary>{table}</details>")
    return f"<div>{''.join(parts)}</div>"
