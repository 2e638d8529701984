"""Work that keeps the GPU busy: a matrix product, a pipeline, and memory under a running host."""

import cuda.tile as ct
import cupy
import cupyx
import numpy as np

import cuda_oxide_py as ox
from cuda_oxide_py.tools.bench.timing import microseconds, repeat, settle

SCALE = """extern "C" __global__ void scale(const float* x, float* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = 2 * x[i];
}"""


@ct.kernel
def matmul(a, b, c, M: ct.Constant[int], N: ct.Constant[int], K: ct.Constant[int]):
    total = ct.zeros((M, N), ct.float32)
    for k in range(ct.num_tiles(a, 1, (M, K))):
        left, right = ct.load(a, (ct.bid(0), k), (M, K)), ct.load(b, (k, ct.bid(1)), (K, N))
        total = ct.mma(left, right, total)
    ct.store(c, (ct.bid(0), ct.bid(1)), total.astype(c.dtype))


def matrix_product() -> dict[str, float]:
    """TFLOP/s in fp16, 4096 square, in tiles of 128 x 128 x 64."""
    size, rng = 4096, np.random.default_rng(0)
    a, b = (cupy.asarray(rng.standard_normal((size, size)).astype(np.float16)) for _ in range(2))
    mine, theirs = cupy.empty_like(a), cupy.empty_like(a)
    tiles, grid = (128, 128, 64), (size // 128, size // 128)
    names = {"grid": grid, "ours": ox.TileKernel(matmul), "launch": ct.launch, "matmul": matmul}
    cases = {
        "ox": repeat("ours(grid, args)", args=(a, b, mine, *tiles), **names),
        "ct.launch": repeat("launch(0, grid, matmul, args)", args=(a, b, theirs, *tiles), **names),
    }
    times = microseconds(cases, calls=10, rounds=20, finish=True)
    np.testing.assert_array_equal(mine.get(), theirs.get())
    return {name: 2 * size**3 / time / 1e6 for name, time in times.items()}


def pipeline() -> dict[str, float]:
    """Microseconds per 8 MiB chunk, uploaded, scaled and downloaded through two buffers."""
    chunks, n = 32, 2 << 20
    grid, data = (n // 256,), np.random.default_rng(0).random((chunks, n), np.float32)

    kernel, (up, compute, down) = ox.RawKernel(SCALE, "scale"), (ox.Stream() for _ in range(3))
    source, result = (ox.PinnedHostBuffer(data.shape, np.float32) for _ in range(2))
    source.copy_from(data)
    xs, ys = ([ox.empty(n, np.float32) for _ in range(2)] for _ in range(2))

    def ours(count: int) -> None:
        for i in range(count):
            xs[i % 2].copy_from(source[i], stream=up)
            kernel(grid, (256,), (xs[i % 2], ys[i % 2], n), stream=compute)
            result[i].copy_from(ys[i % 2], stream=down)

    raw, (p, q, r) = (
        cupy.RawKernel(SCALE, "scale"),
        (cupy.cuda.Stream(non_blocking=True) for _ in "pqr"),
    )
    host_in, host_out = (cupyx.empty_pinned(data.shape, np.float32) for _ in range(2))
    host_in[:] = data
    us, vs = ([cupy.empty(n, np.float32) for _ in range(2)] for _ in range(2))
    loaded, computed, stored = (
        [cupy.cuda.Event(disable_timing=True) for _ in range(2)] for _ in range(3)
    )

    def by_hand(count: int) -> None:
        for i in range(count):
            k = i % 2
            p.wait_event(computed[k])
            us[k].set(host_in[i], stream=p)
            loaded[k].record(p)
            q.wait_event(loaded[k])
            q.wait_event(stored[k])
            raw(grid, (256,), (us[k], vs[k], np.int32(n)), stream=q)
            computed[k].record(q)
            r.wait_event(computed[k])
            vs[k].get(stream=r, out=host_out[i], blocking=False)
            stored[k].record(r)

    times = microseconds({"ox": ours, "CuPy": by_hand}, calls=chunks, rounds=20, finish=True)
    np.testing.assert_array_equal(result.to_host(), 2 * data)
    np.testing.assert_array_equal(host_out, 2 * data)
    return times


def peak_memory() -> dict[str, float]:
    """MiB that CuPy's pool grows to over 1,000 rounds of allocate, launch and drop."""
    n = 16 << 20
    source, grid = cupy.zeros(n, np.float32), (n // 256,)
    peaks = {}
    for name, library in ("ox", ox), ("CuPy", cupy):
        kernel, pool = library.RawKernel(SCALE, "scale"), cupy.cuda.MemoryPool()
        with cupy.cuda.using_allocator(pool.malloc), cupy.cuda.Stream(non_blocking=True):
            for _ in range(1000):
                temporary = library.empty(n, np.float32)
                kernel(grid, (256,), (source, temporary, np.int32(n)))
                del temporary
        peaks[name] = pool.total_bytes() / 2**20
        settle()
        ox.reclaim.drain()
    return peaks
