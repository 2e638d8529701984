"""Host costs: one call, and how a launch scales with the program around it."""

import itertools

import cupy
import numpy as np

import cuda_oxide_py as ox
from cuda_oxide_py.tools.bench import launches
from cuda_oxide_py.tools.bench.launches import LAUNCH, SOURCE, N, driver_case
from cuda_oxide_py.tools.bench.timing import Case, microseconds, repeat


def calls() -> dict[str, float]:
    return microseconds(launches.cases())


def _in_turn(kernel: ox.RawKernel, launches: list[tuple[tuple, ox.Stream]]) -> Case:
    return repeat(
        f"args, stream = following(); {LAUNCH}",
        kernel=kernel,
        following=itertools.cycle(launches).__next__,
    )


def _sum_of(count: int) -> ox.RawKernel:
    inputs = [f"a{index}" for index in range(count - 1)]
    parameters = "".join(f"const float* {name}, " for name in inputs)
    body = f"out[threadIdx.x] = {inputs[0]}[threadIdx.x] + {inputs[-1]}[threadIdx.x];"
    return ox.RawKernel(
        f'extern "C" __global__ void sum({parameters}float* out, int n) {{ {body} }}', "sum"
    )


def scale() -> dict[str, float]:
    kernel, stream = ox.RawKernel(SOURCE, "add"), ox.Stream()
    x, y, out = (ox.zeros(N, np.float32) for _ in range(3))
    usual = _in_turn(kernel, [((x, y, out, N), stream)])
    slices = ox.DeviceBuffer.zeros(10_000 * N, np.float32).chunks(N)
    theirs = [cupy.zeros(N, np.float32) for _ in range(64)]
    many = [cupy.cuda.Stream(non_blocking=True) for _ in range(64)]
    cases = {
        "usual": usual,
        "10,000 slices": _in_turn(kernel, [((x, y, each, N), stream) for each in slices]),
        "64 streams": _in_turn(
            kernel, [((x, y, ox.zeros(N, np.float32), N), ox.Stream()) for _ in range(64)]
        ),
        "driver, 1 stream": driver_case(kernel, theirs[:3], many[:1], None),
        "driver, 64 streams": driver_case(kernel, theirs[:3], many, None),
    }
    for count in 4, 64:
        wide, arrays = _sum_of(count), [ox.zeros(N, np.float32) for _ in range(count)]
        cases[f"{count} arrays"] = _in_turn(wide, [((*arrays, N), stream)])
        cases[f"driver, {count} arrays"] = driver_case(wide, theirs[:count], many[:1], None)
    times = microseconds(cases)

    live = [ox.empty(N, np.float32) for _ in range(100_000)]
    for each in live:
        kernel((1,), (N,), (x, y, each, N), stream=stream)
    crowded = _in_turn(kernel, [((x, y, each, N), stream) for each in live])
    later = microseconds({"ox": crowded, "driver": cases["driver, 1 stream"]})
    # This case cannot take turns with the usual one, so the driver's time links the two.
    return times | {"100,000 buffers": later["ox"] / later["driver"] * times["driver, 1 stream"]}
