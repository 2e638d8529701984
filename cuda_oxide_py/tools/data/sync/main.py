"""Squares an array with a Tile kernel, and scales it with a SIMT kernel on another stream."""

import numpy as np
from kernels import scale, square

import cuda_oxide_py as ox

BLOCK = 256


def scaled_squares(values: np.ndarray, factor: float) -> np.ndarray:
    x = ox.asarray(values, np.float32)
    y = ox.empty(x.shape, x.dtype)
    grid = ((x.size + BLOCK - 1) // BLOCK,)
    square(grid, (x, y, BLOCK), stream=ox.Stream())
    scale(grid, (BLOCK,), (y, factor, y.size), stream=ox.Stream())  # waits for square
    return y.to_host()


if __name__ == "__main__":
    print(scaled_squares(np.arange(8), 0.5))
