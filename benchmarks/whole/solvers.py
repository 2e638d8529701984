"""Solvers that are mostly CuPy's own arithmetic, with one or two kernels."""

from types import ModuleType

import cupy as cp
import numpy as np

FORCES = """extern "C" __global__ void bin(float* at, int* counts, int* members, int n, int cells) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, cell = 0;
    if (i >= n) return;
    for (int d = 0; d < 3; ++d) cell = cell * cells + min(int(at[3 * i + d] / 2.5f), cells - 1);
    int place = atomicAdd(counts + cell, 1);
    if (place < 32) members[32 * cell + place] = i;
}
extern "C" __global__ void forces(
    float* at, int* counts, int* members, float* force, int n, int cells
) {
    int i = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32, near = threadIdx.x % 32, cell = 0;
    if (i >= n || near >= 27) return;
    float box = 2.5f * cells, sum[3] = {}, gap[3];
    for (int d = 0; d < 3; ++d, near /= 3)
        cell = cell * cells + (int(at[3 * i + d] / 2.5f) + near % 3 - 1 + cells) % cells;
    for (int k = 0; k < min(counts[cell], 32); ++k) {
        int j = members[32 * cell + k];
        float r2 = 0;
        for (int d = 0; d < 3; ++d) {
            gap[d] = at[3 * i + d] - at[3 * j + d];
            gap[d] -= box * rintf(gap[d] / box);
            r2 += gap[d] * gap[d];
        }
        if (j == i || r2 > 6.25f) continue;
        float s6 = 1 / (r2 * r2 * r2);
        for (int d = 0; d < 3; ++d) sum[d] += 24 * s6 * (2 * s6 - 1) / r2 * gap[d];
    }
    for (int d = 0; d < 3; ++d) atomicAdd(force + 3 * i + d, sum[d]);
}"""
CURL = """extern "C" __global__ void curl(float* hx, float* hy, float* out, int side) {
    int i = (blockIdx.x + 1) * side + threadIdx.x + 1;
    out[i] = hy[i] - hy[i - side] - hx[i] + hx[i - 1];
}"""
RATIO = """extern "C" __global__ void ratio(float* data, float* blurred, float* out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = data[i] / fmaxf(blurred[i], 1e-6f);
}"""


class Dynamics:
    """4,096 Lennard-Jones atoms in a periodic box, with cell lists and a thermostat."""

    def __init__(self, library: ModuleType) -> None:
        self.bin, self.forces = (library.RawKernel(FORCES, name) for name in ("bin", "forces"))
        self.at = cp.asarray(np.indices((16,) * 3, np.float32).reshape(3, -1).T * 1.25, order="C")
        self.velocity = cp.asarray(np.random.default_rng(0).normal(size=(4096, 3)), np.float32)
        self.force = cp.zeros_like(self.at)

    def step(self) -> None:
        half = self.velocity + 0.001 * self.force
        self.at = (self.at + 0.002 * half) % 20
        counts, members = cp.zeros(8**3, np.int32), cp.empty((8**3, 32), np.int32)
        self.force, sizes = cp.zeros_like(self.at), (np.int32(4096), np.int32(8))
        self.bin((32,), (128,), (self.at, counts, members, *sizes))
        self.forces((1024,), (128,), (self.at, counts, members, self.force, *sizes))
        velocity = half + 0.001 * self.force
        self.velocity = velocity / cp.sqrt((velocity * velocity).mean())


class Field:
    """Maxwell's equations on 512 x 512 points, with periodic halos."""

    def __init__(self, library: ModuleType) -> None:
        self.curl = library.RawKernel(CURL, "curl")
        self.e, self.hx, self.hy = cp.zeros((3, 514, 514), np.float32)
        self.e[250:260, 250:260] = 1

    def step(self) -> None:
        e = self.e
        e[0], e[-1], e[:, 0], e[:, -1] = e[-2], e[1], e[:, -2], e[:, 1]
        self.hx[:, :-1] -= 0.5 * (e[:, 1:] - e[:, :-1])
        self.hy[:-1] += 0.5 * (e[1:] - e[:-1])
        curl = cp.zeros_like(e)
        self.curl((512,), (512,), (self.hx, self.hy, curl, np.int32(514)))
        self.e = e + 0.5 * curl


class Deconvolution:
    """Richardson and Lucy's method on 512 x 512 points, unless it is given another side."""

    def __init__(self, library: ModuleType, side: int = 512) -> None:
        self.ratio = library.RawKernel(RATIO, "ratio")
        self.data = cp.asarray(np.random.default_rng(0).random((side, side), np.float32) + 1)
        blur = cp.zeros_like(self.data)
        blur[:3, :3] = 1 / 9
        self.transfer, self.u = cp.fft.rfft2(blur), self.data.copy()

    def step(self) -> None:
        blurred = cp.fft.irfft2(cp.fft.rfft2(self.u) * self.transfer)
        ratio = cp.empty_like(self.data)
        self.ratio((ratio.size // 512,), (512,), (self.data, blurred, ratio))
        back = cp.fft.irfft2(cp.fft.rfft2(ratio) * self.transfer.conj())
        self.u = cp.maximum(self.u * back, 0)


class Gradients:
    """Conjugate gradients for Poisson's equation on 256 x 256 points, with a sparse matrix."""

    def __init__(self, library: ModuleType) -> None:
        from cupyx.scipy import sparse

        line = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (256, 256))
        self.matrix = sparse.kronsum(line, line).tocsr()
        self.r = cp.asarray(np.random.default_rng(0).random(256 * 256))
        self.x, self.p, self.rr = cp.zeros_like(self.r), self.r.copy(), self.r @ self.r

    def step(self) -> None:
        ap = self.matrix @ self.p
        alpha = self.rr / (self.p @ ap)
        self.x, self.r, before = self.x + alpha * self.p, self.r - alpha * ap, self.rr
        self.rr = self.r @ self.r
        self.p = self.r + self.rr / before * self.p
