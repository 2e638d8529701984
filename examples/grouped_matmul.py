"""Matrix products of different sizes in one Tile launch, as a mixture of experts needs.

The kernel indexes three lists of arrays. Its IR says that it reads two and writes the third.
"""

import cuda.tile as ct
import numpy as np

import cuda_oxide_py as ox

TILE = 32


@ox.TileKernel
@ct.kernel
def grouped_matmul(lefts, rights, outs):
    group, row, column = ct.bid(0), ct.bid(1), ct.bid(2)
    a, b, out = lefts[group], rights[group], outs[group]
    shape, zero = (TILE, TILE), ct.PaddingMode.ZERO
    if row * TILE < out.shape[0] and column * TILE < out.shape[1]:
        total = ct.zeros(shape, ct.float32)
        for k in range(ct.cdiv(a.shape[1], TILE)):
            left = ct.load(a, (row, k), shape, padding_mode=zero)
            total = ct.mma(left, ct.load(b, (k, column), shape, padding_mode=zero), total)
        ct.store(out, (row, column), total)


def main() -> None:
    random = np.random.default_rng(0)
    sizes = [(64, 32, 96), (5, 70, 33), (100, 16, 1), (32, 32, 32)]
    lefts = [random.standard_normal((m, k), np.float32) for m, k, _ in sizes]
    rights = [random.standard_normal((k, n), np.float32) for _, k, n in sizes]
    outs = [ox.empty((m, n), np.float32) for m, _, n in sizes]

    rows, _, columns = (ct.cdiv(max(axis), TILE) for axis in zip(*sizes, strict=True))
    args = list(map(ox.asarray, lefts)), list(map(ox.asarray, rights)), outs
    grouped_matmul((len(sizes), rows, columns), args)

    for a, b, out in zip(lefts, rights, outs, strict=True):
        np.testing.assert_allclose(out.to_host(), a @ b, atol=1e-4)
    print(f"PASS: {len(sizes)} products match NumPy, on the {ox.backend()} backend")


if __name__ == "__main__":
    main()
