"""Finds the steps in a signal, on a GPU."""

import cupy as cp

BLOCK = 128

_differences = cp.RawKernel(
    r"""extern "C" __global__ void differences(const float* x, float* y, int n) {
    __shared__ float tile[BLOCK + 1];
    int t = threadIdx.x, i = blockIdx.x * BLOCK + t;
    if (t == 0) tile[0] = x[max(i - 1, 0)];
    if (i < n) tile[t + 1] = x[i];
    __syncthreads();
    if (i < n) y[i] = tile[t + 1] - tile[t];
}""",
    "differences",
    options=(f"-DBLOCK={BLOCK}",),
)

_is_step = cp.ElementwiseKernel("T change, T least", "bool step", "step = abs(change) >= least")


def differences(signal):
    """Each sample less the one before it. The first is zero."""
    x = cp.ascontiguousarray(cp.asarray(signal), dtype=cp.float32)
    y = cp.empty_like(x)
    if x.size:
        _differences((-(-x.size // BLOCK),), (BLOCK,), (x, y, cp.int32(x.size)))
    return y


def steps(signal, least):
    """The indices at which the signal changes by `least` or more."""
    return cp.flatnonzero(_is_step(differences(signal), least))
