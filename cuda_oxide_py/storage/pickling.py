"""One stable entry for everything that we pickle: `cuda_oxide_py._unpickle(version, kind, state)`.

A pickle names nothing else of ours, so classes and modules are free to move.
"""

import pickle
from collections.abc import Callable
from typing import Any

VERSION = 1

restorers: dict[str, Callable[..., object]] = {}


def _unpickle(version: int, kind: str, state: dict[str, Any]) -> object:
    if version > VERSION or kind not in restorers:
        raise pickle.UnpicklingError(
            f"this {kind} was pickled in format {version} by a newer cuda-oxide-py; "
            f"this release reads up to format {VERSION}"
        )
    return restorers[kind](**state)


_unpickle.__module__ = "cuda_oxide_py"


def reduced(kind: str, **state: object) -> tuple[Any, ...]:
    return _unpickle, (VERSION, kind, state)
