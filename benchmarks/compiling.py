"""Compiling, loading from the cache, and the analysis of what kernels touch."""

import random
import statistics
import time
import uuid

import cupy

import cuda_oxide_py as ox
from cuda_oxide_py.compiler.ptx.analysis import analyse
from cuda_oxide_py.launch.simt import loading

from .programs import STENCILS


def _unseen(copies: int = 1) -> tuple[str, str]:
    """Source that no cache has seen, and the name of one kernel in it."""
    marks = [uuid.uuid4().hex for _ in range(copies)]
    parts = (STENCILS.replace("heat", f"h{m}").replace("poisson", f"p{m}") for m in marks)
    return "\n".join(parts), f"h{marks[0]}"


def first_compile() -> dict[str, float]:
    """Milliseconds to compile and load a kernel, and then to load it from the disk cache."""
    samples: dict[str, list[float]] = {}
    for turn in range(15):
        for name, library in random.Random(turn).sample([("ox", ox), ("CuPy", cupy)], 2):
            code, kernel = _unseen()
            for label in name, f"{name}, cached":
                cupy.clear_memo()
                loading._loaded = type(loading._loaded)()
                start = time.perf_counter()
                library.RawKernel(code, kernel).compile()
                samples.setdefault(label, []).append((time.perf_counter() - start) * 1e3)
    return {name: statistics.median(times) for name, times in samples.items()}


def analysis() -> dict[str, float]:
    """Milliseconds for a module of 20 kernels and of 200, and for one kernel of each length."""

    def long_kernel(lines: int) -> tuple[str, str]:
        body = "".join(f"y[i + {k}] += x[at[i + {k}]];" for k in range(lines))
        head = 'extern "C" __global__ void k(float* x, long* at, float* y)'
        return f"{head} {{ int i = threadIdx.x; {body} }}", "k"

    cases = {"20 kernels": _unseen(10), "200 kernels": _unseen(100)}
    cases |= {"100 lines": long_kernel(100), "1,000 lines": long_kernel(1000)}
    times = {}
    for name, arguments in cases.items():
        ptx, samples = ox.RawKernel(*arguments).ptx or "", []
        for _ in range(5):
            start = time.perf_counter()
            analyse(ptx)
            samples.append((time.perf_counter() - start) * 1e3)
        times[name] = min(samples)
    return times
