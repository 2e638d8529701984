"""The whole solvers with only `ox.graphed` added, beside plain CuPy and a graph made by hand."""

import statistics
import time
import warnings
from collections.abc import Callable
from typing import Any

import cupy
import numpy as np

import cuda_oxide_py as ox
from cuda_oxide_py.tools.bench.timing import microseconds, repeat, settle

from .concurrency import cupy_graph
from .whole.solvers import Deconvolution, Dynamics, Field, Gradients

SOLVERS = Dynamics, Field, Deconvolution
Step = Callable[[], object]


def by_hand(solver: Any) -> Step:
    """CuPy's own graph of a step, which copies what the step rebinds back to where it was."""
    solver.step()
    before, pool = dict(vars(solver)), cupy.cuda.MemoryPool(cupy.cuda.get_allocator())

    def in_place(_: object) -> None:
        solver.step()
        for name, array in before.items():
            if getattr(solver, name) is not array:
                array[...] = getattr(solver, name)
        vars(solver).update(before)

    settle()
    with cupy.cuda.using_allocator(pool.malloc):
        graph = cupy_graph(in_place)
    return lambda kept=(solver, pool): graph.launch()


def _times(steps: dict[str, Step], calls: int = 100, rounds: int = 15) -> dict[str, float]:
    cases = {name: repeat("step()", step=step) for name, step in steps.items()}
    return microseconds(cases, calls, rounds, finish=True)


def _check_agreement(kind: type) -> None:
    ours, theirs = kind(ox), kind(cupy)
    step = ox.graphed(ours.step)
    for _ in range(10):
        step(), theirs.step()
    assert step.replays, step.reason
    for name, array in vars(theirs).items():
        if isinstance(array, cupy.ndarray):  # The dynamics' atomic sums come in any order.
            limit = 1e-3 if kind is Dynamics else 0
            np.testing.assert_allclose(getattr(ours, name).get(), array.get(), limit, limit)


def speed() -> dict[str, float]:
    """Microseconds for a step."""
    figures = {}
    for kind in *SOLVERS, Gradients:
        _check_agreement(kind)
        steps = {"graphed": ox.graphed(kind(ox).step), "CuPy": kind(cupy).step}
        if kind is not Gradients:  # CuPy refuses to capture cuSPARSE and cuBLAS.
            steps["by hand"] = by_hand(kind(cupy))
        figures |= {f"{kind.__name__}, {name}": it for name, it in _times(steps).items()}
    return figures


class Counting(Field):
    """It counts its steps in Python, so it cannot be replayed."""

    steps = 0

    def step(self) -> None:
        super().step()
        self.steps += 1


def no_loss() -> dict[str, float]:
    """Microseconds for a step where a graph cannot help. Both sides have our kernel."""
    programs = {f"{side}": lambda side=side: Deconvolution(ox, side) for side in (2048, 4096)}
    figures = {}
    for label, make in (programs | {"counting": lambda: Counting(ox)}).items():
        with warnings.catch_warnings(action="ignore", category=ox.PerformanceWarning):
            times = _times({"graphed": ox.graphed(make().step), "plain": make().step}, 30, 20)
        figures |= {f"{label}, {name}": it for name, it in times.items()}
    return figures


def _finished_after(step: Step, calls: int) -> float:
    settle()
    start = time.perf_counter()
    for _ in range(calls):
        step()
    cupy.cuda.runtime.deviceSynchronize()
    return (time.perf_counter() - start) * 1e6


def first_calls() -> dict[str, float]:
    """Microseconds for the first 30 calls of a function, once its kernels are loaded."""
    figures = {}
    for kind in *SOLVERS, Gradients:
        samples: dict[str, list[float]] = {"graphed": [], "CuPy": []}
        for _ in range(7):
            ours, theirs = kind(ox), kind(cupy)
            ours.step(), theirs.step()
            samples["graphed"].append(_finished_after(ox.graphed(ours.step), 30))
            samples["CuPy"].append(_finished_after(theirs.step, 30))
        figures |= {
            f"{kind.__name__}, {name}": statistics.median(it) for name, it in samples.items()
        }
    return figures


def _captured(solver: Any) -> Step:
    solver.step()
    with ox.capture() as graph:
        solver.step()
    return graph.launch


def _peak_kib(kind: type, library: Any, speed_up: Callable[[Any], Step]) -> float:
    ox.reclaim.drain()
    cupy.fft.config.get_plan_cache().clear()
    pool = cupy.cuda.MemoryPool()
    with cupy.cuda.using_allocator(pool.malloc):
        step = speed_up(kind(library))
        for _ in range(20):
            step()
    settle()
    return pool.total_bytes() / 1024


def memory() -> dict[str, float]:
    """The KiB that the pool grows to. It may be 1.25 times CuPy's, and what a step rebinds."""
    figures = {}
    for kind in SOLVERS:
        solver, name = kind(cupy), kind.__name__
        before = dict(vars(solver))
        solver.step()
        rebound = sum(it.nbytes for key, it in vars(solver).items() if it is not before[key])
        theirs = figures[f"{name}, by hand"] = _peak_kib(kind, cupy, by_hand)
        figures[f"{name}, allowance"] = 1.25 * theirs + rebound / 1024
        figures[f"{name}, graphed"] = _peak_kib(kind, ox, lambda it: ox.graphed(it.step))
        figures[f"{name}, captured"] = _peak_kib(kind, ox, _captured)
    return figures
