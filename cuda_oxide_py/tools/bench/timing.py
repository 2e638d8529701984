"""Times differ between machines and minutes, so the cases take turns and only ratios count.

A case is quicker or slower for what ran before it, so the turns are shuffled.
"""

import random
import statistics
import time
import timeit
from collections.abc import Callable, Mapping

import cupy

from ...submit.events import synchronize

BURST = 400  # fewer than the driver queues before it blocks, so this is host time alone

Case = Callable[[int], object]


def settle() -> None:
    cupy.cuda.runtime.deviceSynchronize()
    synchronize()


def microseconds(
    cases: Mapping[str, Case], calls: int = BURST, rounds: int = 30, finish: bool = False
) -> dict[str, float]:
    """The median time per call of each `case(calls)`; with `finish`, until the GPU is done."""
    samples: dict[str, list[float]] = {name: [] for name in cases}
    shuffled = random.Random(0).sample
    for _ in range(2 + rounds):
        for name, case in shuffled(list(cases.items()), len(cases)):
            settle()
            start = time.perf_counter()
            case(calls)
            if finish:
                cupy.cuda.runtime.deviceSynchronize()
            samples[name].append((time.perf_counter() - start) / calls * 1e6)
    settle()
    return {name: statistics.median(times[2:]) for name, times in samples.items()}


def repeat(statement: str, **names: object) -> Case:
    """A case that runs a statement in a bare loop, with no call around it."""
    return timeit.Timer(statement, "import gc; gc.enable()", globals=names).timeit
