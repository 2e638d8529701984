"""How much memory there is, and what holds it.

A list of all live storage would cost every allocation, so a report finds it by walking the heap.
"""

import gc
from collections import Counter
from dataclasses import dataclass

from ..backends import started
from ..driver import table
from ..memory import pool
from ..memory.accesses import Accesses, Extent
from ..memory.block import Block, Origin
from ..order import deferred
from ..order.observer import observers
from ..order.timeline import Fence
from ..support.tables import html_table, short_site, text_table
from .sharing import Export
from .storage import Storage

_ROWS = 10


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
        deferred.sweep(thorough=False)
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
    name: str | None = None
    """As in `Tensor.name`."""


def _called(entry: StorageEntry) -> str:
    return f"{entry.id} ({entry.name})" if entry.name else str(entry.id)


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
            (_called(e), f"{e.nbytes:,}", e.state, e.kind, e.held_by, short_site(e.site or ""))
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


def _in_words(fence: Fence) -> str:
    described = filter(None, (observer.describe(fence) for observer in list(observers)))
    return f"{next(described, 'work')} on stream {fence.timeline.serial}"


def _entry(block: Block, state: str, holders: list[str]) -> StorageEntry:
    held_by = ", ".join([*holders, *map(_in_words, block.fences())]) or "a reference to the storage"
    kind = Origin(block.origin).name.lower()
    return StorageEntry(block.serial, block.nbytes, state, kind, held_by, block.site, block.name)


def memory_report() -> MemoryReport:
    """Every live and pending storage with what holds it. Never waits, but walks the heap."""
    stats = memory_stats()
    live: list[Block] = []
    holders: Counter[tuple[int, str]] = Counter()
    for thing in gc.get_objects():
        kind = type(thing)  # `isinstance` would ask lazy proxies for their `__class__`.
        if kind is Storage and thing._ownership == "owned" and thing._block.nbytes:
            live.append(thing._block)
        elif issubclass(kind, Extent) and thing._keep_alive is not None:
            holders[thing._block.serial, kind.__name__] += 1
        elif kind is Export:
            holders[thing.block.serial, "export"] += 1
        elif kind is Accesses and thing.is_merged:
            holders.update({(block.serial, "graph") for block, *_ in thing.listed()})
    names: dict[int, list[str]] = {}
    for (serial, name), count in holders.items():
        names.setdefault(serial, []).append(f"{count} {name}{'s' * (count > 1)}")
    entries = [_entry(block, "live", names.get(block.serial, [])) for block in live]
    entries += [_entry(block, "pending", []) for block in pool.pending_blocks() if block.nbytes]
    return MemoryReport(stats, tuple(sorted(entries, key=lambda entry: -entry.nbytes)))
