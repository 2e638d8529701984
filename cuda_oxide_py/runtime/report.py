"""How much memory there is, and what holds it."""

import gc
import html
import os
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from ..backend import table
from ..backend.select import started
from . import pool
from .block import Block, Extent, Origin
from .party import Export
from .storage import Storage
from .submission import Submission
from .timeline import Mark

_ROWS = 10
_CELL = "text-align:left;padding:1px 8px;white-space:nowrap"

# While tracing, names the submission at a mark.
describe_mark: Callable[[Mark], str | None] | None = None


@dataclass(frozen=True)
class MemoryStats:
    """Bytes as they were asked for, over all devices."""

    live_bytes: int
    """Device memory that the runtime allocated or adopted, and that has an open handle."""
    pending_bytes: int
    """Device memory, foreign too, that only the runtime holds until its uses complete."""
    peak_bytes: int
    """The most of our own device memory that has been live and pending at once."""
    pinned_bytes: int
    """Pinned host memory, live or pending, with the staging of transfers."""


def memory_stats(reset_peak: bool = False) -> MemoryStats:
    """The totals now. Never waits. With `reset_peak`, the peak starts again afterwards."""
    if started() and not table.lost():
        pool.sweep(False)
    stats = MemoryStats(*pool.totals())
    if reset_peak:
        pool.reset_peak()
    return stats


@dataclass(frozen=True)
class StorageEntry:
    """One storage in a report."""

    id: int
    """As in `Storage.id`."""
    nbytes: int
    state: str
    """`"live"` or `"pending"`."""
    kind: str
    """`"device"`, `"pinned"`, `"adopted"` or `"foreign"`."""
    held_by: str
    """Its handles, exports and graphs, and its work in flight."""
    site: str | None
    """Where it was allocated, if a trace was open then."""


@dataclass(frozen=True)
class MemoryReport:
    """The totals and every storage, largest first. It prints as a table."""

    stats: MemoryStats
    entries: tuple[StorageEntry, ...]

    def _lines(self) -> tuple[str, list[tuple[str, ...]]]:
        stats = self.stats
        summary = (
            f"{stats.live_bytes:,} bytes live, {stats.pending_bytes:,} pending, "
            f"{stats.pinned_bytes:,} pinned; peak {stats.peak_bytes:,}"
        )
        if len(self.entries) > _ROWS:
            summary += f". The largest {_ROWS} of {len(self.entries):,} storages:"
        rows: list[tuple[str, ...]] = [
            (str(e.id), f"{e.nbytes:,}", e.state, e.kind, e.held_by, short_site(e.site or ""))
            for e in self.entries[:_ROWS]
        ]
        header = ("storage", "bytes", "state", "kind", "held by", "allocated at")
        columns = len(header) - (not any(row[-1] for row in rows))
        return summary, [row[:columns] for row in (header, *rows) if rows]

    def __repr__(self) -> str:
        summary, rows = self._lines()
        return "\n".join([summary, *text_table(rows)])

    def _repr_html_(self) -> str:
        summary, rows = self._lines()
        return f"<p>{summary}</p>{html_table(rows)}"


def short_site(site: str) -> str:
    """A call site without its folder, or as `In[3]:2` for a notebook's cell."""
    file, colon, line = site.rpartition(":")
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    cell = shell and shell.compile.format_code_name(file)
    return f"{cell[1] if cell else os.path.basename(file)}{colon}{line}"


def text_table(rows: list[tuple[str, ...]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def html_table(rows: list[tuple[str, ...]]) -> str:
    """The first row is the header."""
    lines = [
        "".join(f'<{tag} style="{_CELL}">{html.escape(cell)}</{tag}>' for cell in row)
        for tag, row in zip(["th"] + ["td"] * len(rows), rows, strict=False)
    ]
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def _uses_in_flight(block: Block) -> list[str]:
    latest = {mark.timeline: mark for mark in sorted(block.marks(), key=lambda m: m.ticket)}
    return [
        f"{(describe_mark and describe_mark(mark)) or 'work'} on stream {timeline.serial}"
        for timeline, mark in latest.items()
    ]


def _entry(block: Block, state: str, holders: list[str]) -> StorageEntry:
    held_by = ", ".join(holders + _uses_in_flight(block)) or "a reference to the storage"
    kind = Origin(block.origin).name.lower()
    return StorageEntry(block.serial, block.nbytes, state, kind, held_by, block.site)


def memory_report() -> MemoryReport:
    """Every live and pending storage with what holds it. Never waits, but walks the heap."""
    stats = memory_stats()
    live: list[Block] = []
    holders: Counter[tuple[int, str]] = Counter()
    for thing in gc.get_objects():
        kind = type(thing)  # isinstance would ask lazy proxies for their __class__
        if kind is Storage and thing._ownership == "owned" and thing._block.nbytes:
            live.append(thing._block)
        elif issubclass(kind, Extent) and thing._keeper is not None:
            holders[thing._block.serial, kind.__name__] += 1
        elif kind is Export and hasattr(thing, "block"):
            holders[thing.block.serial, "export"] += 1
        elif kind is Submission and thing.kind == "graph":
            holders.update({(use[0].serial, "graph") for use in thing.listed_uses()})
    names: dict[int, list[str]] = {}
    for (serial, name), count in holders.items():
        names.setdefault(serial, []).append(f"{count} {name}{'s' * (count > 1)}")
    entries = [_entry(block, "live", names.get(block.serial, [])) for block in live]
    entries += [_entry(block, "pending", []) for block in pool.pending_blocks() if block.nbytes]
    return MemoryReport(stats, tuple(sorted(entries, key=lambda entry: -entry.nbytes)))
