"""Keeping an error without keeping the memory that its frames refer to.

A future stores its op's error for as long as it lives. The traceback's frames hold their variables,
and so the op's arrays. `traceback.clear_frames` is not enough, because a frame also holds its
function, and with that the closure and the defaults. So the frames are replaced by empty ones
that print the same.
"""

from collections.abc import Iterator
from types import FunctionType, TracebackType


def _empty() -> Iterator[None]:
    yield


def _without_variables(traceback: TracebackType | None) -> TracebackType | None:
    places = []
    while traceback is not None:
        places.append((traceback.tb_frame.f_code, traceback.tb_lineno or 0))
        traceback = traceback.tb_next
    for code, line in reversed(places):
        renamed = _empty.__code__.replace(
            co_filename=code.co_filename,
            co_name=code.co_name,
            co_qualname=code.co_qualname,
            co_firstlineno=line,
        )
        # A generator that has not started has a frame with no caller, so that holds nothing.
        traceback = TracebackType(traceback, FunctionType(renamed, {})().gi_frame, -1, line)
    return traceback


def drop_frames(error: BaseException, spared: BaseException | None) -> None:
    """Empty the frames of an error and of those that led to it, as far back as `spared`."""
    pending: list[BaseException | None] = [error]
    seen = {id(None), id(spared)}
    while pending:
        each = pending.pop()
        if each is not None and id(each) not in seen:
            seen.add(id(each))
            each.__traceback__ = _without_variables(each.__traceback__)
            pending += [each.__cause__, each.__context__]
            pending += each.exceptions if isinstance(each, BaseExceptionGroup) else ()
