"""Launch modes, shared memory, empty grids, prepared launches and the queries, on a device."""

import numpy as np
import pytest
from kernels import TILE, N, ramp, tile_affine
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py import LaunchConfig, LaunchContract

# A neighbour's number, from across the grid and from across the cluster; -1 if out of reach.
GROUPS = """
#include <cooperative_groups.h>
namespace cg = cooperative_groups;

__device__ void exchange(int* board, int* from_grid, int* from_cluster) {
    __shared__ int mine;
    cg::grid_group grid = cg::this_grid();
    cg::cluster_group cluster = cg::this_cluster();
    int block = blockIdx.x, size = cluster.num_blocks();
    if (threadIdx.x == 0) mine = board[block] = block;
    int far = -1, near = -1;
    if (grid.is_valid()) {
        grid.sync();
        far = board[gridDim.x - 1 - block];
    }
    if (size > 1) {
        cluster.sync();
        near = *cluster.map_shared_rank(&mine, size - 1 - cluster.block_rank());
        cluster.sync();
    }
    if (threadIdx.x == 0) from_grid[block] = far, from_cluster[block] = near;
}
extern "C" __global__ void any_mode(int* a, int* b, int* c) { exchange(a, b, c); }
extern "C" __global__ void __cluster_dims__(4, 1, 1) in_fours(int* a, int* b, int* c) {
    exchange(a, b, c);
}
extern "C" __global__ void cluster_shape(int* out) {
    dim3 shape = cg::this_cluster().dim_blocks();
    if (blockIdx.x + blockIdx.y + blockIdx.z == 0) {
        out[0] = shape.x, out[1] = shape.y, out[2] = shape.z;
    }
}
"""
WHOLE_GRID = """
#include <cooperative_groups.h>
extern "C" __global__ void whole_grid(int* out) {
    out[blockIdx.x] = cooperative_groups::this_grid().is_valid();
}
"""
PLAIN = """
extern "C" __global__ void count(int* out) { atomicAdd(out, 1); }
extern "C" __global__ void __launch_bounds__(64) narrow(int* out) { atomicAdd(out, 1); }
extern "C" __global__ void number(int* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = i;
}
extern "C" __global__ void staged(int* out, int words) {
    __shared__ int fixed[32];
    extern __shared__ int dynamic[];
    int t = threadIdx.x;
    fixed[t] = t, dynamic[words - 1 - t] = 100 * t;
    __syncthreads();
    out[t] = fixed[31 - t] + dynamic[words - 32 + t];
}
"""
plain = ox.RawModule(PLAIN)


@pytest.fixture
def device():
    return ox.current_context().device.properties


@pytest.fixture
def groups(device):
    if not device.cluster_launch:
        pytest.skip("needs clusters")
    return ox.RawModule(GROUPS)


def exchanged(launch, blocks=8):
    arrays = [ox.zeros(blocks, "i4") for _ in range(3)]
    launch(arrays)
    return arrays[1].to_host().tolist(), arrays[2].to_host().tolist()


@pytest.mark.parametrize("cooperative", [False, True])
@pytest.mark.parametrize(
    ("cluster", "near"),
    [(None, [-1] * 8), (2, [1, 0, 3, 2, 5, 4, 7, 6]), (4, [3, 2, 1, 0, 7, 6, 5, 4])],
)
def test_each_mode_gives_an_answer_that_no_other_gives(groups, cooperative, cluster, near):
    config = LaunchConfig(8, 32, cluster=cluster, cooperative=cooperative)
    from_grid, from_cluster = exchanged(groups.get_function("any_mode").prepare(config))
    assert from_cluster == near
    # A GPU calls any grid of clusters valid, and every grid once it has had a cooperative launch.
    if cooperative or (not cluster and ox.backend() != "cuda"):
        assert from_grid == ([7, 6, 5, 4, 3, 2, 1, 0] if cooperative else [-1] * 8)


def test_hopper_has_clusters_of_16_by_config_or_compiled_in(groups, device):
    if device.compute_capability != (9, 0):
        pytest.skip("needs Hopper")
    asked = groups.get_function("any_mode").prepare(LaunchConfig(16, 32, cluster=16))
    compiled = ox.RawKernel(
        GROUPS.replace("__cluster_dims__(4,", "__cluster_dims__(16,"), "in_fours"
    )
    for launch in asked, lambda args: compiled(16, 32, args):
        assert exchanged(launch, 16)[1] == list(range(16))[::-1]


