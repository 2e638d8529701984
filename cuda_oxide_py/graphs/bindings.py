"""The check that a body has updated its arrays in place.

Python runs a body once. After `x = x + 1`, every round on the device would read the first `x`.
"""

import dis
import inspect
from types import FrameType
from typing import Any

from ..errors import ArgumentError, CaptureError
from ..interop.library_arrays import library_view
from ..interop.reachable import named_arrays
from ..support.callsite import calling_frame
from ..views.view import View, layout_only
from .recording import Body


class Bindings:
    """The arrays that the caller's names lead to, as a body begins."""

    def __init__(self, what: str) -> None:
        self._what, self._frame = what, calling_frame()
        self._first = self._frame.f_lasti if self._frame else 0
        self._before = self._now()

    def _now(self) -> dict[str, View]:
        """Only the layouts are kept, so that no array lives longer for this."""
        frame = self._frame
        if frame is None:
            return {}
        names = {name: frame.f_globals.get(name) for name in frame.f_code.co_names}
        if frame.f_locals is not frame.f_globals:
            names |= _locals_of(frame)
        views = {path: _view(array) for path, array in named_arrays(names, frame.f_globals)}
        return {
            path: layout_only(view._address, view.dtype, view.shape, view.strides)
            for path, view in views.items()
            if view is not None
        }

    def check(self, body: Body) -> None:
        for path, new in self._now().items():
            old = self._before.get(path, new)
            if (old._address, old.shape, old.strides) == (new._address, new.shape, new.strides):
                continue
            if not self._is_assigned_first(path) and (body.touches(old) or body.hides_memory):
                raise CaptureError(
                    f"this ox.{self._what} block reads {path}, and leaves that name bound to "
                    f"another array. The device repeats or skips the block without Python, so "
                    f"update it in place, as in `{path}[...] = ...`"
                )
        self._frame = None

    def _is_assigned_first(self, path: str) -> bool:
        """Whether it is a variable to which the block's own code assigns before it reads it."""
        assert self._frame is not None
        for each in dis.get_instructions(self._frame.f_code):
            # One instruction can stand for two, as `STORE_FAST_LOAD_FAST` does.
            verbs = [word for word in each.opname.split("_") if word in ("LOAD", "STORE")]
            names = each.argval if type(each.argval) is tuple else (each.argval,)
            is_variable = any(word in each.opname for word in ("FAST", "DEREF", "NAME", "GLOBAL"))
            if each.offset > self._first and is_variable and verbs and path in names:
                return verbs[names.index(path)] == "STORE"
        return False


def _locals_of(frame: FrameType) -> dict[str, Any]:
    """Before Python 3.13 the frame keeps the copy that it gives, and so every array in that."""
    found = dict(frame.f_locals)
    if frame.f_code.co_flags & inspect.CO_OPTIMIZED and type(frame.f_locals) is dict:
        frame.f_locals.clear()
    return found


def _view(array: object) -> View | None:
    try:
        return array if isinstance(array, View) else library_view(array)
    except ArgumentError:  # It has no memory that a kernel could use.
        return None
