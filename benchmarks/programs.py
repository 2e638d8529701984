"""Programs as users write them: fresh temporaries, mixed libraries, and only the import changed."""

from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import cupy
import numpy as np

import cuda_oxide_py as ox
from cuda_oxide_py.tools.bench.launches import SOURCE, N
from cuda_oxide_py.tools.bench.timing import Case, microseconds, repeat, settle

from .concurrency import CYCLES_PER_US
from .throughput import SCALE

MIB = 1 << 20
SIDE = 64  # The solvers' grid is a cube with this many points on an edge.
STENCILS = """
#define AT(dx, dy, dz) u[((x + dx) * side + y + dy) * side + z + dz]
#define POINT int x = blockIdx.x + 1, y = blockIdx.y + 1, z = threadIdx.x + 1
#define LAPLACIAN (AT(1,0,0) + AT(-1,0,0) + AT(0,1,0) + AT(0,-1,0) + AT(0,0,1) + AT(0,0,-1) \\
    - 6 * AT(0,0,0))
extern "C" __global__ void heat(const float* u, float* out, int side) {
    POINT;
    out[(x * side + y) * side + z] = AT(0,0,0) + 0.1f * LAPLACIAN;
}
extern "C" __global__ void poisson(const float* u, float* out, int side) {
    POINT;
    out[(x * side + y) * side + z] = -LAPLACIAN;
}"""
BOTH = {"ox": ox, "CuPy": cupy}


