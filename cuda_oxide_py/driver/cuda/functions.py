"""A kernel that is loaded on a GPU."""

import math
from typing import Any

from cuda.bindings import driver as cu

from ...compiler.parameters import Form, Kind, Parameter
from ..code import Dim3, Geometry
from .driver import check

_ATTRIBUTES = (
    "max_threads_per_block",
    "shared_size_bytes",
    "const_size_bytes",
    "local_size_bytes",
    "num_regs",
    "ptx_version",
    "binary_version",
    "cache_mode_ca",
    "max_dynamic_shared_size_bytes",
    "preferred_shared_memory_carveout",
)
_LARGEST_PORTABLE_CLUSTER = 8


class CudaFunction:
    """Wraps a `cupy.cuda.Function`, given the signature that the compiler reported, if any."""

    def __init__(self, native: Any, signature: tuple[Parameter, ...] | None) -> None:
        self.native = native
        self.handle = int(native.ptr)
        self._function = cu.CUfunction(self.handle)
        check(cu.cuFuncLoad(self._function))  # a lazy load at the first launch would wait
        sizes = self._parameter_sizes()
        # The driver has the last word: a signature can come from another compile than the code.
        if signature is None or [parameter.nbytes for parameter in signature] != sizes:
            signature = tuple(Parameter(Form.UNKNOWN, Kind.STRUCT, size, 1) for size in sizes)
        self.parameters = signature
        x, y, z = (self._get(f"required_cluster_{axis}") for axis in ("width", "height", "depth"))
        self.required_cluster: Dim3 | None = (x, y or 1, z or 1) if x else None
        if math.prod(self.required_cluster or ()) > _LARGEST_PORTABLE_CLUSTER:
            self._allow_large_clusters()

    def attributes(self) -> dict[str, int]:
        return {name: self._get(name) for name in _ATTRIBUTES}

    def set_attribute(self, name: str, value: int) -> None:
        check(cu.cuFuncSetAttribute(self._function, _attribute(name), value))

    def active_blocks(self, threads: int, shared_mem: int) -> int:
        query = cu.cuOccupancyMaxActiveBlocksPerMultiprocessor
        return int(check(query(self._function, threads, shared_mem)))

    def suggested_block(self, shared_mem: int) -> int:
        _, threads = check(cu.cuOccupancyMaxPotentialBlockSize(self._function, None, shared_mem, 0))
        return int(threads)

    def largest_cluster(self, geometry: Geometry) -> int:
        self._allow_large_clusters()  # The checks ask this before any launch with a cluster.
        config = _config(geometry._replace(cluster=None))
        return int(check(cu.cuOccupancyMaxPotentialClusterSize(self._function, config)))

    def active_clusters(self, geometry: Geometry) -> int:
        cluster = geometry.cluster or self.required_cluster or (1, 1, 1)
        config = _config(geometry._replace(cluster=cluster))
        return int(check(cu.cuOccupancyMaxActiveClusters(self._function, config)))

    def _allow_large_clusters(self) -> None:
        self.set_attribute("non_portable_cluster_size_allowed", 1)

    def _get(self, name: str) -> int:
        return int(check(cu.cuFuncGetAttribute(_attribute(name), self._function)))

    def _parameter_sizes(self) -> list[int]:
        sizes: list[int] = []
        while True:  # CUDA 12 has no call for the count
            result = cu.cuFuncGetParamInfo(self._function, len(sizes))
            if result[0] == cu.CUresult.CUDA_ERROR_INVALID_VALUE:
                return sizes
            _, size = check(result)
            sizes.append(int(size))


def _attribute(name: str) -> Any:
    return getattr(cu.CUfunction_attribute, f"CU_FUNC_ATTRIBUTE_{name.upper()}")


def _config(geometry: Geometry) -> Any:
    config = cu.CUlaunchConfig()
    config.gridDimX, config.gridDimY, config.gridDimZ = geometry.grid
    config.blockDimX, config.blockDimY, config.blockDimZ = geometry.block
    config.sharedMemBytes = geometry.shared_mem
    if geometry.cluster:
        attribute = cu.CUlaunchAttribute()
        attribute.id = cu.CUlaunchAttributeID.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION
        shape = attribute.value.clusterDim
        shape.x, shape.y, shape.z = geometry.cluster
        config.attrs, config.numAttrs = [attribute], 1
    return config
