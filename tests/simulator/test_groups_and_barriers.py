"""Cooperative groups, `cuda::barrier` and asynchronous copies. A GPU compiles the real ones."""

import contextlib

import numpy as np
import pytest
from library_kernels import KERNEL, evaluate, run, table

import cuda_oxide_py as ox
from cuda_oxide_py.testing.checks import checking

pytestmark = pytest.mark.filterwarnings("ignore:the device is lost")

HEAD = """
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda_pipeline.h>
namespace cg = cooperative_groups;
#define BLOCK cg::this_thread_block()
#define TILE(n) cg::tiled_partition<n>(BLOCK)
#define THIRDS cg::labeled_partition(TILE(32), t % 32 % 3)
__device__ int size_and_rank(cg::thread_group g) {
    g.sync();
    return 1000 * g.size() + g.thread_rank();
}
"""


@pytest.fixture(autouse=True)
def no_false_findings():
    with checking("all") if ox.backend() == "sim" else contextlib.nullcontext():
        yield


def test_groups_follow_their_definitions():
    t = np.arange(256)
    x, lane = np.random.default_rng(1).integers(0, 100, 256, np.int32), t % 32
    thirds = t // 32 * 3 + lane % 3

    def among(labels, function):
        return [function(x[labels == labels[i]], x[:i][labels[:i] == labels[i]]) for i in t]

    def total(labels):
        return among(labels, lambda whole, _: whole.sum())

    def before(labels):
        return among(labels, lambda _, earlier: earlier.sum())

    expected = {
        "cg::reduce(TILE(16), x, cg::plus<int>())": total(t // 16),
        "cg::reduce(TILE(128), x, cg::plus<int>())": total(t // 128),
        "cg::reduce(THIRDS, x, cg::plus<int>())": total(thirds),
        "cg::reduce(TILE(4), make_int3(0, 0, x), [](int3 a, int3 b) { return "
        "make_int3(0, 0, a.z + b.z); }).z": total(t // 4),
        "cg::inclusive_scan(TILE(8), x)": before(t // 8) + x,
        "cg::exclusive_scan(TILE(64), x)": before(t // 64),
        "cg::exclusive_scan(THIRDS, x, cg::plus<int>())": before(thirds),
        "TILE(64).shfl(x, 40)": x[t // 64 * 64 + 40],
        "TILE(64).any(t == 70) + 2 * TILE(128).all(t < 200)": (t // 64 == 1) + 2 * (t < 128),
        "TILE(128).meta_group_rank() + 10 * TILE(64).meta_group_size()": t // 128 + 40,
        "cg::tiled_partition<8>(TILE(64)).meta_group_rank()": t % 64 // 8,
        "TILE(8).shfl_down(x, 3)": x[np.where(t % 8 < 5, t + 3, t)],
        "TILE(8).shfl_xor(x, 5)": x[t ^ 5],
        "TILE(8).match_any(t / 2)": 3 << t % 8 // 2 * 2,
        "THIRDS.size() * 100 + THIRDS.thread_rank()": np.where(lane % 3 < 2, 1100, 1000)
        + lane // 3,
        "THIRDS.meta_group_size() * 10 + THIRDS.meta_group_rank()": 30 + lane % 3,
        "THIRDS.shfl_up(x, 1)": x[np.where(lane >= 3, t - 3, t)],
        "THIRDS.ballot(t % 32 / 3 == 2)": 4,
        "cg::binary_partition(TILE(32), t % 32 < 5).size()": np.where(lane < 5, 5, 27),
        "cg::binary_partition(TILE(32), t % 32 < 5).meta_group_rank()": lane < 5,
        "cg::tiled_partition(THIRDS, 4).thread_rank()": lane // 3 % 4,
        "t % 4 ? -1 : cg::coalesced_threads().thread_rank()": np.where(t % 4, -1, lane // 4),
        "size_and_rank(BLOCK)": 256000 + t,
        "size_and_rank(TILE(16))": 16000 + t % 16,
        "size_and_rank(cg::tiled_partition(BLOCK, 8))": 8000 + t % 8,
        "cg::invoke_one_broadcast(TILE(32), [&] { return t / 32; })": t // 32,
    }
    module = ox.RawModule(code=f"{HEAD}{KERNEL}k{table('int', 'x', expected)}")
    for text, found in evaluate(module, "k", expected, x).items():
        np.testing.assert_array_equal(found, expected[text], text)


def test_groups_combine_their_totals_into_atomics():
    code = """k(int* totals, int* places) {
        using Total = cuda::atomic_ref<int, cuda::thread_scope_device>;
        int t = threadIdx.x;
        auto tile = TILE(32);
        cg::reduce_update_async(tile, Total(totals[0]), t, cg::plus<int>());
        cg::reduce_store_async(tile, totals + 2 + t / 32, t, cg::greater<int>());
        places[t] = cg::exclusive_scan_update(tile, Total(totals[1]), 2);
    }"""
    module = ox.RawModule(code=f"#include <cuda/atomic>\n{HEAD}{KERNEL}{code}")
    totals, places = run(module, "k", 64, np.full(4, 10, np.int32), np.zeros(64, np.int32))
    assert totals.tolist() == [10 + 2016, 10 + 128, 31, 63]
    assert sorted(places) == list(range(10, 138, 2))


# Each sums, over four rows of `x`, the element that the thread opposite has put in shared memory.
BARRIER = """__shared__ cuda::barrier<cuda::thread_scope_block> bar;
    if (t == 0) init(&bar, 128);
    __syncthreads();"""
STATE = "__shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;"
EXCHANGES = {
    "barrier": BARRIER
    + """ROWS { s[0][t] = ROW[t]; bar.arrive_and_wait(); sum += s[0][127 - t];
        auto token = bar.arrive(); bar.wait(std::move(token)); }""",
    "barrier_copy": BARRIER
    + """ROWS { cuda::memcpy_async(BLOCK, s[0], ROW, cuda::aligned_size_t<4>(512), bar);
        bar.arrive_and_wait(); sum += s[0][127 - t]; bar.arrive_and_wait(); }""",
    "barrier_drop": BARRIER
    + """ROWS s[r][t] = ROW[t];
        bar.arrive_and_wait();
        ROWS sum += s[r][127 - t];
        if (t % 2) bar.arrive_and_drop(); else ROWS bar.arrive_and_wait();""",
    "large_tile": """ROWS { s[0][t] = ROW[t]; TILE(128).sync();
        sum += s[0][127 - t]; TILE(128).sync(); }""",
    "group_copy": """ROWS cg::memcpy_async(BLOCK, s[r], ROW, 512);
        cg::wait_prior<3>(BLOCK); sum = s[0][127 - t];
        cg::wait(BLOCK); ROWS if (r) sum += s[r][127 - t];""",
    "primitives": """ROWS { __pipeline_memcpy_async(&s[r][t], ROW + 127 - t, 4);
            __pipeline_commit(); }
        __pipeline_wait_prior(2); sum = s[0][t] + s[1][t];
        __pipeline_wait_prior(0); sum += s[2][t] + s[3][t];""",
    "thread_pipeline": """auto pipe = cuda::make_pipeline();
        ROWS { pipe.producer_acquire(); cuda::memcpy_async(&s[r][t], ROW + 127 - t, 4, pipe);
            pipe.producer_commit(); }
        ROWS { pipe.consumer_wait(); sum += s[r][t]; pipe.consumer_release(); }""",
    "block_pipeline": STATE
    + """auto block = BLOCK; auto pipe = cuda::make_pipeline(block, &state);
        for (int r = 0; r < 5; r++) {
            if (r < 4) { pipe.producer_acquire();
                cuda::memcpy_async(block, s[r % 2], ROW, 512, pipe); pipe.producer_commit(); }
            if (r) { pipe.consumer_wait(); sum += s[(r - 1) % 2][127 - t];
                pipe.consumer_release(); }
        }""",
    "roles": STATE
    + """auto role = t < 64 ? cuda::pipeline_role::producer : cuda::pipeline_role::consumer;
        auto block = BLOCK; auto pipe = cuda::make_pipeline(block, &state, role);
        s[2][t] = 0; __syncthreads();
        ROWS if (t < 64) {
            pipe.producer_acquire(); cuda::memcpy_async(&s[r % 2][2 * t], ROW + 2 * t, 8, pipe);
            pipe.producer_commit();
        } else {
            pipe.consumer_wait(); s[2][t] += s[r % 2][t]; s[2][t - 64] += s[r % 2][t - 64];
            pipe.consumer_release();
        }
        __syncthreads(); sum = s[2][127 - t];""",
}
MISTAKES = {
    "no_wait": (BARRIER + "s[0][t] = t; (void)bar.arrive(); sum = s[0][127 - t];", "races"),
    "small_tile": ("s[0][t] = t; TILE(64).sync(); sum = s[0][127 - t];", "races"),
    "early_read": (
        """ROWS { __pipeline_memcpy_async(&s[r][t], ROW, 4); __pipeline_commit(); }
        __pipeline_wait_prior(1); sum = s[3][t];""",
        "uninit",
    ),
}


@pytest.fixture(scope="module")
def exchanges():
    bodies = EXCHANGES | {name: body for name, (body, _) in MISTAKES.items()}
    macros = "#define ROWS for (int r = 0; r < 4; r++)\n#define ROW (x + 128 * r)\n"
    kernels = (
        f"""{KERNEL}{name}(const int* x, int* y) {{
            __shared__ __align__(16) int s[4][128]; int t = threadIdx.x, sum = 0;
            {body}
            y[128 * blockIdx.x + t] = sum;
        }}\n"""
        for name, body in bodies.items()
    )
    return ox.RawModule(code=HEAD + macros + "".join(kernels))


@pytest.mark.parametrize("name", EXCHANGES)
def test_threads_exchange_data(exchanges, name):
    x = np.random.default_rng(2).integers(0, 1000, (4, 128), np.int32)
    _, y = run(exchanges, name, 128, x, np.zeros((3, 128), np.int32), blocks=3)
    assert (y == x.sum(axis=0)[::-1]).all()


@pytest.mark.sim
@pytest.mark.parametrize("name", MISTAKES)
def test_a_missing_wait_is_found(exchanges, name):
    with pytest.raises(ox.DeviceError, match=f"fails the {MISTAKES[name][1]} check"):
        run(exchanges, name, 128, np.zeros(512, np.int32), np.zeros(128, np.int32))
    ox.testing.reset()
