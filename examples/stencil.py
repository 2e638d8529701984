"""Heat flow on a periodic 2-D grid, with each halo filled on its own stream.

A step copies the four edges to the opposite halos, updates the core, which needs no halo, and
updates the rim, which does. All are rectangles of one pitch, so the runtime sees exactly which
of them touch: the core never waits for a halo.
"""

import numpy as np
from numpy import s_

import cuda_oxide_py as ox

ROWS, COLUMNS, STEPS = 30, 46, 10

relax = ox.RawKernel(
    """#include <oxide.cuh>
    // `in` is `out` with one more cell on each side.
    extern "C" __global__ void relax(ox::Rows<const float> in, ox::Rows<float> out) {
        int c = blockIdx.x * blockDim.x + threadIdx.x, r = blockIdx.y * blockDim.y + threadIdx.y;
        if (r < out.rows && c < out.width)
            out[r][c] = (in[r][c + 1] + in[r + 2][c + 1] + in[r + 1][c] + in[r + 1][c + 2]) / 4;
    }""",
    "relax",
)

# Each halo, and the edge that it repeats.
HALOS = [
    (s_[0, 1:-1], s_[-2, 1:-1]),
    (s_[-1, 1:-1], s_[1, 1:-1]),
    (s_[1:-1, 0], s_[1:-1, -2]),
    (s_[1:-1, -1], s_[1:-1, 1]),
]
# Each part of the grid with the cells around it.
CORE = s_[1:-1, 1:-1]
RIM = [s_[:3, :], s_[-3:, :], s_[1:-1, :3], s_[1:-1, -3:]]


def update(source: ox.Tensor, target: ox.Tensor, stream: ox.Stream) -> None:
    out = target[1:-1, 1:-1]
    rows, columns = out.shape
    relax((-(-columns // 16), -(-rows // 8)), (16, 8), (source, out), stream=stream)


def reference(cells: np.ndarray) -> np.ndarray:
    for _ in range(STEPS):
        cells = sum(np.roll(cells, shift, axis) for axis in (0, 1) for shift in (1, -1)) / 4
    return cells


def main() -> None:
    cells = np.random.default_rng(0).random((ROWS, COLUMNS), np.float32)
    now, then = ox.asarray(np.pad(cells, 1)), ox.zeros((ROWS + 2, COLUMNS + 2), "f4")
    core, rim, halos = ox.Stream(), ox.Stream(), [ox.Stream() for _ in HALOS]

    with ox.trace() as trace:
        for _ in range(STEPS):
            for (halo, edge), stream in zip(HALOS, halos, strict=True):
                now[halo].copy_from(now[edge], stream=stream)
            update(now[CORE], then[CORE], core)
            for part in RIM:
                update(now[part], then[part], rim)
            now, then = then, now

    np.testing.assert_allclose(now[1:-1, 1:-1].to_host(), reference(cells), rtol=1e-5)
    assert not any(wait.stream in [core, *halos] and wait.source in halos for wait in trace.waits)
    print(f"PASS: {STEPS} steps match NumPy, and neither the core nor a halo waited for a halo")


if __name__ == "__main__":
    main()