def test_a_cluster_keeps_its_three_axes(groups):
    out = ox.zeros(3, "i4")
    groups.get_function("cluster_shape").prepare(LaunchConfig((2, 4, 2), 1, cluster=(1, 4, 2)))(
        (out,)
    )
    assert_array_equal(out.to_host(), [1, 4, 2])


def test_a_compiled_cluster_shape_applies_unasked_and_binds_every_launch(groups):
    kernel, expected = groups.get_function("in_fours"), [3, 2, 1, 0, 7, 6, 5, 4]
    assert exchanged(lambda args: kernel((8,), (32,), args))[1] == expected
    assert exchanged(kernel.prepare(LaunchConfig(8, 32), LaunchContract(cluster=4)))[1] == expected
    with pytest.raises(ox.LaunchError, match=r"in_fours: the cluster \(4, 1, 1\) does not divide"):
        exchanged(lambda args: kernel((6,), (32,), args))
    with pytest.raises(ox.LaunchError, match=r"compiled for the cluster \(4, 1, 1\); got \(2,"):
        kernel.prepare(LaunchConfig(8, 32, cluster=2))


def test_cupys_flag_makes_every_launch_cooperative_and_never_shrinks_the_grid():
    kernel = ox.RawKernel(WHOLE_GRID, "whole_grid", enable_cooperative_groups=True)
    too_many = kernel.active_blocks(1024) * ox.current_context().sms + 1
    out = ox.zeros(too_many, "i4")
    kernel((2,), (1,), (out,))
    with pytest.raises(ox.LaunchError, match=f"has {too_many} blocks, and {too_many - 1} fit"):
        kernel((too_many,), (1024,), (out,))
    assert_array_equal(out.to_host(), [1, 1] + [0] * (too_many - 2))


def test_the_largest_cooperative_grid_runs_and_one_more_block_is_refused(groups):
    kernel = groups.get_function("any_mode")
    most = kernel.active_blocks(1024) * ox.current_context().sms
    launch = kernel.prepare(LaunchConfig(most, 1024, cooperative=True))
    assert exchanged(launch, most)[0] == list(range(most))[::-1]
    with pytest.raises(ox.LaunchError, match=f"any_mode: .* {most + 1} blocks, and {most} fit"):
        kernel.prepare(LaunchConfig(most + 1, 1024, cooperative=True))


def test_a_clustered_cooperative_grid_is_limited_to_whole_resident_clusters(groups):
    kernel = groups.get_function("any_mode")
    most = 8 * kernel.active_clusters(LaunchConfig(8, 1024, cluster=8))
    kernel.prepare(LaunchConfig(most, 1024, cluster=8, cooperative=True))
    with pytest.raises(ox.LaunchError, match=f"{most + 8} blocks, and {most} fit"):
        kernel.prepare(LaunchConfig(most + 8, 1024, cluster=8, cooperative=True))


def test_the_cluster_queries_agree_with_what_prepare_allows(groups):
    kernel = groups.get_function("any_mode")
    largest = kernel.largest_cluster(LaunchConfig(1, 32))
    assert largest >= 8  # That many are portable.
    assert kernel.active_clusters(LaunchConfig(1, 32, cluster=largest)) > 0
    assert kernel.active_clusters(LaunchConfig(1, 32, cluster=2 * largest)) == 0
    with pytest.raises(ox.LaunchError, match=f"has 32 blocks, and at most {largest} fit"):
        kernel.prepare(LaunchConfig(32, 32, cluster=32))
    with pytest.raises(ox.LaunchError, match="needs a config with a cluster"):
        kernel.active_clusters(LaunchConfig(1, 32))


