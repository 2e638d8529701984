from collections.abc import Sequence
from typing import Any

from ..runtime.stream import StreamLike
from .config import Dims
from .launcher import Code, Launcher

class SimtLauncher(Launcher):
    _code: Code
    def __call__(
        self,
        grid: Dims,
        block: Dims,
        args: Sequence[Any],
        *,
        shared_mem: int = 0,
        stream: StreamLike = None,
        read: object = (),
        write: object = (),
    ) -> None: ...
