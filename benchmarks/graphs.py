"""Captures: their cost and their memory, early starts, and a solver that loops on the device."""

from collections.abc import Callable
from typing import Any

import cupy
import numpy as np
from cuda.bindings import driver

import cuda_oxide_py as ox
from cuda_oxide_py.tools.bench.launches import SOURCE, N
from cuda_oxide_py.tools.bench.timing import microseconds, repeat, settle

from .concurrency import CHAINS, CYCLES_PER_US, LINKS, cupy_graph
from .programs import MIB, SIDE, stencil
from .throughput import SCALE

ONWARD = """extern "C" __global__ void onward(const float* x, float* y, long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {}
    y[threadIdx.x] = x[threadIdx.x] + 1;
}"""
EARLY = """#include <cuda_device_runtime_api.h>
extern "C" __global__ void early(float* x) {
    cudaTriggerProgrammaticLaunchCompletion();
    cudaGridDependencySynchronize();
    x[threadIdx.x] += 1;
}"""
DEPENDENT = 200


def _replays(ours: ox.Graph, theirs: Any) -> dict[str, float]:
    cases = {
        "ox": repeat("g.launch(s)", g=ours, s=ox.Stream()),
        "peer": repeat("g.launch(s)", g=theirs, s=cupy.cuda.Stream(non_blocking=True)),
    }
    return microseconds(cases, calls=10, rounds=10, finish=True)


def capture_cost() -> dict[str, float]:
    """Host microseconds for each launch of a captured chain, with the making of its graph."""

    def chain(library: Any) -> Callable[[int], None]:
        kernel, x = library.RawKernel(SOURCE, "add"), library.zeros(N, np.float32)
        kernel.compile()

        def launch(calls: int) -> None:
            args = x, x, x, np.int32(N)
            for _ in range(calls):
                kernel((1,), (N,), args)

        return launch

    mine, theirs = chain(ox), chain(cupy)

    def captured(calls: int) -> None:
        with ox.capture():
            mine(calls)

    cases = {"ox": captured, "CuPy": lambda calls: cupy_graph(lambda _: theirs(calls))}
    return microseconds(cases, rounds=10)


def captured_memory() -> dict[str, float]:
    """MiB that a graph keeps for a chain of 32 temporaries of 64 MiB."""
    n, kernel = 16 * MIB, ox.RawKernel(SCALE, "scale")
    x = start = ox.full(n, 2.0**-32, np.float32)
    kernel.compile()
    settle()
    before = ox.memory_stats().live_bytes
    with ox.capture() as graph:
        for _ in range(32):
            x, previous = ox.empty_like(start), x
            kernel((n // 256,), (256,), (previous, x, n))
            del previous
    kept = ox.memory_stats().live_bytes - before
    graph.launch()
    assert x[-1].item() == 1
    return {"ox": kept / MIB, "one array": start.nbytes / MIB}


def chains_of_temporaries() -> dict[str, float]:
    """Microseconds for the 16 chains, captured, when each link writes a new array."""

    def program(library: Any) -> Callable[..., None]:
        kernel, start = library.RawKernel(ONWARD, "onward"), library.zeros(N, np.float32)
        kernel.compile()

        def run(*_: object) -> None:
            for _ in range(CHAINS):
                x = start
                for _ in range(LINKS):
                    x, previous = library.empty_like(x), x
                    kernel((1,), (N,), (previous, x, 18 * CYCLES_PER_US))

        return run

    mine, theirs, pool = program(ox), program(cupy), cupy.cuda.MemoryPool()
    with ox.capture() as graph:
        mine()
    # CuPy's graph does not own its temporaries, so they come from a pool that nothing else uses.
    with cupy.cuda.using_allocator(pool.malloc):
        linear = cupy_graph(theirs)
    return _replays(graph, linear)


def _launch_early(function: int, x: Any, stream: Any) -> None:
    attribute = driver.CUlaunchAttribute()
    attribute.id = driver.CUlaunchAttributeID.CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION
    attribute.value.programmaticStreamSerializationAllowed = 1
    config = driver.CUlaunchConfig()
    config.gridDimX = config.gridDimY = config.gridDimZ = config.blockDimY = config.blockDimZ = 1
    config.blockDimX, config.hStream, config.attrs, config.numAttrs = N, stream.ptr, [attribute], 1
    value = np.array([x.data.ptr], np.uint64)
    addresses = np.array([value.ctypes.data], np.uint64)
    for _ in range(DEPENDENT):
        (status,) = driver.cuLaunchKernelEx(config, function, addresses.ctypes.data, 0)
        assert status == driver.CUresult.CUDA_SUCCESS, status


def early_starts() -> dict[str, float]:
    """Microseconds for a graph of 200 programmatic launches, captured by us and made by hand."""
    kernel, x = ox.RawKernel(EARLY, "early"), ox.zeros(N, np.float32)
    raw, y = cupy.RawKernel(EARLY, "early"), cupy.zeros(N, np.float32)
    kernel.compile()
    function = raw.kernel.ptr
    with ox.capture() as graph:
        for _ in range(DEPENDENT):
            kernel((1,), (N,), (x,), programmatic_dependent_launch=True)
    times = _replays(graph, cupy_graph(lambda stream: _launch_early(function, y, stream)))
    np.testing.assert_array_equal(x.to_host(), y.get())
    return times


def _solve(operator: Callable[[Any], Any], b: Any, repeat_while: Callable[..., None]) -> Any:
    """Conjugate gradients, until the residual is a thousandth of what it was."""
    x, r, p = cupy.zeros_like(b), b.copy(), b.copy()
    rr = (r * r).sum()
    limit = 1e-6 * rr
    going = rr > limit

    def one_round() -> None:
        ap = operator(p)
        alpha = rr / (p * ap).sum()
        cupy.add(x, alpha * p, out=x)
        cupy.subtract(r, alpha * ap, out=r)
        now = (r * r).sum()
        cupy.add(r, now / rr * p, out=p)
        rr[...] = now
        cupy.greater(now, limit, out=going)

    repeat_while(going, one_round)
    return x


def _in_python(going: Any, one_round: Callable[[], None]) -> None:
    while going:
        one_round()


def _on_the_device(going: Any, one_round: Callable[[], None]) -> None:
    with ox.loop_while(going):
        one_round()


def convergence() -> dict[str, float]:
    """Microseconds to solve on 64 cubed points, in a Python loop and in a graph made each time."""
    b = cupy.asarray(np.pad(np.random.default_rng(0).random((SIDE,) * 3, np.float32), 1))
    operator = stencil(ox, "poisson")

    def in_a_graph(_: int) -> Any:
        with ox.capture(read=b) as graph:
            x = _solve(operator, b, _on_the_device)
        graph.launch()
        return x

    cases = {"Python loop": lambda _: _solve(operator, b, _in_python), "graph": in_a_graph}
    np.testing.assert_allclose(*(case(1).get() for case in cases.values()), rtol=1e-3)
    return microseconds(cases, calls=1, rounds=7, finish=True)
