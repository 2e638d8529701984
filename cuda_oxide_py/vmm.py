"""Virtual memory: reserve addresses, create memory, map it and grant access."""

from ._api import publish as _publish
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
_publish(__name__, map(globals().get, __all__))
