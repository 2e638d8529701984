# Generated from placement.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""Which stream work goes on when its call names none.

A policy decides if there is one. Otherwise it is the current stream of the library that owns the
arrays, or CuPy's for our own, since that is where the user's other work is and so costs no wait.
Before all of these comes a current stream that is capturing, or its graph would lack the work.
"""
from typing import Any
from typing import final
from collections.abc import Callable
from ..order.context import Context
from ..order.deferred import Holder
from .stream import Stream
CUPY: Library = ...

@final
class Library(Holder):
    """A library that has a current stream. With no `getter`, it is the backend's own: CuPy."""
    remember: Any

    def __init__(self, getter: Callable[[int], object] | None=None) -> None:
        ...

    def current(self, context: Context) -> Stream:
        """Its current stream on this thread, for the context's device."""

def torch_library() -> Library:
    """PyTorch, which must have been imported."""

def running_torch() -> Library | None:
    """PyTorch, or None unless it has started CUDA."""

def running_libraries() -> tuple[Library, ...]:
    ...

def is_being_recorded() -> bool:
    """Whether work goes into some graph now, or is a part of a `use` block."""

def stream_to_replace(library: Library | None, stream: Stream) -> Stream | None:
    """A library's current stream, if a `use` block is to put `stream` in its place. Else None."""

def default_stream(context: Context, library: Library | None) -> Stream:
    """The library's current stream, or a green context's own if that is in another context."""
