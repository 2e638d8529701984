"""What a backend offers for code: modules, and the functions in them.

The caller makes the right device current and keeps each module for the life of the process.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from ..compiler.effects import Effects
from ..compiler.parameters import Parameter

Dim3 = tuple[int, int, int]


class Geometry(NamedTuple):
    """The shape of one launch."""

    grid: Dim3
    block: Dim3
    shared_mem: int = 0
    cluster: Dim3 | None = None
    cooperative: bool = False
    programmatic: bool = False


class Function(Protocol):
    """A loaded kernel, ready to launch with no further loading."""

    @property
    def handle(self) -> int:
        """What the launch entries of the driver table take."""

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """From the compiler where there is source; else `Form.UNKNOWN` with each size."""

    @property
    def required_cluster(self) -> Dim3 | None:
        """The cluster shape that the kernel was compiled for, if any."""

    @property
    def native(self) -> Any:
        """The `cupy.cuda.Function`, or None on the simulator."""

    def attributes(self) -> dict[str, int]:
        """The keys and meanings of `cupy.RawKernel.attributes`."""

    def set_attribute(self, name: str, value: int) -> None:
        """Set `max_dynamic_shared_size_bytes` or `preferred_shared_memory_carveout`."""

    def active_blocks(self, threads: int, shared_mem: int) -> int:
        """How many such blocks fit one multiprocessor at a time."""

    def suggested_block(self, shared_mem: int) -> int:
        """The threads per block that give the best occupancy."""

    def largest_cluster(self, geometry: Geometry) -> int:
        """The most blocks that one cluster can have."""

    def active_clusters(self, geometry: Geometry) -> int:
        """How many of `geometry`'s clusters fit the device at a time."""


class Module(Protocol):
    """Loaded code. Failures to compile, load or find a name raise `CompileError`."""

    @property
    def log(self) -> str:
        """What the compiler printed."""

    @property
    def native(self) -> Any:
        """The `cupy.cuda.Module`, or None on the simulator."""

    def share_variables(self, original: Callable[[], Any]) -> None:
        """Before any other use, take those of the `cupy.cuda.Module` with the same code."""

    def function(self, name: str) -> Function:
        """The kernel with this name or name expression."""

    def variable(self, name: str) -> tuple[int, int]:
        """The address and byte size of a `__device__` or `__constant__` variable."""

    def effects(self, name: str) -> Effects:
        """What the kernel with this name does with its arguments, and with the variables."""

    def ptx(self, name: str) -> str | None:
        """The PTX that has the kernel with this name, if there is any."""
