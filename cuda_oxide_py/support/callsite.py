"""Where in the user's program a call came from, and warnings that point there."""

import contextlib
import sys
import warnings
from pathlib import Path
from types import FrameType

_OURS = (str(Path(__file__).parents[1]) + "/", contextlib.__file__)
_warned: set[tuple[str, type[Warning]]] = set()


def caller() -> tuple[FrameType | None, int]:
    """The innermost frame outside this package, and its `stacklevel` for our caller."""
    frame: FrameType | None = sys._getframe(1)
    level = 1
    while frame is not None and frame.f_code.co_filename.startswith(_OURS):
        frame, level = frame.f_back, level + 1
    return frame, level


def call_site() -> str:
    """`file:line` of the innermost frame outside this package."""
    frame, _ = caller()
    return "unknown" if frame is None else f"{frame.f_code.co_filename}:{frame.f_lineno}"


def warn(message: str, category: type[Warning]) -> None:
    warnings.warn(message, category, caller()[1])


def warn_once(message: str, category: type[Warning]) -> None:
    """Once for each call site, even under pytest, which has Python repeat its warnings."""
    if (key := (call_site(), category)) not in _warned:
        _warned.add(key)
        warn(message, category)
