from collections.abc import Sequence
from typing import Any

from ...compiler.tile import TileProgram, TileSource
from ...typing import Arrays, Dims, StreamLike
from ..launcher import Launcher
from ..loaded import Code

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
        read: Arrays = (),
        write: Arrays = (),
        programmatic_dependent_launch: bool = False,
    ) -> None: ...
