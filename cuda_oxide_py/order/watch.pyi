from typing import final

from .timeline import Fence

@final
class Watch:
    def until_any(self, fences: list[Fence], seconds: float) -> None: ...
    def interrupt(self) -> None: ...
