"""Programs that keep several streams busy, with arrays in common."""

import itertools
from types import ModuleType

import cupy as cp
import cupyx
import numpy as np

# It takes some 100 microseconds, and leaves most of the GPU to other streams.
FILTER = """extern "C" __global__ void filter(float* x, float* weights, float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float value = x[i];
    for (int k = 0; k < 4000; ++k) value = sinf(value) + weights[k % 64];
    y[i] = value;
}"""
SHAPE, N = ((8,), (256,)), 2048


class _Filtering:
    def __init__(self, library: ModuleType, streams: int) -> None:
        self.filter, self.weights = library.RawKernel(FILTER, "filter"), cp.ones(64, np.float32)
        self.streams = [cp.cuda.Stream(non_blocking=True) for _ in range(streams)]
        self.host = cupyx.zeros_pinned(N, np.float32)

    def filtered(self, x: cp.ndarray) -> cp.ndarray:
        y = cp.empty_like(x)
        self.filter(*SHAPE, (x, self.weights, y))
        return y


class Pipeline(_Filtering):
    """Each of three streams in turn uploads a piece, filters it and downloads it."""

    def __init__(self, library: ModuleType) -> None:
        super().__init__(library, 3)
        self.lanes = itertools.cycle([(s, cupyx.empty_pinned(N, np.float32)) for s in self.streams])

    def step(self) -> None:
        stream, out = next(self.lanes)
        with stream:
            x = cp.empty(N, np.float32)
            x.set(self.host)
            self.filtered(x).get(out=out, blocking=False)


class Prefetcher(_Filtering):
    """One stream uploads and prepares the next batch while another works on this one."""

    def __init__(self, library: ModuleType) -> None:
        super().__init__(library, 2)
        self.buffers = itertools.cycle(cp.empty((4, N), np.float32))
        self.next = self.load()

    def load(self) -> cp.ndarray:
        with self.streams[1]:
            batch = next(self.buffers)
            batch.set(self.host)
            self.filter(*SHAPE, (batch, self.weights, batch))
            return batch

    def step(self) -> None:
        main, side = self.streams
        main.wait_event(side.record())
        side.wait_event(main.record())  # The buffer that comes round again is free by then.
        batch, self.next = self.next, self.load()
        with main:
            self.filtered(batch)


class Server(_Filtering):
    """Four workers, each under its own stream, read the same weights."""

    def __init__(self, library: ModuleType) -> None:
        super().__init__(library, 4)

    def step(self) -> None:
        for stream in self.streams:
            with stream:
                self.filtered(cp.zeros(N, np.float32))


class Slices(_Filtering):
    """Eight slices of one array, each under its own stream."""

    def __init__(self, library: ModuleType) -> None:
        super().__init__(library, 8)
        self.x = cp.zeros((8, N), np.float32)

    def step(self) -> None:
        for stream, row in zip(self.streams, self.x, strict=True):
            with stream:
                self.filter(*SHAPE, (row, self.weights, row))
