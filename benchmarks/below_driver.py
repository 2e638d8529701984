"""Launches and batches beside `cuLaunchKernel` in a C loop.

Each time runs until the GPU is done, so that putting work off gains nothing by itself.
"""

import itertools
import random
from collections.abc import Callable

import cupy
import numpy as np

import cuda_oxide_py as ox
from cuda_oxide_py.tools.bench import launches
from cuda_oxide_py.tools.bench.launches import LAUNCH, SOURCE, N, driver_case
from cuda_oxide_py.tools.bench.timing import Case, microseconds, repeat

from .concurrency import CYCLES_PER_US

SLOW = SOURCE.replace(
    "{", f"{{ for (long long t = clock64(); clock64() - t < {10 * CYCLES_PER_US};) {{}}", 1
)
CHAIN = 64


def _driver(kernel: ox.RawKernel) -> Case:
    arrays = [cupy.zeros(N, np.float32) for _ in range(3)]
    return driver_case(kernel, arrays, [cupy.cuda.Stream(non_blocking=True)], None)


def _beside_the_driver(source: str, **options: int) -> dict[str, float]:
    kernel, args = ox.RawKernel(source, "add"), (*(ox.zeros(N, np.float32) for _ in range(3)), N)
    ours = repeat(LAUNCH, kernel=kernel, args=args, stream=ox.Stream())
    ours(100)  # The runtime chooses a route only after some launches.
    return microseconds({"ox": ours, "driver": _driver(kernel)}, finish=True, **options)


def finished_calls() -> dict[str, float]:
    """Microseconds for each kind of launch, and for those that change every time."""
    changing = repeat(
        "kernel(following(), (128,), args, stream=stream)",
        kernel=ox.RawKernel(SOURCE, "add"),
        following=itertools.cycle([(blocks,) for blocks in range(1, 8)]).__next__,
        args=(*(ox.zeros(N, np.float32) for _ in range(3)), N),
        stream=ox.Stream(),
    )
    arrays = [ox.zeros(N, np.float32) for _ in range(3)]
    other_values = repeat(
        "kernel((1,), (128,), following(), stream=stream)",
        kernel=ox.RawKernel(SOURCE, "add"),
        following=itertools.cycle([(*arrays, N - fewer) for fewer in range(7)]).__next__,
        stream=ox.Stream(),
    )
    cases = {"ox, changing grid": changing, "ox, changing arguments": other_values}
    return microseconds(launches.cases() | cases, finish=True)


def slow_kernels() -> dict[str, float]:
    """Microseconds for each of many kernels of 10 us, where the GPU is the limit."""
    return _beside_the_driver(SLOW)


def one_launch() -> dict[str, float]:
    """Microseconds from a launch on an idle device to the end of the wait for it."""
    return _beside_the_driver(SOURCE, calls=1, rounds=500)


def _batched(following: Callable[[], ox.RawKernel]) -> Case:
    """A chain in which each launch reads the last one's result, with other arrays and scalars."""
    arrays = [ox.zeros(N, np.float32) for _ in range(7)]
    links = itertools.cycle(
        [(arrays[i % 7], arrays[i % 7], arrays[(i + 1) % 7], N - i % 5) for i in range(35)]
    )

    def case(calls: int) -> None:
        with ox.batch():
            for args in itertools.islice(links, calls):
                following()((1,), (N,), args)

    return case


def batches() -> dict[str, float]:
    """Microseconds for a launch in a batch, whose four kernels repeat in a chain or never do."""
    names = "add", "add1", "add2", "add3"
    kernels = [ox.RawKernel(SOURCE.replace("add", name), name) for name in names]
    calls, rounds, draw = 32 * CHAIN, 20, random.Random(0).choices
    cases = {
        "repeated": _batched(itertools.cycle(draw(kernels, k=CHAIN)).__next__),
        "never repeated": _batched(iter(draw(kernels, k=2 * calls * rounds)).__next__),
        "driver": _driver(kernels[0]),
    }
    return microseconds(cases, calls, rounds, finish=True)
