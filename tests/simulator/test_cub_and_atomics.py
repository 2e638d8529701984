"""CUB's collectives and libcu++'s atomics. A GPU compiles the real ones."""

import numpy as np
import pytest
from library_kernels import run

import cuda_oxide_py as ox

BLOCKS = {"20, 1": (20, 1), "128, 1": (128, 1), "35, 3": (35, 3)}
WARPS = [32, 8, 7]
SOURCE = """
#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#include <cuda/atomic>
#include <cuda/functional>
#include <cuda/std/functional>

// The map x -> a x + b, with a count. Composing two does not commute, so it shows any wrong order.
struct Map { unsigned a, b, count; };
struct Then {
    __device__ Map operator()(Map f, Map g) const {
        return {f.a * g.a, f.b * g.a + g.b, f.count + g.count};
    }
};
__device__ Map map_of(int x) { return {3, unsigned(x), 1}; }

template <int X, int Y> __global__ void block_reduce(const int* x, int* out) {
    using Ints = cub::BlockReduce<int, X, cub::BLOCK_REDUCE_WARP_REDUCTIONS, Y>;
    using Maps = cub::BlockReduce<Map, X, cub::BLOCK_REDUCE_RAKING, Y>;
    using Pair = cub::KeyValuePair<int, int>;
    __shared__ union { typename Ints::TempStorage ints; typename Maps::TempStorage maps; } shared;
    int t = threadIdx.x + X * threadIdx.y, two[] = {x[2 * t], x[2 * t + 1]}, found[5];
    found[0] = Ints(shared.ints).Sum(x[t]);
    __syncthreads();
    found[1] = Ints(shared.ints).Sum(x[t], X * Y / 2);
    __syncthreads();
    found[2] = Ints(shared.ints).Reduce(two, cuda::minimum<>());
    __syncthreads();
    found[3] = Maps(shared.maps).Reduce(map_of(x[t]), Then()).b;
    found[4] = cub::BlockReduce<Pair, X, cub::BLOCK_REDUCE_RAKING, Y>()
        .Reduce(Pair(t, x[t] / 20), cub::ArgMax()).key;
    if (t == 0) for (int i = 0; i < 5; i++) out[i] = found[i];
}

template <int X, int Y> __global__ void block_scan(const int* x, int* out) {
    using Ints = cub::BlockScan<int, X, cub::BLOCK_SCAN_RAKING, Y>;
    using Maps = cub::BlockScan<Map, X, cub::BLOCK_SCAN_WARP_SCANS, Y>;
    __shared__ union { typename Ints::TempStorage ints; typename Maps::TempStorage maps; } shared;
    int t = threadIdx.x + X * threadIdx.y, n = X * Y;
    Ints(shared.ints).InclusiveSum(x[t], out[t]);
    __syncthreads();
    Ints(shared.ints).ExclusiveSum(x[t], out[n + t], out[2 * n + t]);
    __syncthreads();
    Ints(shared.ints).InclusiveScan(x[t], out[3 * n + t], cuda::maximum<>());
    __syncthreads();
    Map two[] = {map_of(x[2 * t]), map_of(x[2 * t + 1])}, total;
    Maps(shared.maps).ExclusiveScan(two, two, map_of(7), Then(), total);
    out[4 * n + 2 * t] = two[0].b, out[4 * n + 2 * t + 1] = two[1].b, out[6 * n + t] = total.count;
}

struct RunningTotal {
    int total;
    __device__ int operator()(int more) { return (total += more) - more; }
};
extern "C" __global__ void scan_in_tiles(const int* x, int* out, int* striped, int n) {
    using Load = cub::BlockLoad<int, 64, 3, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using Store = cub::BlockStore<int, 64, 3, cub::BLOCK_STORE_TRANSPOSE>;
    using Scan = cub::BlockScan<int, 64>;
    __shared__ union {
        Load::TempStorage load; Scan::TempStorage scan; Store::TempStorage store;
    } s;
    RunningTotal running{0};
    int items[3];
    for (int start = 0; start < n; start += 192) {
        Load(s.load).Load(x + start, items, n - start, 0);
        __syncthreads();
        Scan(s.scan).ExclusiveSum(items, items, running);
        __syncthreads();
        Store(s.store).Store(out + start, items, n - start);
        __syncthreads();
    }
    cub::BlockLoad<int, 64, 3, cub::BLOCK_LOAD_STRIPED>().Load(x, items);
    cub::BlockStore<int, 64, 3>().Store(striped, items);
}

template <int N> __global__ void warps(const int* x, int* out) {
    __shared__ typename cub::WarpReduce<int, N>::TempStorage reducing[64 / N];
    __shared__ typename cub::WarpScan<Map, N>::TempStorage mapping[64 / N];
    __shared__ typename cub::WarpScan<int, N>::TempStorage scanning[64 / N];
    int t = threadIdx.x, n = blockDim.x;
    cub::WarpReduce<int, N> reduce(reducing[t / N]);
    cub::WarpScan<int, N> scan(scanning[t / N]);
    Map inclusive, exclusive;
    out[t] = reduce.Sum(x[t]);
    __syncwarp();
    out[n + t] = reduce.Reduce(x[t], cuda::maximum<>(), 5);
    __syncwarp();
    out[2 * n + t] = reduce.HeadSegmentedSum(x[t], t % N % 3 == 0);
    __syncwarp();
    out[3 * n + t] = reduce.TailSegmentedSum(x[t], t % N % 3 == 2);
    scan.ExclusiveSum(x[t], out[4 * n + t], out[5 * n + t]);
    __syncwarp();
    out[6 * n + t] = scan.Broadcast(x[t], 2);
    cub::WarpScan<Map, N> compose(mapping[t / N]);
    compose.Scan(map_of(x[t]), inclusive, exclusive, map_of(7), Then());
    out[7 * n + t] = inclusive.b, out[8 * n + t] = exclusive.b;
}

extern "C" __global__ void one_storage_twice(int* out) {
    __shared__ cub::BlockReduce<int, 64>::TempStorage shared;
    int first = cub::BlockReduce<int, 64>(shared).Sum(1);
    int second = cub::BlockReduce<int, 64>(shared).Sum(2);
    if (threadIdx.x == 0) *out = first + second;
}

using cuda::std::memory_order_acquire;
using cuda::std::memory_order_relaxed;
using cuda::std::memory_order_release;
template <class T> using device_ref = cuda::atomic_ref<T, cuda::thread_scope_device>;

extern "C" __global__ void update(int* ints, double* total, unsigned char* bytes) {
    __shared__ cuda::atomic<int, cuda::thread_scope_block> in_block;
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    if (threadIdx.x == 0) in_block = 0;
    __syncthreads();
    in_block++;
    device_ref<int>{ints[0]}.fetch_sub(2, memory_order_relaxed);
    device_ref<int>{ints[1]}.fetch_max(t);
    device_ref<int>{ints[2]} |= 1 << t % 5;
    device_ref<int> counted(ints[3]);
    for (int seen = counted.load(); !counted.compare_exchange_weak(seen, seen + 3);) {}
    cuda::std::atomic_ref<double>{*total} += 0.5;
    device_ref<unsigned char>{bytes[t % 4]}.fetch_add(1);
    __syncthreads();
    if (t == 0) ints[4] = in_block;
}

// Blocks add to a plain total under a lock, and the first publishes a message to the second.
extern "C" __global__ void hand_over(int* flags, int* data, bool ordered) {
    device_ref<int> lock(flags[0]), ready(flags[1]);
    while (lock.exchange(1, memory_order_acquire)) lock.wait(1, memory_order_relaxed);
    data[0] += 1;
    lock.store(0, memory_order_release);
    lock.notify_all();
    if (blockIdx.x == 0) {
        data[1] = 42;
        ready.store(1, ordered ? memory_order_release : memory_order_relaxed);
    } else if (blockIdx.x == 1) {
        while (!ready.load(memory_order_acquire)) {}
        data[2] = data[1];
    }
}
"""
NAMES = [f"block_{what}<{shape}>" for what in ("reduce", "scan") for shape in BLOCKS]
module = ox.RawModule(code=SOURCE, name_expressions=[*NAMES, *(f"warps<{n}>" for n in WARPS)])
X = np.random.default_rng(0).integers(-99, 99, 512, np.int32)


