"""The cost of structs and lists as arguments, and what marking an array as atomic gains."""

import cupy
import numpy as np

import cuda_oxide_py as ox
from cuda_oxide_py.tools.bench.launches import LAUNCH, N
from cuda_oxide_py.tools.bench.timing import microseconds, repeat

SOURCE = """#include <oxide.cuh>
struct Axpy { const float* x; float* y; float a; int n; };
extern "C" {
__global__ void apart(const float* x, float* y, float a, int n) {
    if (threadIdx.x < n) y[threadIdx.x] += a * x[threadIdx.x];
}
__global__ void together(Axpy s) {
    if (threadIdx.x < s.n) s.y[threadIdx.x] += s.a * s.x[threadIdx.x];
}
__global__ void scale_each(const ox::Span<float>* arrays, float by) {
    ox::Span<float> x = arrays[blockIdx.x];
    for (int i = threadIdx.x; i < x.size; i += blockDim.x) x[i] *= by;
}
}"""
HISTOGRAM = """extern "C" __global__ void count(const int* values, int* bins, int n) {
    for (int i = threadIdx.x; i < n; i += blockDim.x) atomicAdd(bins + values[i], 1);
}"""


def structs() -> dict[str, float]:
    """Host microseconds for two arrays and two numbers, as four arguments and as one struct."""
    module, stream = ox.RawModule(SOURCE), ox.Stream()
    fields = ox.zeros(N, np.float32), ox.zeros(N, np.float32), 2.0, N
    cases = {
        name: repeat(LAUNCH, kernel=module.get_function(name), args=args, stream=stream)
        for name, args in {"apart": fields, "together": (fields,)}.items()
    }
    return microseconds(cases)


def lists() -> dict[str, float]:
    """Microseconds to scale 300 PyTorch tensors of 1,024 floats, until the GPU is done."""
    import torch

    mine, theirs = ([torch.ones(1024, device="cuda") for _ in range(300)] for _ in range(2))
    kernel = ox.RawModule(SOURCE).get_function("scale_each")
    cases = {
        "ox": repeat("kernel((300,), (256,), (each, 1.0))", kernel=kernel, each=ox.ArrayList(mine)),
        "PyTorch": repeat("scale(each, 1.0)", scale=torch._foreach_mul_, each=theirs),
    }
    return microseconds(cases, calls=40, finish=True)


def histogram() -> dict[str, float]:
    """Microseconds for eight streams to add to one histogram, with one block each."""
    values, cases, bins = np.random.default_rng(0).integers(0, 4096, 1 << 16, np.int32), {}, {}
    for name, library in {"ox": ox, "CuPy": cupy}.items():
        bins[name] = library.zeros(4096, np.int32)
        target = ox.arg(bins[name], "atomic") if library is ox else bins[name]
        cases[name] = repeat(
            "for stream in streams: kernel((1,), (256,), args, stream=stream)",
            kernel=library.RawKernel(HISTOGRAM, "count"),
            args=(library.asarray(values), target, np.int32(values.size)),
            streams=[
                ox.Stream() if library is ox else cupy.cuda.Stream(non_blocking=True)
                for _ in range(8)
            ],
        )
    times = microseconds(cases, calls=8, rounds=10, finish=True)
    np.testing.assert_array_equal(bins["ox"].to_host(), bins["CuPy"].get())
    return times
