"""A trace as a picture: a lane per stream, a bar per submission, an arrow per wait.

Finished work lies on a time axis. Pending work has no time yet, so it follows in call order.
The picture always fits the page: of the bars that begin in one pixel, only the longest is drawn.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from ..submit.stream import Stream
from ..support import svg
from ..support.tables import html_table
from . import tables
from .trace_records import Snapshot, TracedSubmission, TracedWait

_AXIS, _LANE, _BAR, _MARGIN = 22, 44, 16, 30
_PAGE = 600
_MOST_ARROWS, _MOST_ROWS = 100, 300  # More would hide the bars, or make a notebook slow.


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
        self, entries: "list[TracedSubmission]", streams: list[Stream], times: tables.Times
    ) -> None:
        self.lanes = {stream: _AXIS + _LANE * row + 28 for row, stream in enumerate(streams)}
        self.height = _AXIS + _LANE * len(streams)
        self.bars: dict[TracedSubmission, _Bar] = {}
        self.grid: list[str] = []
        self.width: float = 0
        finished = {entry: times[entry] for entry in entries if entry in times}
        pending = [entry for entry in entries if entry not in times]
        room = _PAGE // 2 - 60 if finished and pending else _PAGE
        self._place_finished(finished, room)
        self._place_pending(pending, room)
        self._thin_out()
        self.grid += [svg.rule(0, y, self.width, y) for y in range(_AXIS, self.height + 1, _LANE)]

    def _place_finished(self, times: tables.Times, width: int) -> None:
        if not times:
            return
        span_ms = max(1e-3, *(end for _, end in times.values()))
        scale = width / span_ms
        for entry, (start, end) in times.items():
            left = _MARGIN + start * scale
            right = max(_MARGIN + end * scale, left + 2)
            self.bars[entry] = _Bar(left, right, self.lanes[entry.stream])
        for tick in _ticks(span_ms, width):
            self._mark_axis(_MARGIN + tick * scale, tables.duration(tick))
        self.width = _MARGIN + width + 90

    def _place_pending(self, entries: "list[TracedSubmission]", room: int) -> None:
        if not entries:
            return
        self._mark_axis(self.width + 1, "pending, in call order")
        step = min(90, room / len(entries))
        for place, entry in enumerate(entries):
            left = self.width + _MARGIN + place * step
            self.bars[entry] = _Bar(left, left + max(step * 0.6, 2), self.lanes[entry.stream])
        self.width += _MARGIN + len(entries) * step + 70

    def _thin_out(self) -> None:
        by_length = sorted(self.bars.items(), key=lambda item: item[1].right - item[1].left)
        longest = {(bar.middle, round(bar.left)): entry for entry, bar in by_length}
        in_call_order = sorted(longest.values(), key=lambda entry: entry.index)
        self.drawn = {entry: self.bars[entry] for entry in in_call_order}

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
        elif after and wait.source in self.lanes:
            start, end = (after.left - 26, self.lanes[wait.source]), (after.left, after.middle)
        elif before and wait.waiter is None:
            start, end = (before.right, before.middle), (before.right + 26, self.lanes[wait.stream])
        else:
            return ""
        tip = _tip(tables.WAIT_HEADER, tables.wait_row(wait))
        return svg.arrow(start, end, tip, opacity, dashed=not (before and after))


def _tip(header: tables.Row, row: tables.Row) -> str:
    return "\n".join(f"{name}: {cell}" for name, cell in zip(header, row, strict=True) if cell)


def _timeline(trace: Snapshot, times: tables.Times) -> str:
    entries, waits = trace.submissions, trace.waits[:: len(trace.waits) // _MOST_ARROWS + 1]
    used = {entry.stream for entry in entries}
    used |= {stream for wait in waits for stream in (wait.stream, wait.source) if stream}
    chart = _Chart(entries, sorted(used, key=lambda stream: stream._timeline.serial), times)
    colours = svg.colours(entry.name for entry in entries)

    shapes = chart.grid + [chart.arrow(wait, 0.8 if len(waits) < 50 else 0.4) for wait in waits]
    for entry, (left, right, middle) in chart.drawn.items():
        tip = _tip(tables.SUBMISSION_HEADER, tables.submission_row(entry, times))
        top, fill = middle - _BAR / 2, 0.75 * (entry in times)
        shapes.append(svg.box(left, top, right - left, _BAR, colours[entry.name], tip, fill))
    shapes += chart.labels()

    names = {y: svg.shortened(tables.stream_name(each), 22) for each, y in chart.lanes.items()}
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
    if trace.submissions:
        parts += _timeline(trace, trace.times), svg.caption(tables.UNSEEN)
    for rows, note in tables.both(trace, _MOST_ROWS):
        title = "Waits" if rows[0] is tables.WAIT_HEADER else "Submissions"
        table = svg.scrolling(html_table(rows) + svg.caption(note))
        parts.append(f"<details><summary>{title}</summary>{table}</details>")
    return f"<div>{''.join(parts)}</div>"
