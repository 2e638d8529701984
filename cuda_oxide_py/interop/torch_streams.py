"""Making one of our streams PyTorch's current one, as `ox.use` and `ox.capture` do."""

from collections.abc import Iterator

from ..compat.torch_private import switch_stream
from ..submit.stream import Stream
from ..support.with_block import with_block


@with_block
def current_in_torch(stream: Stream) -> Iterator[None]:
    """The stream's device must be the current one. This orders nothing."""
    undo = switch_stream(stream._lend_to_torch())
    try:
        yield
    finally:
        undo()
