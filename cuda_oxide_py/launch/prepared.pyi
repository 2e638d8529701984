from collections.abc import Sequence
from typing import Any

from ..driver.code import Geometry
from ..ops.op import DeviceOp
from ..typing import Arrays, StreamLike
from .config import LaunchConfig, LaunchContract
from .launcher import Launcher
from .simt.kernel import RawKernel
from .tile.kernel import TileKernel

class Launch(Launcher):
    def __init__(
        self,
        kernel: Launcher,
        config: LaunchConfig,
        geometry: Geometry,
        contract: LaunchContract | None,
        read: Arrays,
        write: Arrays,
    ) -> None: ...
    @property
    def kernel(self) -> RawKernel | TileKernel: ...
    @property
    def config(self) -> LaunchConfig: ...
    def op(
        self, args: Sequence[Any], *, read: Arrays = (), write: Arrays = ()
    ) -> AsyncKernelLaunch: ...
    def __call__(
        self,
        args: Sequence[Any],
        stream: StreamLike = None,
        *,
        read: Arrays = (),
        write: Arrays = (),
    ) -> None: ...

class AsyncKernelLaunch(DeviceOp[tuple[Any, ...]]):
    def __init__(
        self, launch: Launch, args: Sequence[Any], read: Arrays, write: Arrays
    ) -> None: ...

def check_preparable(
    kernel: str, config: object, contract: object = None, parameters: int = 0
) -> None: ...
