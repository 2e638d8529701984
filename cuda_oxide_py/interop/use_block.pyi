# Generated from use_block.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""`ox.use`: a library's work, which the runtime cannot see into, as one access to named arrays.

The work comes between two submissions: one makes the stream wait, and the other records the event
that later accesses wait for. In between there is no event yet, so the arrays are borrowed, and
work that conflicts with them is refused.
"""
from collections.abc import Iterator
from ..submit.stream import Stream
from ..support.with_block import with_block
from ..typing import Arrays, StreamLike

@with_block
def use(read: Arrays=(), write: Arrays=(), stream: StreamLike | None=None) -> Iterator[Stream]:
    """Bracket a library call (cuBLAS, cuFFT, NCCL) that reads and writes these arrays.

    Gives the stream to enqueue on, which inside is also CuPy's current one, and PyTorch's if that
    has started CUDA. The host does not wait. The arrays are borrowed until the block ends, so work
    that conflicts with them raises `BorrowError`; `.ptr` and the exports are the ways to them.
    """
