"""Whether a launch fits its contract, its kernel and the device. Pure functions of numbers.

Each raises `LaunchError` with the request and the limit; `about_kernel` adds the name.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..driver.code import Dim3, Geometry
from ..driver.interface import DeviceProperties
from ..errors import LaunchError
from ..support.with_block import with_block
from .config import LaunchContract, dimensions


@dataclass(frozen=True)
class KernelLimits:
    """What compiling has fixed."""

    max_threads: int
    static_shared: int = 0
    required_cluster: Dim3 | None = None


@with_block
def about_kernel(name: str) -> Iterator[None]:
    try:
        yield
    except LaunchError as error:
        error.args, error.kernel = (f"{name}: {error}",), name
        raise


def for_tiles(device: DeviceProperties) -> DeviceProperties:
    """The device as Tile code sees it: a block's index has 24 bits."""
    x, y, z = (min(limit, (1 << 24) - 1) for limit in device.max_grid)
    return replace(device, name=f"Tile code on {device.name}", max_grid=(x, y, z))


def check_shape(geometry: Geometry) -> None:
    if min(geometry.grid) < 0:
        raise LaunchError(f"the grid cannot be negative; got {geometry.grid}")
    for what, lengths in ("block", geometry.block), ("cluster", geometry.cluster):
        if lengths is not None and min(lengths) < 1:
            raise LaunchError(f"every axis of the {what} must be at least 1; got {lengths}")


def check_contract(geometry: Geometry, contract: LaunchContract) -> None:
    """`geometry.cluster` is the one that the launch will have, compiled in or not."""
    for what, lengths in ("grid", geometry.grid), ("block", geometry.block):
        if contract.rank is not None and set(lengths[contract.rank :]) - {1}:
            raise LaunchError(f"the contract has rank {contract.rank}, but the {what} is {lengths}")
    threads = math.prod(geometry.block)
    if isinstance(contract.block, Sequence):
        if geometry.block != (exact := dimensions("block", contract.block)):
            raise LaunchError(f"the contract needs the block {exact}; got {geometry.block}")
    elif contract.block is not None and threads > contract.block:
        raise LaunchError(
            f"the contract allows {contract.block} threads per block; "
            f"{geometry.block} has {threads}"
        )
    if (bounds := contract.shared_range) and not bounds[0] <= geometry.shared_mem <= bounds[1]:
        wanted = f"exactly {bounds[0]}" if bounds[0] == bounds[1] else "{} to {}".format(*bounds)
        raise LaunchError(
            f"the contract needs {wanted} bytes of dynamic shared memory; got {geometry.shared_mem}"
        )
    if contract.cluster is not None:
        exact = dimensions("cluster", contract.cluster)
        if geometry.cluster != exact:
            raise LaunchError(f"the contract needs the cluster {exact}; got {geometry.cluster}")
    if contract.cooperative is not None and contract.cooperative != geometry.cooperative:
        raise LaunchError(
            f"the contract {'needs' if contract.cooperative else 'forbids'} a cooperative launch; "
            f"got cooperative={geometry.cooperative}"
        )
    for axis, blocks, width in zip("xyz", geometry.grid, geometry.block, strict=True):
        if contract.u32_coordinates and blocks * width > 1 << 32:
            raise LaunchError(
                f"the contract keeps coordinates in 32 bits, but axis {axis} has "
                f"{blocks} x {width} = {blocks * width} threads"
            )


def check_device(geometry: Geometry, kernel: KernelLimits, device: DeviceProperties) -> None:
    for what, lengths, limits in (
        ("grid", geometry.grid, device.max_grid),
        ("block", geometry.block, device.max_block),
    ):
        for axis, length, limit in zip("xyz", lengths, limits, strict=True):
            if length > limit:
                raise LaunchError(
                    f"axis {axis} of the {what} is {length}, and {device.name} allows {limit}"
                )
    threads = math.prod(geometry.block)
    for who, limit in (
        (device.name, device.max_threads_per_block),
        ("the kernel, by its registers or __launch_bounds__,", kernel.max_threads),
    ):
        if threads > limit:
            raise LaunchError(
                f"the block {geometry.block} has {threads} threads, and {who} allows {limit}"
            )
    if geometry.cooperative and not device.cooperative_launch:
        raise LaunchError(f"{device.name} has no cooperative launches")


def check_fit(
    geometry: Geometry,
    contract: LaunchContract | None,
    kernel: KernelLimits,
    device: DeviceProperties,
) -> None:
    """What both kinds of kernel check, in the order of their errors."""
    if contract is not None:
        check_contract(geometry, contract)
        check_capability(contract.min_capability, device)
    check_device(geometry, kernel, device)


def check_shared(dynamic: int, kernel: KernelLimits, device: DeviceProperties) -> None:
    if (total := dynamic + kernel.static_shared) > device.max_shared_mem:
        raise LaunchError(
            f"{dynamic} bytes of dynamic and {kernel.static_shared} of static shared memory make "
            f"{total}, and {device.name} allows {device.max_shared_mem} per block"
        )


def check_capability(needed: tuple[int, int] | None, device: DeviceProperties) -> None:
    if needed is not None and device.compute_capability < tuple(needed):
        have, want = (".".join(map(str, each)) for each in (device.compute_capability, needed))
        raise LaunchError(f"the contract needs compute capability {want}; {device.name} has {have}")


def check_cluster(geometry: Geometry, kernel: KernelLimits, device: DeviceProperties) -> None:
    cluster = geometry.cluster
    if cluster is None:
        return
    if not device.cluster_launch:
        raise LaunchError(f"{device.name} has no clusters; got the cluster {cluster}")
    if kernel.required_cluster not in (None, cluster):
        raise LaunchError(
            f"it was compiled for the cluster {kernel.required_cluster}; got {cluster}"
        )
    if any(blocks % length for blocks, length in zip(geometry.grid, cluster, strict=True)):
        raise LaunchError(f"the cluster {cluster} does not divide the grid {geometry.grid}")


def check_cluster_size(cluster: Dim3, largest: int) -> None:
    if (size := math.prod(cluster)) > largest:
        raise LaunchError(f"the cluster {cluster} has {size} blocks, and at most {largest} fit")


def check_residency(geometry: Geometry, resident_blocks: int) -> None:
    """`resident_blocks` is how many fit the context at once, in whole clusters if it has them."""
    if geometry.cluster is not None and not resident_blocks:
        raise LaunchError(
            f"no cluster {geometry.cluster} of blocks {geometry.block} with "
            f"{geometry.shared_mem} bytes of dynamic shared memory can be resident"
        )
    if geometry.cooperative and (blocks := math.prod(geometry.grid)) > resident_blocks:
        raise LaunchError(
            f"a cooperative grid must be resident at once: {geometry.grid} has {blocks} blocks, "
            f"and {resident_blocks} fit"
        )
