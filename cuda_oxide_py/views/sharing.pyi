from typing import Any, final

from ..memory.block import Block
from ..order.history import Mode
from ..submit.stream import Stream
from ..submit.submission import Purpose

@final
class Export:
    @property
    def block(self) -> Block: ...
    @property
    def keep_alive(self) -> object: ...

def record_access(
    purpose: Purpose,
    block: Block,
    keep_alive: object,
    stream: Stream,
    region: Any = None,
    mode: Mode = ...,
) -> None: ...
def share_with_alias(block: Block, storage: object, alias: Block) -> Export: ...
