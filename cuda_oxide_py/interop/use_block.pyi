from collections.abc import Iterator

from ..submit.stream import Stream
from ..support.with_block import with_block
from ..typing import Arrays, StreamLike

@with_block
def use(read: Arrays = (), write: Arrays = (), stream: StreamLike = None) -> Iterator[Stream]: ...
