"""Each whole program with our `RawKernel`, with CuPy's, and with CuPy's again as a control."""

import contextlib
import random
import statistics
import time
from collections.abc import Callable
from typing import Any

import cupy

import cuda_oxide_py as ox
from cuda_oxide_py.tools.bench.timing import microseconds, repeat, settle

from .whole import solvers, streams

LIBRARIES = {"ox": ox, "CuPy": cupy, "control": cupy}
PROGRAMS = (
    *(solvers.Dynamics, solvers.Field, solvers.Deconvolution),
    *(streams.Pipeline, streams.Prefetcher, streams.Server, streams.Slices),
)


def _step_times(programs: dict[str, Any], steps: int) -> dict[str, float]:
    cases = {name: repeat("step()", step=each.step) for name, each in programs.items()}
    return microseconds(cases, steps, rounds=20, finish=True)


def _peak_kib(make: Callable[[], Any]) -> float:
    pool = cupy.cuda.MemoryPool()
    with cupy.cuda.using_allocator(pool.malloc):
        program = make()
        settle()
        for _ in range(50):
            program.step()
    settle()
    return pool.total_bytes() / 1024


def with_cupy() -> dict[str, float]:
    """Microseconds for a step, and the KiB that CuPy's pool grows to."""
    figures = {}
    for kind in PROGRAMS:
        times = _step_times({name: kind(library) for name, library in LIBRARIES.items()}, 24)
        figures |= {f"{kind.__name__}, {name}": each for name, each in times.items()}
        for name in "ox", "CuPy":
            peak = _peak_kib(lambda kind=kind, name=name: kind(LIBRARIES[name]))
            figures[f"{kind.__name__}, {name} KiB"] = peak
    return figures


def traced() -> dict[str, float]:
    """Microseconds for a step, with a trace open and without. Ending the trace is not counted."""
    figures = {}
    for kind in PROGRAMS[:3]:
        program, samples = kind(ox), {"traced": list[float](), "plain": list[float]()}
        for name in random.Random(0).sample([*samples] * 40, 80):
            with ox.trace() if name == "traced" else contextlib.nullcontext():
                program.step()
                settle()
                start = time.perf_counter()
                for _ in range(25):
                    program.step()
                settle()
                samples[name].append((time.perf_counter() - start) * 1e6 / 25)
        figures |= {f"{kind.__name__}, {key}": statistics.median(it) for key, it in samples.items()}
    return figures


def with_torch() -> dict[str, float]:
    """Microseconds for a training step and for one of its launches, and its peak in KiB."""
    import torch

    from .whole.training import Training

    programs = {name: Training(library) for name, library in LIBRARIES.items()}
    figures = {f"Training, {name}": each for name, each in _step_times(programs, 4).items()}
    for name, program in programs.items():
        figures[f"launch, {name}"] = statistics.median(program.launch_seconds) * 1e6
        settle()
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_stats()["active_bytes.all.current"]
        for _ in range(4):
            program.step()
        peak = torch.cuda.memory_stats()["active_bytes.all.peak"] - before
        figures[f"Training, {name} KiB"] = peak / 1024
    return figures
