from collections.abc import Callable
from typing import final

from ..order.context import Context
from ..order.history import Mode
from ..views.view import View

@final
class Variables:
    def __init__(
        self,
        context: Context,
        locate: Callable[[str], tuple[int, int]],
        named_by: Callable[[str], dict[str, Mode]],
    ) -> None: ...
    def hand_out(self, address: int, nbytes: int, mode: Mode) -> View: ...
