"""Jacobi iteration for two heat problems, written in sequence and replayed as one graph.

The problems share no data, so the graph runs them side by side. The host looks at the residuals
once for each replay, through a pinned buffer that the graph itself fills.
"""

import cuda.tile as ct
import numpy as np

import cuda_oxide_py as ox

SIZE = 16
SWEEPS = 10  # for each replay; even, so that the answer ends where it started
LEAK = 0.5  # heat lost to the surroundings
TOLERANCE = 1e-5

sweep = ox.RawKernel(
    """extern "C" __global__ void sweep(
        const float* u, const float* heat, float* next, float leak, int n
    ) {
        int row = blockIdx.x, column = threadIdx.x, i = row * n + column;
        float around = (row > 0 ? u[i - n] : 0) + (row < n - 1 ? u[i + n] : 0)
                     + (column > 0 ? u[i - 1] : 0) + (column < n - 1 ? u[i + 1] : 0);
        next[i] = (around + heat[i]) / (4 + leak);
    }""",
    "sweep",
)


@ox.TileKernel
@ct.kernel
def largest_change(new, old, out):
    change = ct.load(new, (0, 0), (SIZE, SIZE)) - ct.load(old, (0, 0), (SIZE, SIZE))
    ct.store(out, (0,), ct.reshape(ct.max(ct.abs(change)), (1,)))


def iterate(u: ox.Tensor, heat: ox.Tensor, residual: ox.PinnedHostBuffer) -> None:
    """Ordinary eager code. In a capture, the graph keeps its two temporaries."""
    other, change = ox.empty(u.shape, u.dtype), ox.empty(1, u.dtype)
    for _ in range(SWEEPS):
        sweep((SIZE,), (SIZE,), (u, heat, other, LEAK, SIZE))
        u, other = other, u
    largest_change((1,), (u, other, change))
    residual.copy_from(change)


def reference(heat: np.ndarray) -> np.ndarray:
    line = (2 + LEAK / 2) * np.eye(SIZE) - np.eye(SIZE, k=1) - np.eye(SIZE, k=-1)
    matrix = np.kron(line, np.eye(SIZE)) + np.kron(np.eye(SIZE), line)
    return np.linalg.solve(matrix, heat.ravel()).reshape(heat.shape)


def main() -> None:
    heats = np.random.default_rng(0).random((2, SIZE, SIZE), np.float32)
    sources, u = ox.asarray(heats), ox.zeros(heats.shape, np.float32)
    residuals = ox.PinnedHostBuffer(len(heats), np.float32)
    with ox.capture() as graph:
        for problem in range(len(heats)):
            iterate(u[problem], sources[problem], residuals[problem : problem + 1])
    branches = sum(not node.needs for node in graph.nodes)
    assert branches == len(heats), "the problems should not depend on each other"

    for replays in range(1, 101):
        graph.launch()
        if residuals.to_host().max() < TOLERANCE:  # waits for this replay
            print(f"converged after {replays} replays of {graph}")
            break
    np.testing.assert_allclose(u.to_host(), [reference(heat) for heat in heats], atol=1e-3)
    print(f"PASS: {branches} parallel solves match NumPy, on the {ox.backend()} backend")


if __name__ == "__main__":
    main()
