"""One stable entry for the objects that we pickle: `cuda_oxide_py._unpickle(version, kind, state)`.

Pickle would otherwise store the private module of each class, and those move. The entry finds the
class for a kind by its public name, and calls that class's `_unpickle` with the state.
"""

import pickle
import sys
from typing import Any

VERSION = 1

_PACKAGE = "cuda_oxide_py"
_CLASSES = {
    "buffer": "DeviceBuffer",
    "kernel": "RawKernel",
    "module": "RawModule",
    "pinned": "PinnedHostBuffer",
    "tensor": "Tensor",
    "tile": "TileKernel",
}


def _unpickle(version: int, kind: str, state: dict[str, Any]) -> object:
    if version > VERSION or kind not in _CLASSES:
        raise pickle.UnpicklingError(
            f"this {kind} was pickled in format {version} by a newer cuda-oxide-py; "
            f"this release reads up to format {VERSION}"
        )
    return getattr(sys.modules[_PACKAGE], _CLASSES[kind])._unpickle(**state)


_unpickle.__module__ = _PACKAGE


def reduced(kind: str, **state: object) -> tuple[Any, ...]:
    return _unpickle, (VERSION, kind, state)