def composed(values):
    """The `b` of each running composition of maps."""
    found = [0]
    for value in values:
        found.append((3 * found[-1] + int(value)) % 2**32)
    return np.array(found[1:], np.uint32).view(np.int32)


@pytest.mark.parametrize("shape", BLOCKS)
def test_a_block_reduces_in_order_to_its_first_thread(shape):
    n = np.prod(BLOCKS[shape])
    x = X[:n]
    _, found = run(module, f"block_reduce<{shape}>", BLOCKS[shape], X, np.zeros(5, np.int32))
    expected = [x.sum(), x[: n // 2].sum(), X[: 2 * n].min(), composed(x)[-1]]
    assert found.tolist() == [*expected, np.trunc(x / 20).argmax()]


@pytest.mark.parametrize("shape", BLOCKS)
def test_a_block_scans_in_order_and_gives_every_thread_the_total(shape):
    n = np.prod(BLOCKS[shape])
    x = X[:n]
    _, found = run(module, f"block_scan<{shape}>", BLOCKS[shape], X, np.zeros(7 * n, np.int32))
    sums = [x.cumsum(), x.cumsum() - x, [x.sum()] * n]
    others = [np.maximum.accumulate(x), composed([7, *X[: 2 * n - 1]]), [2 * n] * n]
    np.testing.assert_array_equal(found, np.concatenate(sums + others))


def test_a_callback_carries_a_scan_from_tile_to_tile():
    x = X[:500]
    _, found, striped = run(module, "scan_in_tiles", 64, x, 0 * x, np.zeros(192, np.int32), len(x))
    np.testing.assert_array_equal(found, x.cumsum() - x)
    np.testing.assert_array_equal(striped, x[:192].reshape(3, 64).T.ravel())


@pytest.mark.parametrize("n", WARPS)
def test_logical_warps_reduce_and_scan_side_by_side(n):
    threads = n if 32 % n else 64
    _, found = run(module, f"warps<{n}>", threads, X, np.zeros((9, threads // n, n), np.int32))
    for warp, x in zip(found.swapaxes(0, 1), X[:threads].reshape(-1, n), strict=True):
        assert warp[:2, 0].tolist() == [x.sum(), x[:5].max()]
        np.testing.assert_array_equal(warp[2:4, ::3], [np.add.reduceat(x, range(0, n, 3))] * 2)
        maps = composed([7, *x])
        scans = [x.cumsum() - x, [x.sum()] * n, [x[2]] * n, maps[1:], maps[:-1]]
        np.testing.assert_array_equal(warp[4:], scans)


def test_atomic_references_lose_no_update():
    arrays = np.zeros(5, np.int32), np.zeros(1), np.zeros(4, np.uint8)
    found = [each.tolist() for each in run(module, "update", 64, *arrays, blocks=3)]
    assert found == [[-384, 191, 31, 576, 64], [96], [48] * 4]


def test_release_and_acquire_hand_plain_data_from_block_to_block():
    arrays = np.zeros(2, np.int32), np.zeros(3, np.int32)
    assert run(module, "hand_over", 1, *arrays, True, blocks=8)[1].tolist() == [8, 42, 42]
