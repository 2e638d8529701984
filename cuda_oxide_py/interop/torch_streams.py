"""Making one of our streams PyTorch's current one, as `ox.use` and `ox.capture` do."""

from collections.abc import Iterator

from ..device.with_block import with_block
from ..runtime.context import Context
from ..runtime.placement import running_torch
from ..runtime.stream import Stream
from . import libraries


def torch_stream(context: Context) -> Stream | None:
    """PyTorch's current stream, if it has started CUDA."""
    library = running_torch()
    return None if library is None else library.current(context._primary)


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
