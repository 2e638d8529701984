"""A kernel on one device, and whether a launch's shape fits it.

The full checks, in `checks.py`, are Python and cost several launches. But nearly every shape can
be seen to fit from a few limits, and the rest are mostly repeats of the one before.
"""

cimport cython
from libc.string cimport memcmp

from ..submit.route cimport prepare_route

import functools
import math
from collections.abc import Callable
from numbers import Integral

from ..driver.code import Function, Geometry
from ..support.locks import Lock
from ..support.nesting import brief
from ..errors import LaunchError
from ..order.context import ContextGuard
from . import checks
from .config import LaunchContract, shared_bytes

cdef str DYNAMIC = "max_dynamic_shared_size_bytes"


@cython.final
cdef class LoadedKernel:
    def __init__(
        self, str name, function: Function, Context context, Variables variables: Variables | None,
        bint tile=False, bint needs_plain_launch=False
    ) -> None:
        self.name, self.function, self.context, self.variables = name, function, context, variables
        self.handle = <Handle><size_t>function.handle
        attributes = function.attributes()
        # The driver picks a Tile kernel's threads and clusters itself.
        self.limits = checks.KernelLimits(
            attributes["max_threads_per_block"],
            attributes["shared_size_bytes"],
            None if tile else function.required_cluster,
        )
        self.device = checks.for_tiles(context._properties) if tile else context._properties
        self.largest.grid, self.largest.block = self.device.max_grid, self.device.max_block
        self.max_threads = 0 if self.limits.required_cluster else self.limits.max_threads
        self.fits_a_node = function.required_cluster is None and not needs_plain_launch
        self.can_start_early = self.device.compute_capability >= (9, 0)
        self.shared_limit = max(attributes[DYNAMIC], 0)
        self.resident_blocks = functools.lru_cache(64)(functools.partial(count_resident, function))
        self.setting = Lock()
        prepare_route(context)

    cdef int check_shape(self, Context context, const Shape* shape) except -1:
        if shape.shared_mem <= self.shared_limit and (
            surely_fits(self, shape)
            or (self.checked_in is context and not memcmp(shape, &self.checked, sizeof(Shape)))
        ):
            return 0
        cluster = axes(shape.cluster) if shape.cluster[0] else None
        geometry = Geometry(
            axes(shape.grid), axes(shape.block), shape.shared_mem, cluster, shape.cooperative != 0
        )
        self.check(context, geometry)
        self.checked, self.checked_in = shape[0], context
        return 0

    def check(
        self, Context context, geometry: Geometry, contract: LaunchContract | None = None
    ) -> None:
        """Raise `LaunchError` unless the launch fits; opt in to the shared memory that it needs."""
        geometry = geometry._replace(cluster=geometry.cluster or self.limits.required_cluster)
        dynamic = max((geometry.shared_mem,) + tuple((contract and contract.shared_range) or ()))
        with checks.about_kernel(self.name):
            checks.check_shape(geometry)
            checks.check_fit(geometry, contract, self.limits, self.device)
            checks.check_cluster(geometry, self.limits, self.device)
            # Launches only ever raise the limit, so that none can undo what another needs.
            with self.setting:
                if dynamic > self.shared_limit:
                    self.set_attribute(DYNAMIC, dynamic)
            if (geometry.cluster or geometry.cooperative) and all(geometry.grid):
                checks.check_residency(geometry, self.resident_blocks(context, geometry))

    def attributes(self) -> dict[str, int]:
        with ContextGuard(self.context):
            return self.function.attributes()

    def set_attribute(self, str name, value: int) -> None:
        if name == DYNAMIC:
            value = shared_bytes(value)
            checks.check_shared(value, self.limits, self.device)
        elif isinstance(value, Integral) and value in range(-1, 101):
            value = int(value)
        else:
            raise LaunchError(f"{name} is a percentage, or -1 for the default; got {brief(value)}")
        with self.setting, ContextGuard(self.context):
            self.function.set_attribute(name, value)
            self.shared_limit = value if name == DYNAMIC else self.shared_limit
            self.checked_in, self.fits_a_node = None, self.fits_a_node and name == DYNAMIC
        self.resident_blocks.cache_clear()


cdef tuple axes(const int64_t* lengths):
    return lengths[0], lengths[1], lengths[2]


cdef inline bint surely_fits(LoadedKernel kernel, const Shape* shape) noexcept:
    """False is not yet a refusal."""
    cdef int axis
    for axis in range(3):
        if not (
            0 <= shape.grid[axis] <= kernel.largest.grid[axis]
            and 0 < shape.block[axis] <= kernel.largest.block[axis]
        ):
            return False
    return (
        not shape.cooperative
        and shape.block[0] * shape.block[1] * shape.block[2] <= kernel.max_threads
    )


def count_resident(function, context, geometry):
    with ContextGuard(context):
        per_sm = function.active_blocks(math.prod(geometry.block), geometry.shared_mem)
        if geometry.cluster is None:
            return per_sm * context.sms
        checks.check_cluster_size(geometry.cluster, function.largest_cluster(geometry))
        clustered = function.active_clusters(geometry) * math.prod(geometry.cluster)
        return min(clustered, per_sm * context.sms)


@cython.final
cdef class Code:
    """One compiled form of a kernel, which is loaded on each device when it is first needed."""

    def __init__(self, load: Callable[[Context], LoadedKernel]) -> None:
        self.load, self.by_device = load, {}

    cpdef LoadedKernel on(self, Context context):
        cdef LoadedKernel found = self.last
        if found is None or found.context is not context._primary:
            found = self.by_device.get(context._ordinal)
            if found is None:
                found = self.by_device.setdefault(context._ordinal, self.load(context))
            self.last = found
        return found
