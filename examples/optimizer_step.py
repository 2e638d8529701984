"""One step of Adam over 300 tensors of different sizes, in one launch.

Each list is checked and tracked item by item, and the settings go in as a struct. The tensors may
just as well be PyTorch's or CuPy's.
"""

import numpy as np

import cuda_oxide_py as ox

RATE, BETA1, BETA2, EPSILON = 0.01, 0.9, 0.999, 1e-8

adam = ox.RawKernel(
    """#include <oxide.cuh>
    struct Settings { float rate, beta1, beta2, epsilon; int step; };

    extern "C" __global__ void adam(
        const ox::Span<float>* weights, const float** gradients, float** means, float** squares,
        Settings s
    ) {
        ox::Span<float> w = weights[blockIdx.x];
        const float* g = gradients[blockIdx.x];
        float *m = means[blockIdx.x], *v = squares[blockIdx.x];
        for (int i = threadIdx.x; i < w.size; i += blockDim.x) {
            m[i] = s.beta1 * m[i] + (1 - s.beta1) * g[i];
            v[i] = s.beta2 * v[i] + (1 - s.beta2) * g[i] * g[i];
            float spread = sqrtf(v[i] / (1 - powf(s.beta2, s.step))) + s.epsilon;
            w[i] -= s.rate * m[i] / (1 - powf(s.beta1, s.step)) / spread;
        }
    }""",
    "adam",
)


def reference(w: np.ndarray, gradients: list[np.ndarray]) -> np.ndarray:
    m = v = np.zeros(len(w))
    for step, g in enumerate(gradients, 1):
        m, v = BETA1 * m + (1 - BETA1) * g, BETA2 * v + (1 - BETA2) * g * g
        w = w - RATE * m / (1 - BETA1**step) / (np.sqrt(v / (1 - BETA2**step)) + EPSILON)
    return w


def main() -> None:
    random = np.random.default_rng(0)
    sizes = random.integers(1, 200, 300)
    start, *steps = ([random.standard_normal(n, np.float32) for n in sizes] for _ in range(4))

    # An ArrayList builds its table once. A plain list suits the gradients, which are new each time.
    weights = ox.ArrayList(map(ox.asarray, start))
    means, squares = (ox.ArrayList(map(ox.zeros_like, weights)) for _ in range(2))
    for step, hosts in enumerate(steps, 1):
        gradients, settings = list(map(ox.asarray, hosts)), (RATE, BETA1, BETA2, EPSILON, step)
        adam(len(weights), 64, (weights, gradients, means, squares, settings))

    for w, first, *history in zip(weights, start, *steps, strict=True):
        np.testing.assert_allclose(w.to_host(), reference(first, history), atol=1e-5)
    print(f"PASS: {len(weights)} tensors match NumPy, on the {ox.backend()} backend")


if __name__ == "__main__":
    main()
