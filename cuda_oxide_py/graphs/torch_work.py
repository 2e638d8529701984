"""PyTorch's work in one of our captures: what it allocates, and its order with our nodes.

We see neither which tensors that work touches nor which it makes. So one byte at an address that
nothing has stands for them all. A `use` block writes it, and a launch on memory that PyTorch can
touch reads it. Those launches then keep their order with the blocks, and still run side by side.
"""

from ..compat.torch_private import PrivatePool
from ..interop.torch_streams import current_in_torch
from ..memory.accesses import Accesses
from ..memory.block import foreign_block
from ..order.deferred import OnDrop
from ..order.history import Mode
from ..submit.placement import torch_library
from ..submit.stream import Stream


class TorchWork:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._pool: PrivatePool | None = None
        self._tensors = foreign_block(stream.context._primary, 1, 1)

    def begin(self, graph: Accesses) -> None:
        """From now on the graph owns what PyTorch allocates on the stream. It is safe to repeat."""
        if self._pool is None:
            with current_in_torch(self._stream):
                self._pool = PrivatePool(self._stream.context._ordinal)
            # As a sharer's memory, the byte also orders each replay with PyTorch's current stream.
            # The stream is kept too, since PyTorch's workspaces for it are now the graph's.
            self._tensors.join("owner", torch_library())
            kept = Accesses()
            kept.add_block(self._tensors, (OnDrop(self._pool.release), self._stream), Mode.READ)
            graph.merge(kept)

    def end(self) -> None:
        pool, self._pool = self._pool, None
        if pool is not None:
            pool.close()

    def order(self, accesses: Accesses, is_use_block: bool) -> None:
        """Add the byte to a node's accesses, once the graph has merged them."""
        accesses.add_block(self._tensors, None, Mode.WRITE if is_use_block else Mode.READ)
