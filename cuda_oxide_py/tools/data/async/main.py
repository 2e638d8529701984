"""Squares arrays with a Tile kernel and scales them with a SIMT kernel, from asyncio tasks."""

import asyncio

import numpy as np
from kernels import scale, square

import cuda_oxide_py as ox

BLOCK = 256


async def scaled_squares(values: np.ndarray, factor: float) -> np.ndarray:
    with ox.Stream():  # the default for this task only
        x = ox.asarray(values, np.float32)
        y = ox.empty(x.shape, x.dtype)
        grid = (x.size + BLOCK - 1) // BLOCK
        squaring = square.prepare(ox.LaunchConfig(grid))
        scaling = scale.prepare(ox.LaunchConfig(grid, block=BLOCK))
        await squaring.op((x, y, BLOCK)).then(lambda _: scaling.op((y, factor, y.size)))
        return await y.to_host_async()


async def for_each_factor(values: np.ndarray, factors: list[float]) -> list[np.ndarray]:
    return await asyncio.gather(*(scaled_squares(values, factor) for factor in factors))


if __name__ == "__main__":
    print(*asyncio.run(for_each_factor(np.arange(8), [0.5, 2.0])), sep="\n")
