from typing import Literal, final

from ..typing import ArrayLike, ModeName

@final
class Argument:
    array: ArrayLike
    mode: ModeName | Literal["atomic"] | None
    strided: bool
    cast: bool
    def __init__(self, array: object, mode: str | None, strided: bool, cast: bool) -> None: ...

def arg(
    array: ArrayLike,
    mode: ModeName | Literal["atomic"] | None = None,
    strided: bool = False,
    cast: bool = False,
) -> Argument: ...
def argument_tuple(args: object, kernel: str) -> tuple[object, ...]: ...
