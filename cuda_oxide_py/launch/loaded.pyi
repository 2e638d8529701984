# Generated from loaded.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""A kernel on one device, and whether a launch's shape fits it.

The full checks, in `checks.py`, are Python and cost several launches. But nearly every shape can
be seen to fit from a few limits, and the rest are mostly repeats of the one before.
"""
from typing import final
from collections.abc import Callable
from typing import Final
from ..driver.code import Function, Geometry
from ..order.context import Context
from . import checks
from .config import LaunchContract
from .variables import Variables

@final
class LoadedKernel:
    name: Final[str]
    function: Final[Function]
    limits: Final[checks.KernelLimits]

    def __init__(self, name: str, function: Function, context: Context, variables: Variables | None, tile: bool=False, needs_plain_launch: bool=False) -> None:
        ...

    def check(self, context: Context, geometry: Geometry, contract: LaunchContract | None=None) -> None:
        """Raise `LaunchError` unless the launch fits; opt in to the shared memory that it needs."""

    def attributes(self) -> dict[str, int]:
        ...

    def set_attribute(self, name: str, value: int) -> None:
        ...

@final
class Code:
    """One compiled form of a kernel, which is loaded on each device when it is first needed."""

    def __init__(self, load: Callable[[Context], LoadedKernel]) -> None:
        ...

    def on(self, context: Context) -> LoadedKernel:
        ...

def count_resident(function, context, geometry):
    ...
