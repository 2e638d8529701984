"""Each cause of a refused launch has its own message, with the numbers. No device is involved."""

from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest

from cuda_oxide_py import DeviceProperties, LaunchConfig, LaunchContract, LaunchError
from cuda_oxide_py.driver.code import Geometry
from cuda_oxide_py.launch import checks
from cuda_oxide_py.launch.checks import KernelLimits

GPU = DeviceProperties(
    name="GPU",
    compute_capability=(9, 0),
    total_memory=1 << 30,
    l2_cache_size=0,
    multiprocessors=4,
    warp_size=32,
    max_threads_per_multiprocessor=2048,
    max_threads_per_block=1024,
    max_block=(1024, 1024, 64),
    max_grid=(2**31 - 1, 65535, 65535),
    max_shared_mem=1000,
    cooperative_launch=True,
    cluster_launch=True,
    stream_priorities=range(-1, 1),
)
OLD_GPU = replace(GPU, compute_capability=(8, 6), cooperative_launch=False, cluster_launch=False)
ANY_KERNEL = KernelLimits(1024)


def shape(grid=(1, 1, 1), block=(1, 1, 1), **rest):
    return Geometry(grid, block, **rest)


def refused(message):
    return pytest.raises(LaunchError, match=message.replace("(", r"\(").replace(")", r"\)"))


@pytest.mark.parametrize(
    ("geometry", "message"),
    [
        (shape(grid=(1, -1, 1)), "the grid cannot be negative; got (1, -1, 1)"),
        (shape(block=(8, 1, 0)), "every axis of the block must be at least 1; got (8, 1, 0)"),
        (shape(cluster=(0, 1, 1)), "every axis of the cluster must be at least 1; got (0, 1, 1)"),
    ],
)
def test_only_the_grid_may_hold_a_zero(geometry, message):
    checks.check_shape(shape(grid=(0, 1, 1)))
    with refused(message):
        checks.check_shape(geometry)


@pytest.mark.parametrize(
    ("contract", "fits", "breaks", "message"),
    [
        (
            {"rank": 1},
            {"grid": (9, 1, 1)},
            {"grid": (9, 2, 1)},
            "rank 1, but the grid is (9, 2, 1)",
        ),
        ({"rank": 2}, {"block": (4, 4, 1)}, {"block": (4, 4, 2)}, "but the block is (4, 4, 2)"),
        (
            {"block": (256,)},
            {"block": (256, 1, 1)},
            {"block": (16, 16, 1)},
            "needs the block (256, 1, 1); got (16, 16, 1)",
        ),
        (
            {"block": 256},
            {"block": (16, 16, 1)},
            {"block": (16, 17, 1)},
            "allows 256 threads per block; (16, 17, 1) has 272",
        ),
        ({"shared_mem": 64}, {"shared_mem": 64}, {"shared_mem": 65}, "exactly 64 bytes .* got 65"),
        ({"shared_mem": 0}, {}, {"shared_mem": 1}, "exactly 0 bytes .* got 1"),
        ({"shared_mem": (8, 16)}, {"shared_mem": 8}, {"shared_mem": 7}, "8 to 16 bytes .* got 7"),
        ({"shared_mem": (8, 16)}, {"shared_mem": 16}, {"shared_mem": 17}, "8 to 16 .* got 17"),
        ({"cluster": 2}, {"cluster": (2, 1, 1)}, {}, "needs the cluster (2, 1, 1); got None"),
        ({"cluster": 2}, {"cluster": (2, 1, 1)}, {"cluster": (1, 2, 1)}, "; got (1, 2, 1)"),
        ({"cooperative": True}, {"cooperative": True}, {}, "needs a cooperative launch"),
        ({"cooperative": False}, {}, {"cooperative": True}, "forbids a cooperative launch"),
        (
            {"u32_coordinates": True},
            {"grid": (2**22, 1, 1), "block": (1024, 1, 1)},
            {"grid": (2**22 + 1, 1, 1), "block": (1024, 1, 1)},
            "32 bits, but axis x has 4194305 x 1024 = 4294968320 threads",
        ),
    ],
)
def test_a_contract_binds_only_what_it_states(contract, fits, breaks, message):
    checks.check_contract(shape(**fits), LaunchContract(**contract))
    checks.check_contract(shape(**breaks), LaunchContract())
    with refused(message):
        checks.check_contract(shape(**breaks), LaunchContract(**contract))


@pytest.mark.parametrize(
    ("field", "fits", "breaks", "message"),
    [
        ("grid", GPU.max_grid, (2**31, 1, 1), "x of the grid is 2147483648, .* allows 2147483647"),
        ("grid", GPU.max_grid, (1, 1, 65536), "z of the grid is 65536, and GPU allows 65535"),
        ("block", (1, 1, 64), (1, 1, 65), "z of the block is 65, and GPU allows 64"),
        ("block", (16, 16, 1), (33, 32, 1), "(33, 32, 1) has 1056 threads, and GPU allows 1024"),
        ("block", (256, 1, 1), (257, 1, 1), "257 threads, and the kernel, .* allows 256"),
    ],
)
def test_the_devices_and_the_kernels_limits_fail_separately(field, fits, breaks, message):
    checks.check_device(shape(**{field: fits}), KernelLimits(256), GPU)
    with refused(message):
        checks.check_device(shape(**{field: breaks}), KernelLimits(256), GPU)


