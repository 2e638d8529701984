from typing import final

from ..order.scope import Sink

@final
class Borrow:
    parent: Borrow | None
    open: bool
    handed_over: bool
    def __init__(
        self, description: str, parent: Borrow | None = None, batch: Sink | None = None
    ) -> None: ...
    def end(self) -> None: ...
