"""Runs the blocks of a Tile kernel, one at a time."""

import itertools
import random
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from ...compiler.tile_ir import Block, Op
from ...driver.code import Dim3
from ..arena import arena
from ..checks import UserLaunch, current_launch
from ..function import Fault
from ..shuffle import shuffle
from .checks import Checker, Finding
from .memory import Launch


def _operations(body: Block) -> Iterator[Op]:
    for op in body.ops:
        yield op
        for inner in op.blocks:
            yield from _operations(inner)


def _indices(grid: Dim3, body: Block) -> Iterable[Dim3]:
    indices = ((x, y, z) for z, y, x in itertools.product(*map(range, reversed(grid))))
    # A block that waits for an earlier one would never end if it came first.
    if (seed := shuffle.draw()) and not any(
        op.code == "loop" and op.operands["start"] is None for op in _operations(body)
    ):
        shuffled = list(indices)
        random.Random(seed).shuffle(shuffled)
        return shuffled
    return indices


def run_grid(name: str, body: Block, launch: Launch, run_block: Callable[[], None]) -> None:
    """Call `run_block` with each index in `launch.block`. Raises `Fault`."""
    call = current_launch.get() or UserLaunch()
    if call.checks or arena().marking:
        guesses = any(op.code == "tile_atomic_cas" for op in _operations(body))
        launch.checker = Checker(launch.arrays, call, guesses)
    with np.errstate(all="ignore"):  # a device wraps and overflows in silence
        for block in _indices(launch.grid, body):
            launch.block = block
            if launch.checker:
                launch.checker.begin_block(block)
            try:
                run_block()
            except Fault as fault:
                fails = f" fails the {fault.check} check" if isinstance(fault, Finding) else ""
                raise Fault(f"{name}{fails}, block {block}: {fault}") from None
