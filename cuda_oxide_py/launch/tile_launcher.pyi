from collections.abc import Sequence
from typing import Any

from ..compiler.tile import TileProgram, TileSource
from ..runtime.stream import StreamLike
from .config import Dims
from .launcher import Code, Launcher

class TileLauncher(Launcher):
    _source: TileSource
    def __init__(self, source: TileSource) -> None: ...
    def _variant_for(self, args: tuple[Any, ...]) -> tuple[TileProgram, Code]: ...
    def __call__(
        self,
        grid: Dims,
        args: Sequence[Any],
        *,
        stream: StreamLike = None,
        read: object = (),
        write: object = (),
    ) -> None: ...
