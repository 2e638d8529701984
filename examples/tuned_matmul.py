"""A matrix product, tuned over the tile sizes of a SIMT kernel and of a Tile kernel at once.

Both kernels add to their output, so each timed call changes it. Tuning puts it back without being
told, and the one real call at the end gives `c + a @ b`.
"""

import functools
from typing import NamedTuple

import cuda.tile as ct
import numpy as np

import cuda_oxide_py as ox

SOURCE = """
extern "C" __global__ void add_product(const float* a, const float* b, float* c, int n) {
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        left[y][x] = a[row * n + start + x];
        right[y][x] = b[(start + y) * n + column];
        __syncthreads();
        for (int k = 0; k < TILE; ++k) sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    c[row * n + column] += sum;
}
"""


@functools.cache
def simt_kernel(tile: int) -> ox.RawKernel:
    return ox.RawKernel(SOURCE, "add_product", options=(f"-DTILE={tile}",))


@ox.TileKernel
@ct.kernel
def tile_kernel(a, b, c, TILE: ct.Constant[int]):
    row, column, shape = ct.bid(0), ct.bid(1), (TILE, TILE)
    total = ct.load(c, (row, column), shape)
    for k in range(a.shape[1] // TILE):
        total = ct.mma(ct.load(a, (row, k), shape), ct.load(b, (k, column), shape), total)
    ct.store(c, (row, column), total)


class Config(NamedTuple):
    kind: str
    tile: int


def add_product(a: ox.Tensor, b: ox.Tensor, c: ox.Tensor, config: Config) -> None:
    """`c += a @ b`, for square matrices whose size divides by the tile's."""
    n, tile = len(c), config.tile
    grid = (n // tile, n // tile)
    if config.kind == "simt":
        simt_kernel(tile)(grid, (tile, tile), (a, b, c, n))
    else:
        tile_kernel(grid, (a, b, c, tile))


def main() -> None:
    n = 1024 if ox.backend() == "cuda" else 64
    hosts = np.random.default_rng(0).standard_normal((3, n, n), np.float32)
    a, b, c = map(ox.asarray, hosts)
    # A block of 64 by 64 threads is too large for any device, so that candidate is skipped.
    configs = [Config(kind, tile) for kind in ("simt", "tile") for tile in (16, 32, 64)]
    best = ox.autotune(functools.partial(add_product, a, b, c), configs).best

    add_product(a, b, c, best)
    np.testing.assert_allclose(c.to_host(), hosts[2] + hosts[0] @ hosts[1], atol=1e-3)
    print(f"PASS: {best} matches NumPy, on the {ox.backend()} backend")


if __name__ == "__main__":
    main()
