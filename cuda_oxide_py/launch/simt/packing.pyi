from collections.abc import Sequence
from typing import Any

from ...typing import Arrays, Dims, StreamLike
from ..launcher import Launcher
from ..loaded import Code

class SimtLauncher(Launcher):
    def __init__(self, name: str, code: Code, cooperative: bool) -> None: ...
    def __call__(
        self,
        grid: Dims,
        block: Dims,
        args: Sequence[Any],
        *,
        shared_mem: int = 0,
        stream: StreamLike = None,
        read: Arrays = (),
        write: Arrays = (),
        programmatic_dependent_launch: bool = False,
    ) -> None: ...
