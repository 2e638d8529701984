"""Making one of our streams PyTorch's current one, as `ox.use` and `ox.capture` do."""

from collections.abc import Iterator

from ..submit.stream import Stream
from ..support.with_block import with_block
from . import libraries


@with_block
def current_in_torch(stream: Stream) -> Iterator[None]:
    """The stream's device must be the current one. This orders nothing."""
    cuda = libraries.torch().cuda
    before = cuda.current_stream(stream.context._ordinal)
    try:
        cuda.set_stream(stream._lend_to_torch())
        yield
    finally:
        cuda.set_stream(before)
