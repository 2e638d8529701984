"""An allocator that orders its own work with its own events, and shares memory with kernels.

A pointer and a length would not do. The allocator clears each block on a stream of its own, so a
kernel must wait for that, and the next clear must wait for the kernels. `__cuda_oxide_use__`
tells it the stream and the mode of each use, and the runtime holds a block until its work is done.
"""

import contextlib
from collections.abc import Iterator

import cuda.tile as ct
import numpy as np

import cuda_oxide_py as ox

SIZE, TILE = 1024, 256


class Block:
    """`SIZE` floats, with the events of their last write and of the reads since."""

    def __init__(self, memory: ox.DeviceBuffer) -> None:
        self.memory = memory
        self.written = ox.Event()
        self.reads: list[ox.Event] = []

    @contextlib.contextmanager
    def __cuda_oxide_use__(self, stream: ox.Stream, mode: str) -> Iterator[ox.Span]:
        for event in [self.written, *(self.reads if mode == "write" else ())]:
            stream.wait(event)
        try:
            yield ox.Span(self.memory.ptr, SIZE, np.float32)
        finally:  # the work has been enqueued by now
            if mode == "write":
                self.written, self.reads = stream.record(), []
            else:
                self.reads.append(stream.record())


class Allocator:
    """Hands out cleared blocks of one slab, and takes them back while they are still in use."""

    def __init__(self, blocks: int) -> None:
        self.stream = ox.Stream()
        slab = ox.DeviceBuffer.empty(blocks * SIZE, np.float32)
        self.free = [Block(memory) for memory in slab.chunks(SIZE)]

    def allocate(self) -> Block:
        block = self.free.pop()
        # Untracked, like any other library's work: only the block's events order it.
        with block.__cuda_oxide_use__(self.stream, "write"), ox.unsafe.untracked():
            block.memory.fill(0, stream=self.stream)
        return block

    def release(self, block: Block) -> None:
        self.free.append(block)


add_ramp = ox.RawKernel(
    """#include <oxide.cuh>
    extern "C" __global__ void add_ramp(ox::Span<float> x, float slope) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < x.size) x[i] += slope * i;
    }""",
    "add_ramp",
)


@ox.TileKernel
@ct.kernel
def square(x, y):
    t = ct.load(x, (ct.bid(0),), (TILE,))
    ct.store(y, (ct.bid(0),), t * t)


def main() -> None:
    allocator, a, b = Allocator(blocks=1), ox.Stream(), ox.Stream()
    results = ox.empty((4, SIZE), np.float32)
    for slope, row in enumerate(results, start=1):
        block = allocator.allocate()
        add_ramp((SIZE // TILE,), (TILE,), (block, slope), stream=a)
        square((SIZE // TILE,), (block, row), stream=b)
        allocator.release(block)

    np.testing.assert_array_equal(results.to_host(), np.outer(range(1, 5), range(SIZE)) ** 2)
    print("PASS: one block, cleared and reused four times across two streams, matches NumPy")


if __name__ == "__main__":
    main()
