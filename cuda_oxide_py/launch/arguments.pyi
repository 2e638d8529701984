# Generated from arguments.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""What the arguments of both kinds of kernel have in common: `ox.arg`, `read=` and `write=`."""
from typing import final
from typing import Any, Final, Literal
from ..typing import ArrayLike, ModeName

@final
class Argument:
    """An array with some of its checks overridden. Made by `ox.arg`."""
    array: Final[ArrayLike]
    mode: Final[ModeName | Literal['atomic'] | None]
    strided: Final[bool]
    cast: Final[bool]

    def __init__(self, array: object, mode: str | None, strided: bool, cast: bool) -> None:
        ...

def arg(array: ArrayLike, mode: ModeName | Literal['atomic'] | None=None, strided: bool=False, cast: bool=False) -> Argument:
    """One array argument with its checks overridden.

    `mode` replaces what the kernel says of it, as for a write that never happens. `"atomic"` is a
    write that does not wait for other atomic uses; any other mode raises `ArgumentError`.
    `strided` lets a view that is not C-contiguous through, for a kernel that is told the strides.
    `cast` lets any element type through, except to or from writable bool.
    """

def argument_tuple(args: object, kernel: str) -> tuple[Any, ...]:
    ...
