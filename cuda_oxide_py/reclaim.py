"""Releasing memory on demand. The runtime also does it by itself."""

from ._api import publish as _publish
from .memory.reclaim import sweep
from .submit.events import drain

__all__ = ["drain", "sweep"]
_publish(__name__, map(globals().get, __all__))
