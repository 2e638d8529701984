"""`__cuda_oxide_use__`: allocations whose owner hears the stream and the mode of every use.

Such an owner orders its own work, so it needs no sharer. A lasting view of it keeps a use hook,
which asks the owner again around each submission.
"""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..errors import ArgumentError
from ..order.history import Mode
from ..submit.operands import Operands
from ..submit.stream import Stream, own_stream
from ..support.with_block import with_block
from ..typing import DTypeLike
from ..views.view import View
from .dlpack import Described
from .wrapping import described, wrap


@dataclass(frozen=True)
class Span:
    """Device memory that `__cuda_oxide_use__` yields. Strides are in bytes; None is C order."""

    ptr: int
    shape: int | Sequence[int]
    dtype: DTypeLike
    strides: Sequence[int] | None = None


def _read_span(span: object) -> Described:
    if not isinstance(span, Span):
        raise ArgumentError(f"__cuda_oxide_use__ must yield an ox.Span; got {type(span).__name__}")
    return described(span.ptr, span.shape, span.dtype, span.strides)


def _use(owner: Any, stream: Stream, mode: Mode) -> contextlib.AbstractContextManager[object]:
    manager: contextlib.AbstractContextManager[object] = owner.__cuda_oxide_use__(
        stream, "read" if mode == Mode.READ else "write"
    )
    return manager


@with_block
def _use_again(owner: object, array: Described, stream: Stream, mode: Mode) -> Iterator[None]:
    with _use(owner, stream, mode) as span:
        if _read_span(span) != array:
            raise ArgumentError(f"a {type(owner).__name__} has moved since it was imported")
        yield


def from_use_protocol(owner: object, mode: Mode, operands: Operands, lasting: bool) -> View:
    if not (lasting or operands.is_replayed):
        span = operands.enter(_use(owner, operands.choose_stream(), mode))
        return wrap(_read_span(span), owner)
    # This use only learns the span. Each submission, or each replay, makes its own.
    with _use(owner, own_stream(operands.likely_context(), "side"), Mode.READ) as span:
        array = _read_span(span)
    return wrap(array, owner, use_hook=partial(_use_again, owner, array))
