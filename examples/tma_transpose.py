"""A transpose that loads and stores its tiles with Hopper's tensor memory accelerator.

Each descriptor stands for its array, so the launch is ordered as if the arrays were passed. The
hardware clips the tiles at the edges, so the kernel has no bounds to check.
"""

import numpy as np

import cuda_oxide_py as ox

TILE = 32

SOURCE = r"""
struct alignas(64) CUtensorMap { unsigned long long opaque[16]; };
constexpr int TILE = 32;

__device__ unsigned shared_address(const void* p) { return __cvta_generic_to_shared(p); }

extern "C" __global__ void transpose(
    const __grid_constant__ CUtensorMap source, const __grid_constant__ CUtensorMap target
) {
    __shared__ alignas(128) float loaded[TILE][TILE];
    __shared__ alignas(128) float turned[TILE][TILE];
    __shared__ unsigned long long barrier;
    unsigned arrived = shared_address(&barrier);
    int row = blockIdx.y * TILE, column = blockIdx.x * TILE;
    bool leads = threadIdx.x == 0 && threadIdx.y == 0;

    if (leads) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" :: "r"(arrived) : "memory");
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                     :: "r"(arrived), "r"((unsigned)sizeof(loaded)) : "memory");
        asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                     " [%0], [%1, {%2, %3}], [%4];"
                     :: "r"(shared_address(loaded)), "l"(&source), "r"(column), "r"(row),
                        "r"(arrived) : "memory");
    }
    __syncthreads();
    for (unsigned done = 0; !done;)
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0;"
                     " selp.u32 %0, 1, 0, p; }" : "=r"(done) : "r"(arrived) : "memory");

    turned[threadIdx.x][threadIdx.y] = loaded[threadIdx.y][threadIdx.x];
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();

    if (leads) {
        asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
                     :: "l"(&target), "r"(row), "r"(column), "r"(shared_address(turned))
                     : "memory");
        asm volatile("cp.async.bulk.commit_group;");
        asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
    }
}
"""


def main() -> None:
    if ox.backend() != "cuda" or ox.current_context().device.compute_capability < (9, 0):
        print("SKIP: this example needs a GPU of compute capability 9.0 or later")
        return
    host = np.random.default_rng(0).random((100, 200), np.float32)
    x, y = ox.asarray(host), ox.empty(host.shape[::-1], host.dtype)
    source, target = ox.TensorMap(x, (TILE, TILE)), ox.TensorMap(y, (TILE, TILE))
    grid = [-(-length // TILE) for length in y.shape]
    transpose = ox.RawKernel(SOURCE, "transpose")
    transpose(grid, (TILE, TILE), (source, ox.arg(target, "write")), stream=ox.Stream())
    np.testing.assert_array_equal(y.to_host(), host.T)  # This waits for the launch.
    print("PASS: the transpose matches NumPy")


if __name__ == "__main__":
    main()
