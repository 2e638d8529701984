"""Where in the user's program a call came from."""

import contextlib
import sys
from pathlib import Path
from types import FrameType

_OURS = (str(Path(__file__).parents[1]) + "/", contextlib.__file__)


def call_site() -> str:
    """`file:line` of the innermost frame outside this package."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_code.co_filename.startswith(_OURS):
        frame = frame.f_back
    return "unknown" if frame is None else f"{frame.f_code.co_filename}:{frame.f_lineno}"
