"""Where in the user's program a call came from, and warnings that point there."""

import contextlib
import warnings
from pathlib import Path
from types import FrameType

from .. import errors


cdef extern from "Python.h":
    void* PyEval_GetFrame()


cdef tuple OURS = (f"{Path(errors.__file__).parent}/", contextlib.__file__)
cdef set warned = set()


cdef tuple caller():
    """The innermost frame outside this package, or None, and its `stacklevel`."""
    frame, level = None if PyEval_GetFrame() == NULL else <object>PyEval_GetFrame(), 1
    while frame is not None and (<str>frame.f_code.co_filename).startswith(OURS):
        frame, level = frame.f_back, level + 1
    return frame, level


def calling_frame() -> FrameType | None:
    """The innermost frame outside this package."""
    return caller()[0]


def call_site() -> str:
    """`file:line` of the innermost frame outside this package."""
    frame = caller()[0]
    return "unknown" if frame is None else f"{frame.f_code.co_filename}:{frame.f_lineno}"


def warn(message: str, category: type[Warning]) -> None:
    warnings.warn(message, category, caller()[1])


def warn_once(message: str, category: type[Warning]) -> None:
    """Once for each call site, even under pytest, which has Python repeat its warnings."""
    key = call_site(), category
    if key not in warned:
        warned.add(key)
        warn(message, category)
