from collections.abc import Callable
from typing import final

from ..driver.code import Function, Geometry
from ..order.context import Context
from .checks import KernelLimits
from .config import LaunchContract
from .variables import Variables

@final
class LoadedKernel:
    name: str
    function: Function
    limits: KernelLimits
    def __init__(
        self,
        name: str,
        function: Function,
        context: Context,
        variables: Variables | None,
        tile: bool = False,
    ) -> None: ...
    def check(
        self, context: Context, geometry: Geometry, contract: LaunchContract | None = None
    ) -> None: ...
    def attributes(self) -> dict[str, int]: ...
    def set_attribute(self, name: str, value: int) -> None: ...

@final
class Code:
    def __init__(self, load: Callable[[Context], LoadedKernel]) -> None: ...
    def on(self, context: Context) -> LoadedKernel: ...
