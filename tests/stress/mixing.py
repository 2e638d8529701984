"""One operation as a SIMT kernel, as a Tile kernel and in NumPy.

Two mixes do not commute, and none forgets the old target, so a wrong order stays visible.
"""

import cuda.tile as ct
import numpy as np

import cuda_oxide_py as ox

MASK = (1 << 24) - 1
THREADS = 32
TILE_ROWS, TILE_COLUMNS = 4, 16

simt_mix = ox.RawKernel(
    """
extern "C" __global__ void mix(
    int* target, int* source, int rows, int columns, int target_row, int target_column,
    int source_row, int source_column, int salt, int delay_cycles
) {
    for (long long start = clock64(); clock64() - start < delay_cycles;) {}
    for (int i = threadIdx.x; i < rows * columns; i += blockDim.x) {
        int row = i / columns, column = i % columns;
        unsigned from = source[row * source_row + column * source_column];
        int* to = target + row * target_row + column * target_column;
        *to = (5u * *to + 2u * from + salt) & 0xFFFFFF;
    }
}
""",
    "mix",
)


simt_count = ox.RawKernel(
    """
extern "C" __global__ void count(int* target, int row, int column, int amount) {
    atomicAdd(target + (int)blockIdx.x * row + (int)threadIdx.x * column, amount);
}
""",
    "count",
)

_INDIRECT = """
struct Window { int* data; int row, column; };
__device__ int carried[SLOTS];
extern "C" {
__global__ void carry(const int* source, int slot, int delay_cycles) {
    for (long long start = clock64(); clock64() - start < delay_cycles;) {}
    carried[slot] = *source;
}
__global__ void deliver(int* target, int slot) { *target = (5u * *target + carried[slot]) & MASK; }
__global__ void hidden(unsigned long long target, int* source) {
    *(int*)target = (5u * *(int*)target + *source) & MASK;
}
__global__ void gather(Window target, int** sources, int count) {
    int* to = target.data + (int)blockIdx.x * target.row + (int)threadIdx.x * target.column;
    for (int i = 0; i < count; i++) *to = (5u * *to + *sources[i]) & MASK;
}
}"""
SLOTS = 1 << 16
# These reach memory through a variable, a struct, a list and an integer.
indirect = ox.RawModule(_INDIRECT, options=(f"-DSLOTS={SLOTS}", f"-DMASK={MASK}"))


@ox.TileKernel
@ct.kernel
def tile_mix(target, source, salt):
    index, shape = (ct.bid(0), 0), (TILE_ROWS, TILE_COLUMNS)
    mixed = 5 * ct.load(target, index, shape) + 2 * ct.load(source, index, shape) + salt
    ct.store(target, index, mixed & MASK)


def host_mix(target, source, salt, times=1):
    for _ in range(times):
        target[...] = (5 * target + 2 * source + salt) & MASK


def host_gather(target, *sources):
    for source in sources:
        target[...] = (5 * target + source) & MASK


def layout(target, source):
    """The SIMT kernel's shape and strides, for anything that has NumPy's."""
    return (*target.shape, *[stride // 4 for stride in target.strides + source.strides])


def mix(target, source, salt, stream=None, delay_cycles=0):
    arrays = ox.arg(target, strided=True), ox.arg(source, strided=True)
    scalars = (*layout(target, source), salt, delay_cycles)
    simt_mix((1,), (THREADS,), arrays + scalars, stream=stream)


def count(target, like, amount, stream):
    """Add to every element atomically, which commutes with other counts and with nothing else.

    `like` has the target's layout in NumPy's terms, which a PyTorch tensor does not give.
    """
    rows, columns, *strides = layout(like, like)[:4]
    argument = ox.arg(target, "atomic", strided=True)
    simt_count((rows,), (columns,), (argument, *strides, amount), stream=stream)


def delay(stream, cycles):
    """Keep a stream busy. On a GPU a race only shows if the earlier work is slow."""
    with ox.unsafe.untracked():
        simt_mix((1,), (1,), (None, None, *[0] * 7, cycles), stream=stream)


def load():
    """Load every kernel ahead, since a load waits for the GPU and so hides races."""
    delay(None, 0)
    simt_count.compile()
    indirect.compile()
    target, source = (np.empty((TILE_ROWS, TILE_COLUMNS), np.int32) for _ in range(2))
    tile_mix.compile((target, source, 1))
    tile_mix.compile((target, target, 1))
    ox.synchronize()
