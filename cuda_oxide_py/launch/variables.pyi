from collections.abc import Callable
from typing import final

from ..runtime.context import Context
from ..runtime.history import Mode
from ..storage.view import View

@final
class Variables:
    def __init__(
        self,
        context: Context,
        locate: Callable[[str], tuple[int, int]],
        named_by: Callable[[str], dict[str, Mode]],
    ) -> None: ...
    def hand_out(self, address: int, nbytes: int, mode: Mode) -> View: ...
