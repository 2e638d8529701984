"""What the bounds checks cost on a GPU, beside the plain kernels and compute-sanitizer."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable

import cupy
import numpy as np

import cuda_oxide_py as ox
from cuda_oxide_py.tools.bench.timing import Case, microseconds, settle

SOURCE = """
#define ROW (blockIdx.y * blockDim.y + threadIdx.y)
#define COLUMN (blockIdx.x * blockDim.x + threadIdx.x)
extern "C" {
__global__ void axpy(const float* x, float* y, int n) {
    if (COLUMN < n) y[COLUMN] += 2 * x[COLUMN];
}
__global__ void stencil(const float* u, float* out, int n) {
    int r = ROW, c = COLUMN, i = r * n + c;
    if (r && c && r < n - 1 && c < n - 1)
        out[i] = u[i - 1] + u[i + 1] + u[i - n] + u[i + n] - 4 * u[i];
}
__global__ void gather(const float* x, const int* at, float* y, int n) {
    if (COLUMN < n) y[COLUMN] = x[at[COLUMN]];
}
__global__ void histogram(const int* at, int* bins, int n) {
    if (COLUMN < n) atomicAdd(bins + at[COLUMN] % 4096, 1);
}
__global__ void tiled(const float* a, const float* b, float* c, int n) {
    __shared__ float left[16][16], right[16][16];
    float sum = 0;
    for (int start = 0; start < n; start += 16) {
        left[threadIdx.y][threadIdx.x] = a[ROW * n + start + threadIdx.x];
        right[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * n + COLUMN];
        __syncthreads();
        for (int k = 0; k < 16; ++k) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
        __syncthreads();
    }
    c[ROW * n + COLUMN] = sum;
}
__global__ void naive(const float* a, const float* b, float* c, int n) {
    int row = ROW, column = COLUMN;
    float sum = 0;
    for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}
__global__ void softmax(const float* x, float* y, int n) {  // A warp takes a row.
    x += ROW * n, y += ROW * n;
    float most = -1e30f, sum = 0;
    for (int k = threadIdx.x; k < n; k += 32) most = fmaxf(most, x[k]);
    for (int step = 16; step; step /= 2) most = fmaxf(most, __shfl_xor_sync(~0u, most, step));
    for (int k = threadIdx.x; k < n; k += 32) sum += expf(x[k] - most);
    for (int step = 16; step; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
    for (int k = threadIdx.x; k < n; k += 32) y[k] = expf(x[k] - most) / sum;
}
__global__ void convolution(const float* u, const float* taps, float* out, int n) {
    int r = ROW, c = COLUMN;
    if (r >= n - 6 || c >= n - 6) return;
    float sum = 0;
    for (int i = 0; i < 7; ++i)
        for (int j = 0; j < 7; ++j) sum += u[(r + i) * n + c + j] * taps[7 * i + j];
    out[r * n + c] = sum;
}
}"""
HEAVY = "naive", "softmax", "convolution"
SIDE, SMALL = 8192, 1536


def launches() -> dict[str, Callable[[], None]]:
    module, n = ox.RawModule(SOURCE), SIDE * SIDE
    x, y = cupy.ones(n, np.float32), cupy.zeros(n, np.float32)
    at, bins = cupy.arange(n, dtype=np.int32) * 97 % n, cupy.zeros(4096, np.int32)
    line, plane = ((n // 256,), (256,)), ((SIDE // 32, SIDE // 8), (32, 8))
    product = (SMALL // 16,) * 2, (16, 16), (x, x, y, SMALL)
    calls = {
        "axpy": (*line, (x, y, n)),
        "stencil": (*plane, (x, y, SIDE)),
        "gather": (*line, (x, at, y, n)),
        "histogram": (*line, (at, bins, n)),
        "tiled": product,
        "naive": product,
        "softmax": ((1, SIDE // 8), (32, 8), (x, y, SIDE)),
        "convolution": (*plane, (x, x[:49], y, SIDE)),
    }
    kernels = {name: module.get_function(name) for name in calls}
    return {name: lambda name=name: kernels[name](*calls[name]) for name in calls}


def _repeated(launch: Callable[[], None]) -> Case:
    return lambda calls: [launch() for _ in range(calls)]


def _checked(launch: Callable[[], None]) -> Case:
    def case(calls: int) -> None:
        with ox.testing.gpu_check():
            _repeated(launch)(calls)

    return case


def _once_each() -> dict[str, float]:
    """It runs in a process of its own, under compute-sanitizer."""
    times = {}
    for name, launch in launches().items():
        if name in HEAVY:
            ox.RawModule(SOURCE).get_function(name).compile()
            settle()
            start = time.perf_counter()
            launch()
            settle()
            times[f"{name}, sanitizer"] = (time.perf_counter() - start) * 1e6
    return times


def run() -> dict[str, float]:
    """Microseconds for a launch."""
    figures = {}
    for name, launch in launches().items():
        cases = {f"{name}, plain": _repeated(launch), f"{name}, checked": _checked(launch)}
        figures |= microseconds(cases, calls=20, rounds=5, finish=True)
    if tool := shutil.which("compute-sanitizer"):
        command = [tool, "--report-api-errors", "no", sys.executable, "-m", __name__]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        figures |= json.loads(next(line for line in output.splitlines() if line.startswith("{")))
    return figures


if __name__ == "__main__":
    print(json.dumps(_once_each()))