def _scaled(kernel: Callable[..., None], empty_like: Callable[..., Any], x: Any, n: int) -> Any:
    y = empty_like(x)
    kernel((-(-n // 256),), (256,), (x, y, np.int32(n)))
    return y


def torch_memory() -> dict[str, float]:
    """Peak MiB of a chain of 256 MiB tensors and of a 32-layer MLP, with our kernel and without."""
    import torch

    kernel = ox.RawKernel(SCALE, "scale")
    doublers = {
        "ox": lambda x: _scaled(kernel, torch.empty_like, x, x.numel()),
        "PyTorch": lambda x: x * 2,
    }
    weights = torch.randn(32, 2048, 2048, device="cuda") / 100

    def chain(double: Callable[..., Any]) -> None:
        x = torch.zeros(64 * MIB, device="cuda")
        for _ in range(64):
            x = double(x)

    def mlp(double: Callable[..., Any]) -> None:
        x = torch.ones(8192, 2048, device="cuda")
        for weight in weights:
            x = double(torch.relu(x @ weight))

    mlp(doublers["ox"])  # cuBLAS takes its workspace once.
    peaks = {}
    for program in chain, mlp:
        for name, double in doublers.items():
            settle()
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats()
            # Active bytes include those that PyTorch cannot reuse yet, for another stream's sake.
            before = torch.cuda.memory_stats()["active_bytes.all.current"]
            program(double)
            peak = torch.cuda.memory_stats()["active_bytes.all.peak"]
            peaks[f"{name} {program.__name__}"] = (peak - before) / MIB
    return peaks


def cupy_memory() -> dict[str, float]:
    """MiB that CuPy's pool grows to over a chain of 64 temporaries of 64 MiB."""

    def peak(launch: Callable[..., None]) -> float:
        pool = cupy.cuda.MemoryPool()
        with cupy.cuda.using_allocator(pool.malloc), cupy.cuda.Stream(non_blocking=True):
            x = cupy.zeros(16 * MIB, np.float32)
            for _ in range(64):
                x = _scaled(launch, cupy.empty_like, x, x.size)
        settle()
        ox.reclaim.drain()
        return pool.total_bytes() / MIB

    kernel = ox.RawKernel(SCALE, "scale")
    peaks = {"ox": peak(kernel), "CuPy": peak(cupy.RawKernel(SCALE, "scale"))}
    held = peak(partial(kernel, stream=ox.Stream()))  # On another stream, each has to be held.
    return peaks | {"ox, held": held, "CuPy plus three": peaks["CuPy"] + 3 * 64}


def fresh_arrays() -> dict[str, float]:
    """Host microseconds for a launch on arrays that were made for it."""
    import torch

    x, cases = cupy.zeros(3 * N, np.float32), {}
    for name, library in BOTH.items():
        names = {"kernel": library.RawKernel(SOURCE, "add"), "x": x, "n": np.int32(N)}
        cases[f"{name} empty"] = repeat(
            "kernel((1,), (128,), (x, x, empty(128, f4), n))",
            **names | {"empty": cupy.empty, "f4": np.float32},
        )
        cases[f"{name} slices"] = repeat(
            "kernel((1,), (128,), (x[:128], x[128:256], x[256:], n))", **names
        )
    names = {"torch": torch, "x": torch.zeros(N, device="cuda")}
    cases["ox empty_like"] = repeat(
        "kernel((1,), (128,), (x, x, torch.empty_like(x), 128))",
        **names | {"kernel": ox.RawKernel(SOURCE, "add")},
    )
    cases["torch.add"] = repeat("torch.add(x, x)", **names)
    return microseconds(cases)


def shared_input() -> dict[str, float]:
    """Microseconds for a kernel of 100 us on each of eight streams, which all read one array."""
    code = """extern "C" __global__ void slow(float* x, float* y, long long cycles) {
        for (long long start = clock64(); clock64() - start < cycles;) {}
        y[threadIdx.x] = x[threadIdx.x];
    }"""

    def rounds(library: ModuleType) -> Case:
        kernel, x = library.RawKernel(code, "slow"), cupy.ones(N, np.float32)
        lanes = [(cupy.cuda.Stream(non_blocking=True), cupy.empty_like(x)) for _ in range(8)]

        def case(calls: int) -> None:
            for _ in range(calls):
                for stream, y in lanes:
                    kernel((1,), (N,), (x, y, 100 * CYCLES_PER_US), stream=stream)

        return case

    return microseconds({name: rounds(each) for name, each in BOTH.items()}, 16, 10, finish=True)


def stencil(library: ModuleType, name: str, arrays: ModuleType = cupy) -> Callable[[Any], Any]:
    kernel = library.RawKernel(STENCILS, name)

    def apply(u: Any) -> Any:
        out = arrays.zeros_like(u)
        kernel((SIDE, SIDE), (SIDE,), (u, out, np.int32(SIDE + 2)))
        return out

    return apply


def _heat(step: Callable[[Any], Any], u: Any, steps: int) -> Any:
    for _ in range(steps):
        u = step(u)
        u[0], u[-1] = u[-2], u[1]
        u[:, 0], u[:, -1] = u[:, -2], u[:, 1]
        u[:, :, 0], u[:, :, -1] = u[:, :, -2], u[:, :, 1]
    return u


def _conjugate_gradients(operator: Callable[[Any], Any], b: Any, steps: int) -> Any:
    x, r, p = cupy.zeros_like(b), b, b
    rr = (r * r).sum()
    for _ in range(steps):
        ap = operator(p)
        alpha = rr / (p * ap).sum()
        x, r, before = x + alpha * p, r - alpha * ap, rr
        rr = (r * r).sum()
        p = r + rr / before * p
    return x


def solvers() -> dict[str, float]:
    """Microseconds for a step of a periodic heat solver, and of conjugate gradients."""
    inside = np.random.default_rng(0).random((SIDE,) * 3, np.float32)
    start, cases = cupy.asarray(np.pad(inside, 1)), {}
    for label, solver, name in ("heat", _heat, "heat"), ("CG", _conjugate_gradients, "poisson"):
        for key, library in BOTH.items():
            cases[f"{key} {label}"] = partial(solver, stencil(library, name), start)
        np.testing.assert_array_equal(*(cases[f"{key} {label}"](20).get() for key in BOTH))
    on_tensors = partial(_heat, stencil(ox, "heat", ox), ox.asarray(start.get()))

    def batched(steps: int) -> Any:
        with ox.batch():
            return on_tensors(steps)

    for name, case in {"heat on tensors": on_tensors, "heat in a batch": batched}.items():
        np.testing.assert_array_equal(case(20).to_host(), cases["CuPy heat"](20).get())
        cases[name] = case
    return microseconds(cases, calls=40, rounds=30, finish=True)
