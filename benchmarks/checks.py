"""What the simulator's checks cost. It needs no GPU: `python -m benchmarks --only checks`.

Each size and setting runs in a process of its own, so that its peak memory is its own. Times are
processor times, which other load on the machine changes little.
"""

import json
import math
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cuda.tile as ct
import numpy as np

import cuda_oxide_py as ox

USUAL = 100_000  # The elements of a usual test's arrays.
SOURCE = """
#define KERNEL(name) extern "C" __global__ void name(const float* x, float* y, int* flags, int n)
#define INDEX int t = threadIdx.x, i = blockIdx.x * blockDim.x + t
KERNEL(axpy) {
    INDEX;
    if (i < n) y[i] += 2 * x[i];
}
KERNEL(stencil) {
    __shared__ float s[256 + 6];
    INDEX;
    s[t + 3] = x[min(i, n - 1)];
    if (t < 3) s[t] = x[max(i - 3, 0)], s[t + 259] = x[min(i + 256, n - 1)];
    __syncthreads();
    float sum = 0;
    for (int k = 0; k < 7; k++) sum += s[t + k];
    if (i < n) y[i] = sum;
}
KERNEL(matmul) {  // Rows of 64, times the square that the first 64 of them make.
    __shared__ float a[16][16], b[16][16];
    int r = threadIdx.x / 16, c = threadIdx.x % 16;
    int row = min(blockIdx.x / 4 * 16 + r, n / 64 - 1), column = blockIdx.x % 4 * 16 + c;
    float sum = 0;
    for (int start = 0; start < 64; start += 16) {
        a[r][c] = x[row * 64 + start + c], b[r][c] = x[(start + r) * 64 + column];
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += a[r][k] * b[k][c];
        __syncthreads();
    }
    y[row * 64 + column] = sum;
}
KERNEL(reduction) {
    INDEX;
    float v = i < n ? x[i] : 0;
    for (int step = 16; step; step /= 2) v += __shfl_down_sync(~0u, v, step);
    if (t % 32 == 0) atomicAdd(y, v);
}
KERNEL(histogram) {
    INDEX;
    if (i < n) atomicAdd(y + int(x[i] * 1000), 1);
}
KERNEL(lock) {  // One thread of each warp takes it, so that its clock grows with the grid.
    INDEX;
    if (t % 32 || i >= n) return;
    while (atomicCAS(flags, 0, 1)) {}
    *y += x[i];
    __threadfence();
    atomicExch(flags, 0);
}"""
SIMT = re.findall(r"^KERNEL\((\w+)\)", SOURCE, re.MULTILINE)
WORKLOADS = [*SIMT, "Tile axpy"]


@ox.TileKernel
@ct.kernel
def tile_axpy(x, y):
    index = (ct.bid(0),)
    ct.store(y, index, ct.load(y, index, (256,)) + 2 * ct.load(x, index, (256,)))


def _memory(field: str) -> float:
    """MiB, from the kernel's account of this process."""
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def _launch(workload: str, n: int) -> Callable[[], object]:
    x = ox.asarray(np.random.default_rng(0).random(n, np.float32))
    y, flags, grid = ox.zeros(n, np.float32), ox.zeros(1, np.int32), (-(-n // 256),)
    if workload not in SIMT:
        return partial(tile_axpy, grid, (x, y))
    return partial(ox.RawKernel(SOURCE, workload), grid, (256,), (x, y, flags, n))


def _measure(workload: str, n: int) -> dict[str, float]:
    """The least milliseconds of a launch, and the MiB that its arrays and launches took at most."""
    _launch(workload, 4096)()
    ox.synchronize()
    before, least = _memory("VmRSS"), math.inf
    launch = _launch(workload, n)
    for _ in range(7):
        ox.synchronize()
        start = time.process_time()
        launch()
        ox.synchronize()
        least = min(least, time.process_time() - start)
    return {"ms": 1e3 * least, "MiB": _memory("VmHWM") - before}


def _in_own_process(workload: str, n: int, checks: str) -> dict[str, float]:
    command = [sys.executable, "-m", f"{__package__}.checks", workload, str(n)]
    settings = os.environ | {"CUDA_OXIDE_BACKEND": "sim", "CUDA_OXIDE_SIM_CHECK": checks}
    return json.loads(subprocess.check_output(command, env=settings, cwd=Path(__file__).parents[1]))


def run() -> dict[str, float]:
    """For each workload: time with no check and with all, and memory, at two sizes."""
    figures = {}
    for workload in WORKLOADS:
        for size, n in {"usual": USUAL, "tenfold": 10 * USUAL}.items():
            checked = _in_own_process(workload, n, "all")
            figures[f"{workload}, {size}, unchecked"] = _in_own_process(workload, n, "")["ms"]
            figures[f"{workload}, {size}"] = checked["ms"]
            figures[f"{workload}, {size}, MiB"] = checked["MiB"]
    return figures


if __name__ == "__main__":
    print(json.dumps(_measure(sys.argv[1], int(sys.argv[2]))))
