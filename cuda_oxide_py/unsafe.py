"""The ways in for what the runtime cannot track. Each says what the caller now owes."""

from ._api import publish as _publish
from .storage.unsafe import Bytes, from_raw_parts, pointer
from .submit.foreign_capture import release_captured
from .submit.untracked import untracked

__all__ = ["Bytes", "from_raw_parts", "pointer", "release_captured", "untracked"]
_publish(__name__, map(globals().get, __all__))
