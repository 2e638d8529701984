"""For tests: stating what is pending, checking CuPy code, and steering the simulator's checks."""

from collections.abc import Iterator

from .device.select import active
from .device.with_block import with_block
from .memory.deferred import count_holds
from .runtime.context import ContextGuard
from .runtime.stream import as_stream
from .runtime.unsent import send_own
from .tools.checks import unchecked
from .tools.cupy_patch import patch_cupy
from .tools.recovery import reset
from .typing import StreamLike

__all__ = ["hold", "patch_cupy", "reset", "unchecked"]


@with_block
def hold(stream: StreamLike) -> Iterator[None]:
    """Keep work enqueued on `stream` inside the block from starting until the block ends.

    Earlier work runs. On a GPU, compile kernels first, since loading waits for the device; a
    hold there gives way after 20 seconds. On the simulator, a wait behind the calling thread's
    own hold raises `DeadlockError`.
    """
    send_own()
    held = as_stream(stream)
    with ContextGuard(held.context):
        end = active().hold(held._timeline.raw)
    try:
        count_holds(1)
        yield
    finally:
        count_holds(-1)
        end()
