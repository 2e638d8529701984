"""PyTorch's work in one of our captures: what it allocates, and its order with our nodes.

We see neither which tensors that work touches nor which it makes. So one byte at an address that
nothing has stands for them all. A `use` block writes it, and a launch on memory that PyTorch can
touch reads it. Those launches then keep their order with the blocks, and still run side by side.

What PyTorch allocates comes from a pool that the graph owns, and a replay writes all of that. The
graph keeps no tensor of the pool, so PyTorch reuses them by its own rule.
"""

from functools import partial

from ..compat.torch_private import PrivatePool
from ..interop.libraries import torch
from ..interop.torch_streams import current_in_torch
from ..memory.accesses import Accesses
from ..memory.block import Block, foreign_block
from ..memory.reclaim import sweep
from ..order.deferred import OnDrop
from ..order.history import Mode
from ..submit.placement import torch_library
from ..submit.stream import Stream

_EVERY_ADDRESS = 256, 1 << 56
# The pools that have memory, and whether each has been released.
_pools: dict[PrivatePool, bool] = {}


def free_dead_pools() -> None:
    """PyTorch cannot free them during a capture, even to avoid running out. It waits, if any."""
    if _pools:
        sweep()
    if released := [pool for pool, is_released in list(_pools.items()) if is_released]:
        torch().cuda.empty_cache()
        for pool in released:
            _pools.pop(pool, None)


def _release(pool: PrivatePool) -> None:
    pool.release()
    if pool in _pools:
        _pools[pool] = True


class TorchWork:
    def __init__(self, stream: Stream, records_all: bool) -> None:
        self._stream, self._records_all = stream, records_all
        self._pool: PrivatePool | None = None
        self._segments: list[tuple[int, int]] = []
        self._outside: set[int] = set()  # The addresses that are known not to be the pool's.
        self._tensors = foreign_block(stream.context._primary, 1, 1)

    def begin(self) -> None:
        """From now on the graph owns what PyTorch allocates. It is safe to repeat."""
        if self._pool is None:
            with current_in_torch(self._stream):
                self._pool = PrivatePool(self._stream.context._ordinal, self._records_all)
            self._tensors.join("owner", torch_library())

    def end(self, graph: Accesses, has_unseen_work: bool) -> None:
        pool, self._pool = self._pool, None
        if pool is None:
            return
        pool.close()
        release = OnDrop(partial(_release, pool))
        self._segments = pool.segments() if pool.has_segments else []
        if not (self._segments or has_unseen_work):
            return  # PyTorch has no part in this graph.
        if self._segments:
            _pools[pool] = False
        # As a sharer's memory, the byte also orders each replay with PyTorch's current stream.
        # The stream is kept too, since PyTorch's workspaces for it are now the graph's.
        written = Accesses()
        written.add_block(self._tensors, (release, self._stream), Mode.READ)
        for start, end in self._segments if pool.has_segments else [_EVERY_ADDRESS]:
            block = foreign_block(self._tensors.context, start, end - start)
            written.add_block(block, self._tensors, Mode.WRITE)
        graph.merge(written)

    def order(self, accesses: Accesses, is_use_block: bool) -> None:
        """Add the byte to a node's accesses, once the graph has merged them."""
        accesses.add_block(self._tensors, None, Mode.WRITE if is_use_block else Mode.READ)

    def without_temporaries(self, accesses: Accesses) -> Accesses:
        """The accesses that the graph has to keep: all but those to tensors from its own pool."""
        if self._pool is None or not accesses.is_shared_with(torch_library()):
            return accesses
        kept = accesses.select([not self._is_temporary(each[0]) for each in accesses.listed()])
        kept.tensors = [each for each in kept.tensors or () if not self._has(each.data_ptr())]
        return kept

    def _is_temporary(self, block: Block) -> bool:
        assert self._pool is not None
        if block.library is not torch_library() or not self._pool.has_segments:
            return False
        if not self._has(block.ptr) and block.ptr not in self._outside:
            self._segments = self._pool.segments()
            self._outside.add(block.ptr)
        return self._has(block.ptr)

    def _has(self, address: int) -> bool:
        return any(start <= address < end for start, end in self._segments)
