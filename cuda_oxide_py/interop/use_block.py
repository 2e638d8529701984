"""`ox.use`: a library's work, which the runtime cannot see into, as one access to named arrays.

The work comes between two submissions: one makes the stream wait, and the other records the event
that later accesses wait for. In between there is no event yet, so the arrays are borrowed, and
work that conflicts with them is refused.
"""

import contextlib
from collections.abc import Iterator

from ..device.callsite import call_site
from ..device.select import active
from ..device.with_block import with_block
from ..runtime.borrows import Borrow
from ..runtime.history import Mode
from ..runtime.scope import current_scope, is_recording, scoped
from ..runtime.stream import Stream
from ..runtime.submission import USE_BEGIN, Submission
from ..typing import Arrays, StreamLike
from .imports import add_arrays
from .torch_streams import current_in_torch, torch_stream


def _torch_stream_before(chosen: Stream) -> Stream | None:
    """PyTorch's current stream, if the block is to replace it."""
    previous = torch_stream(chosen.context)
    if previous is None or previous is chosen:
        return None
    # Moving PyTorch off a stream that it is capturing would leave its work out of that graph.
    return None if previous._timeline.is_capturing() else previous


@with_block
def use(read: Arrays = (), write: Arrays = (), stream: StreamLike = None) -> Iterator[Stream]:
    """Bracket a library call (cuBLAS, cuFFT, NCCL) that reads and writes these arrays.

    Gives the stream to enqueue on, which inside is also CuPy's current one, and PyTorch's if that
    has started CUDA. The host does not wait. The arrays are borrowed until the block ends, so work
    that conflicts with them raises `BorrowError`; `.ptr` and the exports are the ways to them.
    """
    with Submission(USE_BEGIN, stream) as begin:
        add_arrays(begin, read, Mode.READ)
        add_arrays(begin, write, Mode.WRITE)
        begin.check_contexts()
        chosen, end = begin.choose_stream(), begin.use_end()
        previous = _torch_stream_before(chosen)
        if previous is not None and not is_recording():
            begin.meet(previous)  # The tensors that the block does not name keep their order.
            end.meet(previous)
        borrow = Borrow(f"the use block opened at {call_site()}")
        blocks = (*(each for each in current_scope().use_blocks if each.open), borrow)
        # One generator and bare `finally` blocks, so that wherever Ctrl-C lands they run in order.
        try:
            begin.accesses.claim(borrow)
            begin.submit(None)
            try:
                with (
                    active().make_current(chosen, chosen.context._ordinal),
                    contextlib.nullcontext() if previous is None else current_in_torch(chosen),
                    scoped(stream=chosen, context=chosen.context, use_blocks=blocks),
                ):
                    yield chosen
            finally:
                end.submit(None)
        finally:
            borrow.end()
