"""Parallelism found from the data, in graphs and eagerly, and the cost of awaiting."""

import asyncio
import itertools
import statistics
import threading
import time
from collections.abc import Callable

import cupy
import numpy as np

import cuda_oxide_py as ox
from cuda_oxide_py.tools.bench.launches import LAUNCH, SOURCE, N
from cuda_oxide_py.tools.bench.timing import microseconds, repeat

SPIN = """extern "C" __global__ void spin(float* x, long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {}
    x[threadIdx.x] += 1;
}"""
CYCLES_PER_US = 1900
CHAINS, LINKS = 16, 8


def cupy_graph(body: Callable[[cupy.cuda.Stream], None]) -> cupy.cuda.Graph:
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        body(stream)
        return stream.end_capture()


def chains() -> dict[str, float]:
    """Microseconds for 16 chains of 8 kernels of about 19 us, written one after another."""
    kernel, raw, cycles = (
        ox.RawKernel(SPIN, "spin"),
        cupy.RawKernel(SPIN, "spin"),
        18 * CYCLES_PER_US,
    )
    mine = [ox.zeros(N, np.float32) for _ in range(CHAINS)]
    theirs = [cupy.zeros(N, np.float32) for _ in range(CHAINS)]
    kernel.compile()
    raw.compile()

    def program(launch: Callable[..., None], arrays: list) -> None:
        for x in arrays:
            for _ in range(LINKS):
                launch((1,), (N,), (x, cycles))

    def forked(origin: cupy.cuda.Stream) -> None:
        start, ends = origin.record(), []
        for x, branch in zip(theirs, branches, strict=True):
            branch.wait_event(start)
            with branch:
                program(raw, [x])
            ends.append(branch.record())
        for end in ends:
            origin.wait_event(end)

    def under(policy: ox.scheduling.Policy) -> Callable[[int], None]:
        def case(calls: int) -> None:
            with policy:
                for _ in range(calls):
                    program(kernel, mine)

        return case

    def batched(calls: int) -> None:
        with ox.batch():
            for _ in range(calls):
                program(kernel, mine)

    branches = [cupy.cuda.Stream(non_blocking=True) for _ in range(CHAINS)]
    with ox.capture() as graph:
        program(kernel, mine)
    graphs = {
        "ox graph": (graph, ox.Stream()),
        "CuPy graph": (cupy_graph(lambda _: program(raw, theirs)), branches[0]),
        "forked graph": (cupy_graph(forked), branches[0]),
    }
    replays = {name: repeat("g.launch(s)", g=g, s=s) for name, (g, s) in graphs.items()}
    eager = {
        "Dataflow": under(ox.scheduling.Dataflow(CHAINS)),
        "one stream": under(ox.scheduling.SingleStream()),
        "batch": batched,
    }
    return microseconds(replays | eager, calls=10, rounds=10, finish=True)


def replay_cost() -> dict[str, float]:
    """Host microseconds to replay a chain over 100 buffers."""
    kernel, raw = ox.RawKernel(SOURCE, "add"), cupy.RawKernel(SOURCE, "add")
    kernel.compile()
    raw.compile()

    def chain(launch: Callable[..., None], arrays: list) -> None:
        for before, after in itertools.pairwise(arrays):
            launch((1,), (N,), (before, before, after, np.int32(N)))

    mine = [ox.zeros(N, np.float32) for _ in range(100)]
    theirs = [cupy.zeros(N, np.float32) for _ in range(100)]
    with ox.capture() as graph:
        chain(kernel, mine)
    peer, stream = cupy_graph(lambda _: chain(raw, theirs)), ox.Stream()
    cases = {
        "ox": repeat("g.launch(s)", g=graph, s=stream),
        "CuPy": repeat("g.launch(s)", g=peer, s=cupy.cuda.Stream(non_blocking=True)),
        "one launch": repeat(LAUNCH, kernel=kernel, args=(*mine[:3], N), stream=stream),
    }
    times = microseconds(cases, calls=32)
    return times | {"CuPy plus one launch": times["CuPy"] + times["one launch"]}


def wake_up() -> dict[str, float]:
    """Microseconds from a launch to running again, beyond what a blocking wait takes."""
    kernel, stream, x = ox.RawKernel(SPIN, "spin"), ox.Stream(), ox.zeros(N, np.float32)

    async def blocking() -> None:
        stream.synchronize()

    async def measure(cycles: int) -> dict[str, float]:
        ways = {
            "blocking": blocking,
            "await": lambda: stream,
            "to_thread": lambda: asyncio.to_thread(stream.synchronize),
        }
        samples: dict[str, list[float]] = {name: [] for name in ways}
        for _ in range(100):
            for name, wait in ways.items():
                start = time.perf_counter()
                kernel((1,), (N,), (x, cycles), stream=stream)
                await wait()
                samples[name].append((time.perf_counter() - start) * 1e6)
        medians = {name: statistics.median(times) for name, times in samples.items()}
        return {name: medians[name] - medians["blocking"] for name in ("await", "to_thread")}

    short, long = (asyncio.run(measure(us * CYCLES_PER_US)) for us in (200, 1800))
    return short | {f"{name}, 1.8 ms kernel": time for name, time in long.items()}


def many_tasks() -> dict[str, float]:
    """1,000 tasks that await at once: how many finish, and the most threads in the process."""
    launch = ox.RawKernel(SPIN, "spin").prepare(ox.LaunchConfig(1, N))
    arrays = [ox.zeros(N, np.float32) for _ in range(1000)]
    threads = []

    async def task(x: ox.Tensor) -> None:
        await launch.op((x, 2000 * CYCLES_PER_US))
        threads.append(threading.active_count())

    async def main() -> None:
        with ox.scheduling.RoundRobin(8):
            await asyncio.gather(*map(task, arrays))

    asyncio.run(main())
    return {"tasks": len(arrays), "finished": len(threads), "threads": max(threads)}