def test_tile_code_has_a_shorter_grid():
    assert checks.for_tiles(GPU).max_grid == (2**24 - 1, 65535, 65535)


def test_static_and_dynamic_shared_memory_count_together():
    checks.check_shared(900, KernelLimits(1, 100), GPU)
    with refused("901 bytes of dynamic and 100 of static .* make 1001, and GPU allows 1000"):
        checks.check_shared(901, KernelLimits(1, 100), GPU)


def test_an_older_device_says_what_it_lacks():
    for needed in None, (8, 6), (7, 9):
        checks.check_capability(needed, OLD_GPU)
    with refused("needs compute capability 8.9; GPU has 8.6"):
        checks.check_capability((8, 9), OLD_GPU)
    with refused("GPU has no cooperative launches"):
        checks.check_device(shape(cooperative=True), ANY_KERNEL, OLD_GPU)
    checks.check_cluster(shape(), ANY_KERNEL, OLD_GPU)
    with refused("GPU has no clusters; got the cluster (1, 1, 1)"):
        checks.check_cluster(shape(cluster=(1, 1, 1)), ANY_KERNEL, OLD_GPU)


def test_a_cluster_divides_the_grid_matches_the_compiled_one_and_fits():
    geometry = shape(grid=(4, 6, 1), cluster=(2, 3, 1))
    checks.check_cluster(geometry, KernelLimits(1, 0, (2, 3, 1)), GPU)
    checks.check_cluster_size((2, 4, 1), 8)
    with refused("the cluster (2, 3, 1) does not divide the grid (4, 4, 1)"):
        checks.check_cluster(geometry._replace(grid=(4, 4, 1)), ANY_KERNEL, GPU)
    with refused("compiled for the cluster (2, 1, 1); got (2, 3, 1)"):
        checks.check_cluster(geometry, KernelLimits(1, 0, (2, 1, 1)), GPU)
    with refused("the cluster (3, 3, 1) has 9 blocks, and at most 8 fit"):
        checks.check_cluster_size((3, 3, 1), 8)


def test_a_cooperative_grid_is_resident_whole_and_a_clustered_one_in_part():
    checks.check_residency(shape(grid=(4, 2, 1), cooperative=True), 8)
    checks.check_residency(shape(grid=(64, 1, 1), cluster=(2, 1, 1)), 2)
    with refused("(3, 3, 1) has 9 blocks, and 8 fit"):
        checks.check_residency(shape(grid=(3, 3, 1), cooperative=True), 8)
    with refused("no cluster (2, 1, 1) of blocks (1, 1, 1) with 64 bytes .* can be resident"):
        checks.check_residency(shape(grid=(2, 1, 1), cluster=(2, 1, 1), shared_mem=64), 0)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: LaunchConfig(None), "the grid takes integers; got None"),
        (lambda: LaunchConfig(10 / 4), "the grid takes integers; got 2.5"),
        (lambda: LaunchConfig(1, (1, 1, 1, 1)), "a block has one to three axes; got 4"),
        (lambda: LaunchConfig(1, cluster=-2), "the cluster cannot be negative; got -2"),
        (lambda: LaunchConfig(1, shared_mem=2**64), "shared_mem cannot be as large as"),
        (lambda: LaunchConfig.for_num_elems(-1), "number of elements cannot be negative"),
        (lambda: LaunchConfig.for_num_elems(1, 0), "the block cannot be 0"),
        (lambda: LaunchContract(rank=4), "rank is 1, 2 or 3; got 4"),
        (lambda: LaunchContract(block=(8, 0)), "block cannot hold a zero; got (8, 0)"),
        (lambda: LaunchContract(cluster=0), "cluster cannot hold a zero; got 0"),
        (lambda: LaunchContract(shared_mem=(9, 8)), "range is reversed: (9, 8)"),
        (lambda: LaunchContract(shared_mem=(1, 2, 3)), "a size or (least, most)"),
        (lambda: LaunchContract(min_capability=90), "(major, minor), such as (9, 0); got 90"),
        (lambda: LaunchContract(requires="n > 0"), "a function of the arguments; got 'n > 0'"),
    ],
)
def test_a_config_or_contract_that_makes_no_sense_fails_where_it_is_written(make, message):
    with refused(message):
        make()


def test_configs_and_contracts_are_frozen_values_however_they_are_spelled():
    spellings = 4, [4], np.array(4), np.array([4]), (np.int8(4),)
    assert {LaunchConfig(each, each) for each in spellings} == {LaunchConfig((4,), (4,))}
    assert LaunchContract(block=np.array([4, 2])) == LaunchContract(block=(4, 2))
    with pytest.raises(FrozenInstanceError):
        LaunchConfig(1).grid = 2


def test_for_num_elems_rounds_up():
    grids = [LaunchConfig.for_num_elems(n).grid for n in (0, 1, 256, 257, 2**60 + 1)]
    assert grids == [(0,), (1,), (1,), (2,), (2**52 + 1,)]
    assert LaunchConfig.for_num_elems(1000, np.uint8(100)) == LaunchConfig(10, 100)
