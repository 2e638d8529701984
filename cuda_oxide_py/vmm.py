"""Virtual memory: reserve addresses, create memory, map it and grant access."""

from .storage.vmm import (
    GrowableBuffer,
    Mapping,
    Physical,
    Reservation,
    align_size,
    create,
    granularity,
    reserve,
)

__all__ = [
    "GrowableBuffer",
    "Mapping",
    "Physical",
    "Reservation",
    "align_size",
    "create",
    "granularity",
    "reserve",
]
