"""Conjugate gradients on a 3-D grid, as one graph whose convergence test runs on the device.

The host launches the graph once, and learns how many rounds it took only at the end.
"""

import numpy as np

import cuda_oxide_py as ox

BLOCK, TOLERANCE, MOST_ROUNDS = 64, 1e-10, 500

module = ox.RawModule("""
#define EACH int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < count)
extern "C" {
// The negative Laplacian on a cube of n points a side, with zeros around it.
__global__ void apply(const double* p, double* q, int n, int count) {
    EACH {
        q[i] = 6 * p[i];
        for (int step = 1; step < count; step *= n) {
            int at = i / step % n;
            q[i] -= (at > 0 ? p[i - step] : 0) + (at < n - 1 ? p[i + step] : 0);
        }
    }
}
__global__ void add_dot(const double* a, const double* b, double* sum, int count) {
    EACH atomicAdd(sum, a[i] * b[i]);
}
// y += sign * above / below * x
__global__ void step(
    double* y, double sign, const double* above, const double* below, const double* x, int count
) {
    EACH y[i] += sign * *above / *below * x[i];
}
__global__ void turn(double* p, const double* r, const double* now, const double* was, int count) {
    EACH p[i] = r[i] + *now / *was * p[i];
}
__global__ void decide(const double* residual, double limit, int* left, bool* going) {
    *going = *residual > limit && --*left > 0;
}
}""")


def each(name: str, count: int, *args: object) -> None:
    module.get_function(name)(-(-count // BLOCK), BLOCK, (*args, count))


def dot(a: ox.Tensor, b: ox.Tensor) -> ox.Tensor:
    total = ox.zeros(1)
    each("add_dot", a.size, a, b, total)
    return total


def solve(b: ox.Tensor, x: ox.Tensor, left: ox.Tensor) -> None:
    """For a capture. Python runs the loop's body once, so it updates its arrays in place."""
    n, count, going = len(b), b.size, ox.empty(1, bool)
    r, p, q = b.copy(), b.copy(), ox.empty_like(b)
    x.fill(0)
    left.fill(MOST_ROUNDS)
    residual, decide = dot(r, r), module.get_function("decide")
    decide(1, 1, (residual, TOLERANCE**2, left, going))
    with ox.loop_while(going):
        each("apply", count, p, q, n)
        curvature = dot(p, q)
        each("step", count, x, 1.0, residual, curvature, p)  # These two run side by side.
        each("step", count, r, -1.0, residual, curvature, q)
        now = dot(r, r)
        each("turn", count, p, r, now, residual)
        residual.copy_from(now)
        decide(1, 1, (residual, TOLERANCE**2, left, going))


def laplacian(n: int) -> np.ndarray:
    line, one = 2 * np.eye(n) - np.eye(n, k=1) - np.eye(n, k=-1), np.eye(n)
    plane = np.kron(line, one) + np.kron(one, line)
    return np.kron(plane, one) + np.kron(np.eye(n * n), line)


def main() -> None:
    n = 8
    b, x, left = ox.empty((n, n, n)), ox.empty((n, n, n)), ox.empty(1, np.int32)
    with ox.capture() as graph:
        solve(b, x, left)
    for given in np.ones(b.shape), np.random.default_rng(0).random(b.shape):
        b.copy_from(given)
        graph.launch()
        expected = np.linalg.solve(laplacian(n), given.ravel())
        np.testing.assert_allclose(x.to_host().ravel(), expected, atol=1e-8)
        print(f"converged after {MOST_ROUNDS - left.item()} rounds")
    print(f"PASS: both solutions match NumPy, on the {ox.backend()} backend")


if __name__ == "__main__":
    main()
