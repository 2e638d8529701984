# Generated from work.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""What a submission puts on a stream: kernel launches, a graph launch, or any Python call.

Work says nothing of order or of memory. It is enqueued without the GIL, because the driver can
block behind a full queue, or behind a host callback that itself needs the GIL.
"""
from typing import final
from collections.abc import Callable, Sequence
from typing import Any
from .code import Geometry

class Work:
    """The base class enqueues nothing, which is all that a pure wait or an event needs."""

    def __call__(self, stream: int) -> None:
        """Enqueue on a stream of the current context."""

    def forbid_early_start(self) -> None:
        """Have it wait for all that it depends on, even as a programmatic dependent launch."""

@final
class KernelGraph:
    """A graph of kernel nodes, which stands for many launches by being rewritten for each."""

    def __dealloc__(self):
        ...

@final
class Stopwatch:

    def __init__(self):
        ...

@final
class KernelLaunch(Work):
    """A launch that has passed its checks. It owns its parameters' bytes, so a sink can keep it."""

    def __dealloc__(self):
        ...

    def forbid_early_start(self):
        ...

    @property
    def geometry(self) -> Geometry:
        ...

    def word(self, parameter: int, offset: int) -> int:
        """Eight bytes of a parameter. The caller knows that it has them."""

    def extended(self, function: int, count: int, last: bytes) -> KernelLaunch:
        """The same launch of another function, which takes one more than its `count` parameters."""

@final
class LaunchGroup(Work):
    """Launches in an order that is right for one stream. Enqueueing it again does what is left."""

    def __init__(self, launches: list[Any]):
        ...

@final
class GraphLaunch(Work):
    """A replay. Each of `nodes` is first rewritten to the launch at its place in `launches`."""

    def __init__(self, graph: int, nodes: Sequence[int]=(), launches: Sequence[Work]=()) -> None:
        ...

@final
class PythonWork(Work):
    """Calls `function(stream_handle)`, which must not submit work or wait for any."""

    def __init__(self, function: Callable[[int], object]) -> None:
        ...

def has_attributes(stream: int) -> bool:
    """Whether it has an L2 window or a memory domain. It blocks while any thread's launch does."""
