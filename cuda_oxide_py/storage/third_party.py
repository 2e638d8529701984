"""`__cuda_oxide_use__`: allocations whose owner hears the stream and the mode of every use."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, Protocol

from ..backend.with_block import with_block
from ..errors import ArgumentError
from ..runtime.stream import Stream
from ..runtime.submission import Submission
from . import elements
from .dlpack import Described
from .view import View
from .wrapping import described, wrap

Mode = Literal["read", "write"]


@dataclass(frozen=True)
class Span:
    """Device memory that `__cuda_oxide_use__` yields. Strides are in bytes; None is C order."""

    ptr: int
    shape: int | Sequence[int]
    dtype: elements.DTypeLike
    strides: Sequence[int] | None = None


class ThirdParty(Protocol):
    """An allocation that orders itself, given the stream and the mode of each use."""

    def __cuda_oxide_use__(
        self, stream: Stream, mode: Mode
    ) -> contextlib.AbstractContextManager[Span]: ...


def _read_span(span: object) -> Described:
    if not isinstance(span, Span):
        raise ArgumentError(f"__cuda_oxide_use__ must yield an ox.Span; got {type(span).__name__}")
    return described(span.ptr, span.shape, span.dtype, span.strides)


@with_block
def _revisit(guest: ThirdParty, array: Described, stream: Stream, write: bool) -> Iterator[None]:
    with guest.__cuda_oxide_use__(stream, "write" if write else "read") as span:
        if _read_span(span) != array:
            raise ArgumentError(f"a {type(guest).__name__} has moved since it was imported")
        yield


def from_third_party(guest: ThirdParty, write: bool, submission: Submission, once: bool) -> View:
    if once and submission.scope.open_capture is None:
        stream = submission.choose_stream()
        manager = guest.__cuda_oxide_use__(stream, "write" if write else "read")
        return wrap(_read_span(submission.enter(manager)), guest)
    # This visit only learns the span. Each submission, or each replay, makes its own.
    with guest.__cuda_oxide_use__(submission.likely_context()._side_stream, "read") as span:
        array = _read_span(span)
    return wrap(array, guest, guest=partial(_revisit, guest, array))
