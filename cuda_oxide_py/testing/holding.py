"""`hold`: work that stays pending for as long as a test needs it to."""

from collections.abc import Iterator

from ..order.deferred import count_holds
from ..submit.stream import begin_hold
from ..support.with_block import with_block
from ..typing import StreamLike


@with_block
def hold(stream: StreamLike) -> Iterator[None]:
    """Keep work enqueued on `stream` inside the block from starting until the block ends.

    Earlier work runs. On a GPU, compile kernels first, since loading waits for the device; a
    hold there gives way after 20 seconds. On the simulator, a wait behind the calling thread's
    own hold raises `DeadlockError`.
    """
    end = begin_hold(stream)
    try:
        count_holds(1)
        yield
    finally:
        count_holds(-1)
        end()
