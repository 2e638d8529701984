"""The figure that every check for a leak compares."""

import cuda_oxide_py as ox


def held_bytes():
    ox.reclaim.drain()
    stats = ox.memory_stats()
    return stats.live_bytes + stats.pending_bytes + stats.pinned_bytes
