"""Finds the storage that a test has left behind."""

import gc

from ..submit.events import drain
from ..views.report import MemoryReport, memory_report, memory_stats


def _storage_since(serial: int) -> MemoryReport | None:
    drain()
    stats = memory_stats()
    if not (stats.live_bytes or stats.pending_bytes or stats.pinned_bytes):
        return None  # and the heap need not be walked
    newer = tuple(entry for entry in memory_report().entries if entry.id > serial)
    return MemoryReport(stats, newer) if newer else None


def leaked_since(serial: int) -> MemoryReport | None:
    """The storage with a later id that is still there, even after a collection."""
    if not _storage_since(serial):
        return None
    gc.collect()
    return _storage_since(serial)
