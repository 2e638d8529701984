# Generated from stream.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""Streams: ours, and one object for each stream of another library.

A stream must have exactly one timeline, whatever object or handle a caller names it by. The handle
cannot be the key, because the driver reuses it as soon as a stream is destroyed, and gives every
thread's default stream the same one. So other libraries' streams are known by the driver's id.
"""
from collections.abc import Callable, Generator
from typing import Any
import cupy
import torch
from ..driver.work import Work
from ..order.context import Context
from ..order.scope import ScopeBlock
from ..order.timeline import Timeline
from ..typing import EventLike, StreamLike
from .events import Event

class OwnHandle:
    """A stream of the driver that we made.

    Autograd returns to the stream of a forward pass, and PyTorch keeps a workspace for each stream
    for ever. So a handle that PyTorch has seen is never destroyed, and goes to the next new stream.
    """

    def __init__(self, context: Context, priority):
        ...

    def release(self):
        ...

class Stream(ScopeBlock):
    """A non-blocking stream. `with stream:` makes it the default for this task, not for CuPy.

    A lower `priority` is more urgent. One outside `Device.properties.stream_priorities` raises
    `ArgumentError`.
    """
    __slots__ = ('__dict__', '__weakref__', '_owner', '_timeline')
    _timeline: Timeline

    def __init__(self, priority: int=0, context: Context | None=None, *, name: str | None=None) -> None:
        ...

    @property
    def name(self) -> str | None:
        """What traces call it, or None. It can be set."""

    @name.setter
    def name(self, name: str | None) -> None:
        ...

    @property
    def context(self) -> Context:
        """The context that it runs in."""

    @property
    def priority(self) -> int:
        """The priority that it was made with."""

    @property
    def ptr(self) -> int:
        """The driver's handle."""

    def __cuda_stream__(self) -> tuple[int, int]:
        ...

    def to_cupy(self) -> cupy.cuda.Stream:
        """The same stream as a `cupy.cuda.Stream`, which keeps this one alive.

        It needs a GPU, or `patch_cupy`.
        """

    def to_torch(self) -> torch.cuda.Stream:
        """The same stream as a `torch.cuda.Stream`. It needs a GPU.

        PyTorch may use a stream at any later time, so this one then lasts as long as the process.
        """

    def _lend_to_torch(self) -> torch.cuda.Stream:
        ...

    def query(self) -> bool:
        """Whether all its work is complete. Never waits."""

    def synchronize(self) -> None:
        """Wait until all its work is complete.

        Raises `CaptureError` inside `ox.capture()`, and `DeviceError` after a device fault.
        """

    def record(self, event: Event | None=None) -> Event:
        """Point `event`, or a new one, at the work enqueued so far, and return it.

        It does not wait for that work. In `ox.capture()`, each replay records the event. Raises
        `CaptureError` if another library is capturing.
        """

    def _record_now(self, event: Event) -> None:
        ...

    def wait(self, event_or_stream: Event | EventLike | StreamLike) -> None:
        """Make later work wait, on the device, for an event or for a stream's work so far.

        It takes ours and those of CuPy, PyTorch, cuda.core and Numba, and raises `ArgumentError`
        for anything else. The host does not wait. In `ox.capture()`, the wait is recorded.
        """

    def _wait_now(self, awaited: Event | Stream | int) -> None:
        ...

    def __await__(self) -> Generator[Any]:
        ...

    def _scope_changes(self):
        ...

    def __reduce__(self):
        ...

    def __repr__(self):
        ...

def is_capturing(timeline: Timeline) -> bool:
    """Whether work on the stream would land in, or ruin, an open capture."""

def hold_behind(stream: Stream, work: Work, thing: object) -> None:
    """Enqueue work that touches no memory, and keep something alive until that is complete."""

def begin_hold(stream: StreamLike) -> Callable[[], None]:
    """Keep a stream's later work from starting until the result is called."""

def refuse_foreign_capture(what: str) -> int:
    ...

def own_stream(context: Context, role: str) -> Stream:
    """A context's `"default"` stream, or its `"side"` one for what must run during a capture."""

def from_handle(handle: int, owner: object, context: Context) -> Stream:
    """The stream with this handle. `context` says whose default stream 0, 1 or 2 means."""

def as_stream(stream: StreamLike, context: Context | None=None) -> Stream:
    """Our object for any library's stream. `context` says whose default stream one means."""

def reachable(stream: Stream) -> Stream:
    """Another thread's default stream has no handle here, but the legacy stream joins it."""
