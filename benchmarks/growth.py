"""Costs that must not grow with the size of a program, or with what other threads are doing."""

import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import cupy
import numpy as np

import cuda_oxide_py as ox
from cuda_oxide_py.tools.bench.launches import SOURCE, N
from cuda_oxide_py.tools.bench.timing import BURST, microseconds, settle

from .concurrency import CYCLES_PER_US, SPIN


def _seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def _graph_cost(kernel: ox.RawKernel, nodes: int, wide: bool) -> float:
    """A wide graph reads a whole matrix and then writes each row. A deep one is a single chain."""
    matrix, x = ox.zeros((nodes, N), np.float32), ox.zeros(N, np.float32)
    targets = list(matrix) if wide else [matrix[0]] * nodes
    settle()
    start = time.perf_counter()
    with ox.capture() as graph:
        kernel((1,), (N,), (matrix, matrix, x, N))
        for target in targets:
            kernel((1,), (N,), (x, x, target, N))
    for _ in range(2):
        graph.launch()
        ox.synchronize()
    return (time.perf_counter() - start) / nodes * 1e6


def large_graphs() -> dict[str, float]:
    """Microseconds for each node, to capture a graph and replay it twice."""
    kernel = ox.RawKernel(SOURCE, "add")
    _graph_cost(kernel, 500, True)
    return {
        f"{nodes:,} {shape}": _graph_cost(kernel, nodes, shape == "wide")
        for shape in ("wide", "deep")
        for nodes in (5_000, 50_000)
    }


def columns() -> dict[str, float]:
    """Host microseconds for each node, to capture and to replay a fill of each column."""

    def costs(count: int) -> dict[str, float]:
        views = list(ox.zeros((64, count), np.float32).T)

        def capture() -> ox.Graph:
            with ox.capture() as graph:
                for column in views:
                    column.fill(1)
            return graph

        graph = capture()
        cases = {"capture": lambda _: capture(), "replay": lambda _: graph.launch()}
        times = microseconds(cases, calls=count, rounds=5)
        return {f"{what} of {count:,}": time for what, time in times.items()}

    return costs(400) | costs(4_000)


def crowds() -> dict[str, float]:
    """Host microseconds for each node, to capture atomic updates and then as many readers."""
    kernel, x = ox.RawKernel(SOURCE, "add"), ox.zeros(N, np.float32)
    total, outputs = ox.zeros(N, np.float32), list(ox.zeros((2_000, N), np.float32))

    def capture(nodes: int) -> None:
        with ox.capture():
            for _ in range(nodes // 2):
                kernel((1,), (N,), (x, x, ox.arg(total, "atomic"), N))
            for out in outputs[: nodes // 2]:
                kernel((1,), (N,), (total, x, out, N))

    return {f"{n:,}": microseconds({"": capture}, 2 * n, rounds=5)[""] for n in (200, 2_000)}


def parallel_compiles() -> dict[str, float]:
    """Milliseconds for eight threads to compile a kernel each, which no cache has seen."""

    def compile_eight(kind: type) -> float:
        kernels = [kind(f"{SOURCE} // {uuid.uuid4()}", "add") for _ in range(8)]
        with ThreadPoolExecutor(8) as threads:
            return 1e3 * _seconds(lambda: list(threads.map(kind.compile, kernels)))

    rounds = [(compile_eight(ox.RawKernel), compile_eight(cupy.RawKernel)) for _ in range(7)]
    return {name: median(each[i] for each in rounds) for i, name in enumerate(["ox", "CuPy"])}


def blocked_stream() -> dict[str, float]:
    """Microseconds for a launch on an idle stream, while the driver blocks another thread."""
    kernel, raw = ox.RawKernel(SOURCE, "add"), cupy.RawKernel(SPIN, "spin")
    mine, other = ((*(ox.zeros(N, np.float32) for _ in range(3)), N) for _ in range(2))
    idle, full, x = ox.Stream(), cupy.cuda.Stream(non_blocking=True), cupy.zeros(N, np.float32)
    launched = []

    def launch_cost() -> float:
        idle.synchronize()
        start = time.perf_counter()
        for _ in range(BURST):
            kernel((1,), (N,), mine, stream=idle)
        return (time.perf_counter() - start) / BURST * 1e6

    def fill_the_queue() -> None:
        raw((1,), (1,), (x, 1_000_000 * CYCLES_PER_US), stream=full)
        for _ in range(800):
            raw((1,), (1,), (x, 0), stream=full)
        for _ in range(500):  # The driver blocks in one of these, before our own cap is reached.
            kernel((1,), (N,), other, stream=full)
            launched.append(None)

    raw.compile()
    usual = median(launch_cost() for _ in range(30))
    filler = threading.Thread(target=fill_the_queue)
    filler.start()
    time.sleep(0.2)
    stuck_at, beside = len(launched), median(launch_cost() for _ in range(30))
    still_stuck = 0 < stuck_at == len(launched) < 500
    filler.join()
    settle()
    if not still_stuck:
        raise RuntimeError(
            f"the driver did not block the other thread; it made {stuck_at} launches"
        )
    return {"usual": usual, "beside": beside}


def busy_thread() -> dict[str, float]:
    """Launches a second from four threads together, while a fifth runs Python without a pause."""

    def rate(kernel: Callable[..., None], zeros: Callable[..., object], new_stream: type) -> float:
        def launch(_: int) -> int:
            args = (*(zeros(N, np.float32) for _ in range(3)), np.int32(N))
            count, stream = 0, new_stream()
            while not ended.wait(0):
                kernel((1,), (N,), args, stream=stream)
                count += 1
            return count

        ended = threading.Event()
        with ThreadPoolExecutor(4) as threads:
            counts, end = threads.map(launch, range(4)), time.perf_counter() + 1
            while time.perf_counter() < end:
                pass
            ended.set()
            return sum(counts)

    kernel, raw = ox.RawKernel(SOURCE, "add"), cupy.RawKernel(SOURCE, "add")
    kernel.compile()
    raw.compile()
    return {
        "ox": rate(kernel, ox.zeros, ox.Stream),
        "CuPy": rate(raw, cupy.zeros, cupy.cuda.Stream),
    }


def in_flight() -> dict[str, float]:
    """Microseconds to allocate, launch and drop, with few and with many submissions pending."""
    kernel, x = ox.RawKernel(SOURCE, "add"), ox.zeros(N, np.float32)
    kernel.compile()
    streams, gate = [ox.Stream() for _ in range(8)], ox.Stream()

    def cost(count: int) -> float:
        ox.reclaim.drain()  # Spare blocks would serve all of the few, and only some of the many.
        with ox.testing.hold(gate):
            x.fill(1, stream=gate)
            start = time.perf_counter()
            for index in range(count):
                stream = streams[index % 8]
                out = ox.empty(N * (1 + index % 61), np.float32, stream=stream)
                kernel((1,), (N,), (x, x, out, N), stream=stream)
            return (time.perf_counter() - start) / count * 1e6

    return {f"{count:,}": median(cost(count) for _ in range(5)) for count in (400, 3_200)}
