"""A kernel on one device: the driver's answers about it, put through the checks."""

import functools
import math
import threading
from numbers import Integral
from typing import Any

from ..backend.code import Function, Geometry
from ..errors import LaunchError
from ..runtime.context import Context
from ..runtime.timeline import Inside
from ..storage.view import View
from . import checks
from .config import LaunchContract, shared_bytes
from .launcher import Entry

_DYNAMIC = "max_dynamic_shared_size_bytes"


class LoadedKernel(Entry):
    """`variables` are the module's globals that launches use, each with whether it is written."""

    def __init__(
        self,
        name: str,
        function: Function,
        context: Context,
        variables: list[tuple[View, bool]],
        tile: bool = False,
    ) -> None:
        self.name, self.function, self.context = name, function, context
        attributes = function.attributes()
        # The driver picks a Tile kernel's threads and clusters itself.
        self.limits = checks.KernelLimits(
            attributes["max_threads_per_block"],
            attributes["shared_size_bytes"],
            None if tile else function.required_cluster,
        )
        self._device = device = (
            checks.for_tiles(context._properties) if tile else context._properties
        )
        plain = self.limits.required_cluster is None
        super().__init__(
            function.handle, context._ordinal, device, self.limits.max_threads, plain, variables
        )
        self.shared_limit = max(attributes[_DYNAMIC], 0)
        self._setting = threading.RLock()
        self._resident_blocks = functools.lru_cache(64)(self._count_resident_blocks)

    def attributes(self) -> dict[str, int]:
        with Inside(self.context):
            return self.function.attributes()

    def set_attribute(self, name: str, value: Any) -> None:
        if name == _DYNAMIC:
            value = shared_bytes(value)
            checks.check_shared(value, self.limits, self._device)
        elif isinstance(value, Integral) and value in range(-1, 101):
            value = int(value)
        else:
            raise LaunchError(f"{name} is a percentage, or -1 for the default; got {value!r}")
        with self._setting, Inside(self.context):
            self.function.set_attribute(name, value)
            self.shared_limit = value if name == _DYNAMIC else self.shared_limit
            self.checked_in = None
        self._resident_blocks.cache_clear()

    def allow_shared(self, dynamic: int) -> None:
        """Opt in. The limit is only ever raised here, so no launch can undo another's."""
        with self._setting:
            if dynamic > self.shared_limit:
                self.set_attribute(_DYNAMIC, dynamic)

    def check(self, context: Context, geometry: Geometry, contract: LaunchContract | None) -> None:
        """Raise `LaunchError` unless the launch fits; opt in to the shared memory that it needs."""
        device, limits = self._device, self.limits
        geometry = geometry._replace(cluster=geometry.cluster or limits.required_cluster)
        with checks.about_kernel(self.name):
            checks.check_shape(geometry)
            checks.check_fit(geometry, contract, limits, device)
            checks.check_cluster(geometry, limits, device)
            self.allow_shared(
                max(geometry.shared_mem, *((contract and contract.shared_range) or (0,)))
            )
            if (geometry.cluster or geometry.cooperative) and all(geometry.grid):
                checks.check_residency(geometry, self._resident_blocks(context, geometry))

    def _count_resident_blocks(self, context: Context, geometry: Geometry) -> int:
        with Inside(context):
            per_sm = self.function.active_blocks(math.prod(geometry.block), geometry.shared_mem)
            if geometry.cluster is None:
                return per_sm * context.sms
            checks.check_cluster_size(geometry.cluster, self.function.largest_cluster(geometry))
            clustered = self.function.active_clusters(geometry) * math.prod(geometry.cluster)
            return min(clustered, per_sm * context.sms)