def run_staged(nbytes):
    out = ox.zeros(32, "i4")
    plain.get_function("staged")((1,), (32,), (out, nbytes // 4), shared_mem=nbytes)
    assert_array_equal(out.to_host(), 101 * np.arange(32)[::-1])


def test_shared_memory_opts_in_by_static_plus_dynamic_size(device):
    """Case 12."""
    kernel = plain.get_function("staged")
    static = kernel.shared_size_bytes
    assert static >= 128
    kernel.max_dynamic_shared_size_bytes = 48 * 1024 - static
    most = device.max_shared_mem - static
    for nbytes in 48 * 1024, min(96 * 1024, most), most:
        run_staged(nbytes)
        assert kernel.max_dynamic_shared_size_bytes == nbytes
    run_staged(128)
    assert kernel.max_dynamic_shared_size_bytes == most
    numbers = f"staged: {most + 4} bytes of dynamic and {static} of static .* {most + static} per"
    with pytest.raises(ox.LaunchError, match=numbers):
        run_staged(most + 4)


def test_a_prepared_launch_opts_in_to_its_contracts_most_and_survives_a_lower_setting():
    kernel, out = plain.get_function("staged"), ox.zeros(32, "i4")
    kernel.max_dynamic_shared_size_bytes = 1024
    launch = kernel.prepare(LaunchConfig(1, 32, 50_000), LaunchContract(shared_mem=(128, 60_000)))
    assert kernel.max_dynamic_shared_size_bytes == 60_000
    launch((out, 32))
    ox.synchronize()
    kernel.max_dynamic_shared_size_bytes = 1024
    launch((out, 12_500))
    assert_array_equal(out.to_host(), 101 * np.arange(32)[::-1])
    with pytest.raises(ox.LaunchError, match="1000000 bytes of dynamic"):
        kernel.prepare(LaunchConfig(1, 32, 128), LaunchContract(shared_mem=(128, 1_000_000)))


@pytest.mark.parametrize("grid", [(0,), (3, 0), (1, 1, 0), 0])
def test_an_empty_grid_does_nothing_and_is_still_checked(grid):
    kernel, out, x = plain.get_function("count"), ox.zeros(1, "i4"), ox.asarray(ramp())
    with ox.trace() as trace:
        launch = kernel.prepare(LaunchConfig(grid, 32, cooperative=True))
        launch((out,))
        tile_affine(grid, (x, 2.0, 1.0))
        with pytest.raises(ox.ArgumentError):
            launch((x,))
    assert not trace.submissions
    assert out.to_host() == 0
    assert_array_equal(x.to_host(), ramp())


@pytest.mark.parametrize(
    ("grid", "block", "shared_mem", "cause"),
    [
        ((1,), (0,), 0, r"every axis of the block must be at least 1; got \(0, 1, 1\)"),
        ((-1,), (1,), 0, "the grid cannot be negative"),
        ((1, 1, 1, 1), (1,), 0, "one to three axes; got 4"),
        ((), (1,), 0, "one to three axes; got 0"),
        ((2.5,), (1,), 0, "the grid takes integers; got 2.5"),
        ((2**32 + 1,), (1,), 0, "axis x of the grid is 4294967297"),
        ((2**70,), (1,), 0, r"as large as 2\*\*62"),
        ((1, 65536), (1,), 0, "axis y of the grid is 65536, .* allows 65535"),
        ((1,), (1, 1, 65), 0, "axis z of the block is 65, .* allows 64"),
        ((1,), (64, 32), 0, "has 2048 threads, .* allows 1024"),
        ((1,), (65,), 0, "has 65 threads, .*__launch_bounds__, allows 64"),
        ((1,), (1,), -1, "shared_mem cannot be negative; got -1"),
    ],
)
def test_a_shape_that_does_not_fit_is_refused_with_its_numbers(grid, block, shared_mem, cause):
    kernel, out = plain.get_function("narrow"), ox.zeros(1, "i4")
    with ox.trace() as trace, pytest.raises(ox.LaunchError, match=f"^narrow: .*{cause}"):
        kernel(grid, block, (out,), shared_mem=shared_mem)
    assert not trace.submissions


def test_a_shape_is_an_integer_a_list_or_numpys():
    out = ox.zeros(1, "i4")
    for shape in 3, [3], (np.int32(3),), np.array([1, 3]), np.int64(3):
        plain.get_function("count")(shape, shape, (out,))
    assert out.to_host() == 45


def test_a_prepared_launch_runs_eagerly_on_any_stream_and_lazily_as_an_op(kind, streams):
    kernel, x = kind.kernels["affine"], ox.asarray(ramp())
    simt = isinstance(kernel, ox.RawKernel)
    config = LaunchConfig(N // TILE, TILE if simt else None)
    launch, args = kernel.prepare(config, LaunchContract(rank=1)), (x, 2.0, 0.0, N)[: 3 + simt]
    assert (launch.kernel, launch.config) == (kernel, config)
    launch(args)
    launch(args, streams[0])
    launch(args, stream=streams[1])
    op = launch.op(args)
    assert_array_equal(x.to_host(), 8 * ramp())
    assert op.sync()[0] is x
    assert_array_equal(x.to_host(), 16 * ramp())


@pytest.mark.parametrize("n", [0, 1, 256, 257])
def test_for_num_elems_covers_every_element(n):
    out = ox.full(n, -1, "i4")
    plain.get_function("number").prepare(LaunchConfig.for_num_elems(n))((out, n))
    assert_array_equal(out.to_host(), np.arange(n))


def test_requires_is_checked_on_every_launch_against_the_views_own_length():
    contract = LaunchContract(requires=lambda out, n: n <= out.size)
    launch = plain.get_function("number").prepare(LaunchConfig(1, 32), contract)
    out = ox.zeros(32, "i4")
    launch((ox.arg(out[:8], "write"), 8))
    given = r"number: .*`requires` is false: out is a Tensor of int32 with shape \(8,\); n is .* 9"
    with ox.trace() as trace:
        with pytest.raises(ox.LaunchError, match=given):
            launch((out[:8], 9))
        with pytest.raises(ox.LaunchError, match=given):
            launch.op((out[:8], 9)).sync()
    assert not trace.submissions
    assert_array_equal(out.to_host(), [*range(8), *[0] * 24])


def test_prepare_refuses_what_could_never_be_launched(kind):
    kernel = kind.kernels["copy"]
    block = TILE if isinstance(kernel, ox.RawKernel) else None
    for contract, cause in [
        (LaunchContract(rank=1), r"rank 1, but the grid is \(2, 2, 1\)"),
        (LaunchContract(min_capability=(99, 0)), r"needs compute capability 99\.0"),
        (LaunchContract(requires=lambda x: True), r"`requires` takes \(x\), but .* all \d"),
    ]:
        with pytest.raises(ox.LaunchError, match=f"copy: .*{cause}"):
            kernel.prepare(LaunchConfig((2, 2), block), contract)
    with pytest.raises(ox.ArgumentError, match=r"got a tuple, but an ox\.LaunchConfig is needed"):
        kernel.prepare((2, 2))
    with pytest.raises(ox.ArgumentError, match=r"got a dict, but an ox\.LaunchContract is needed"):
        kernel.prepare(LaunchConfig(1, block), {"rank": 1})
    with pytest.raises(ox.LaunchError, match=r"needs a block|has only a grid"):
        kernel.prepare(LaunchConfig(1, None if block else TILE))


def test_occupancy_falls_with_threads_and_shared_memory(device):
    kernel = plain.get_function("staged")
    assert kernel.active_blocks(512) == device.max_threads_per_multiprocessor // 512
    assert kernel.active_blocks((16, 32)) == kernel.active_blocks(512)
    assert kernel.active_blocks(32, shared_mem=device.max_shared_mem * 3 // 4) == 1
    suggested = kernel.suggested_block_size()
    assert suggested * kernel.active_blocks(suggested) == device.max_threads_per_multiprocessor
    assert plain.get_function("narrow").suggested_block_size() == 64
    with pytest.raises(ox.LaunchError, match="narrow: the block"):
        plain.get_function("narrow").active_blocks(128)


def test_only_the_two_settable_attributes_can_be_set_and_only_in_range():
    kernel = plain.get_function("narrow")
    assert kernel.max_threads_per_block == kernel.attributes["max_threads_per_block"] == 64
    kernel.preferred_shared_memory_carveout = np.int32(50)
    assert plain.get_function("narrow").preferred_shared_memory_carveout == 50
    with pytest.raises(AttributeError, match="num_regs is fixed"):
        kernel.num_regs = 1
    for name, value in [
        ("preferred_shared_memory_carveout", 101),
        ("preferred_shared_memory_carveout", 0.5),
        ("max_dynamic_shared_size_bytes", -1),
        ("max_dynamic_shared_size_bytes", 1 << 30),
    ]:
        with pytest.raises(ox.LaunchError, match=f"narrow: .*{value}"):
            setattr(kernel, name, value)


def test_in_a_direct_call_a_zero_in_the_grid_means_one():
    code = """extern "C" __global__ void k(int* n) {
        *n = gridDim.x * 100 + gridDim.y * 10 + gridDim.z;
    }"""
    kernel, out = ox.RawKernel(code, "k"), ox.zeros(1, "i4")
    for grid, expected in (0, 111), ((0,), 111), ((2, 0, 3), 213), ([0, 2], 121):
        kernel(grid, 1, (out,))
        assert out.item() == expected
