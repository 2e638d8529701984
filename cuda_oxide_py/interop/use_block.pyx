"""`ox.use`: a library's work, which the runtime cannot see into, as one access to named arrays.

The work comes between two submissions: one makes the stream wait, and the other records the event
that later accesses wait for. In between there is no event yet, so the arrays are borrowed, and
work that conflicts with them is refused.
"""

from ..memory.borrows cimport Borrow
from ..order.context cimport Context
from ..order.history cimport READ, WRITE
from ..order.scope cimport current_scope
from ..submit.placement cimport cupy_library, running_torch
from ..submit.submission cimport Submission

from collections.abc import Iterator

from ..support.callsite import call_site
from ..backends import active
from ..support.with_block import with_block
from ..order.scope import scoped
from ..submit.placement import stream_to_replace
from ..submit.stream import Stream
from ..typing import Arrays, StreamLike
from .imports import add_arrays
from .torch_streams import current_in_torch


@with_block
def use(read: Arrays = (), write: Arrays = (), stream: StreamLike = None) -> Iterator[Stream]:
    """Bracket a library call (cuBLAS, cuFFT, NCCL) that reads and writes these arrays.

    Gives the stream to enqueue on, which inside is also CuPy's current one, and PyTorch's if that
    has started CUDA. The host does not wait. The arrays are borrowed until the block ends, so work
    that conflicts with them raises `BorrowError`; `.ptr` and the exports are the ways to them.
    """
    cdef Submission begin = Submission("use", stream), end
    cdef Context context
    with begin:
        add_arrays(begin, read, READ)
        add_arrays(begin, write, WRITE)
        begin.check_contexts()
        chosen, context = begin.stream, begin.timeline.context
        previous = stream_to_replace(running_torch(), chosen)
        cupys = None if begin.is_replayed else stream_to_replace(cupy_library, chosen)
        for each in {previous, cupys} - {None}:
            begin.meet(each)  # The arrays that the block does not name keep their order.
        end = begin.closing()
        borrow = Borrow(f"the use block opened at {call_site()}")
        blocks = (*[each for each in current_scope().use_blocks if each.open], borrow)
        try:
            begin.accesses.claim(borrow)
            begin.order()
            try:
                with (
                    active().make_current(chosen, context._ordinal),
                    scoped(stream=chosen, context=context, use_blocks=blocks),
                ):
                    if previous is None:
                        yield chosen
                    else:
                        with current_in_torch(chosen):
                            yield chosen
            finally:
                end.close()
        finally:
            borrow.end()
