"""What the simulator's two kinds of kernel share: a handle, attributes and occupancy."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ..compiler.parameters import Parameter
from ..driver.code import Dim3, Geometry
from ..support.callsite import call_site
from .checks import UserLaunch, current_launch

# A small device of compute capability 9.0, so that a resident grid is cheap to run.
MULTIPROCESSORS = 16
THREADS_PER_MULTIPROCESSOR = 2048
BLOCKS_PER_MULTIPROCESSOR = 32
DEFAULT_SHARED = 48 * 1024
OPT_IN_SHARED = 227 * 1024
LARGEST_CLUSTER = 16

functions: dict[int, "SimFunction"] = {}
_handles = itertools.count(0x1000)


class Fault(Exception):
    """Simulated work did what would end a real context. The message says what."""


class SimFunction(ABC):
    """A kernel that the simulator can run."""

    native: Any = None

    def __init__(
        self,
        name: str,
        parameters: Sequence[Parameter],
        *,
        static_shared: int = 0,
        max_threads: int = 1024,
        required_cluster: Dim3 | None = None,
    ) -> None:
        self.name = name
        self.parameters = tuple(parameters)
        self.sizes = tuple(parameter.nbytes for parameter in parameters)
        self.required_cluster = required_cluster
        self._attributes = {
            "max_threads_per_block": max_threads,
            "shared_size_bytes": static_shared,
            "const_size_bytes": 0,
            "local_size_bytes": 0,
            "num_regs": 32,
            "ptx_version": 90,
            "binary_version": 90,
            "cache_mode_ca": 0,
            "max_dynamic_shared_size_bytes": DEFAULT_SHARED - static_shared,
            "preferred_shared_memory_carveout": -1,
        }
        self.handle = next(_handles)
        functions[self.handle] = self

    @abstractmethod
    def run(self, geometry: Geometry, arguments: Sequence[bytes]) -> None:
        """Run the whole grid now, with one byte string per parameter. Raises `Fault`."""

    def bind(self, geometry: Geometry, arguments: Sequence[bytes]) -> Callable[[], None]:
        """One launch, to run later. It is called on the thread that enqueues the launch."""
        return partial(
            self._run_for, current_launch.get() or UserLaunch(call_site()), geometry, arguments
        )

    def _run_for(self, call: UserLaunch, geometry: Geometry, arguments: Sequence[bytes]) -> None:
        token = current_launch.set(call)
        try:
            self.run(geometry, arguments)
        except Fault as fault:
            summary, newline, source = str(fault).partition("\n")
            raise Fault(f"{summary}; launched at {call.site}{newline}{source}") from None
        finally:
            current_launch.reset(token)

    def attributes(self) -> dict[str, int]:
        return dict(self._attributes)

    def set_attribute(self, name: str, value: int) -> None:
        self._attributes[name] = value

    def active_blocks(self, threads: int, shared_mem: int) -> int:
        warps = -(-threads // 32)
        shared = shared_mem + self._attributes["shared_size_bytes"]
        return min(
            BLOCKS_PER_MULTIPROCESSOR,
            THREADS_PER_MULTIPROCESSOR // (32 * warps),
            OPT_IN_SHARED // max(shared, 1),
        )

    def suggested_block(self, shared_mem: int) -> int:
        return self._attributes["max_threads_per_block"]

    def largest_cluster(self, geometry: Geometry) -> int:
        return LARGEST_CLUSTER

    def active_clusters(self, geometry: Geometry) -> int:
        (x, y, z), (cx, cy, cz) = geometry.block, geometry.cluster or (1, 1, 1)
        blocks = self.active_blocks(x * y * z, geometry.shared_mem) * MULTIPROCESSORS
        return blocks // (cx * cy * cz)
