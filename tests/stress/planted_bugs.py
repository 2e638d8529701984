"""Kernels with one bug each, written together with their corrected twins.

`«wrong|right»` is where the two differ, and a line that ends in `//!` is one that the finding must
name. Every kernel has the same parameters, which `launch` describes.
"""

# ruff: noqa: E501
import re
from typing import NamedTuple

import numpy as np

import cuda_oxide_py as ox

N = 256
PRELUDE = """#include <cooperative_groups.h>
namespace cg = cooperative_groups;
struct Padded { char tag; int value; };
__device__ int total;
"""


class Bug(NamedTuple):
    check: str
    what: str
    words: str  # A pattern that the finding must match.
    body: str
    grid: int = 1
    block: int = 64
    cluster: int | None = None
    cooperative: bool = False
    parameters: str = "const int* x, int* y, int* empty, int* flags"
    in_place: bool = False  # Whether the launch with the bug passes `y` for `x` too.


# fmt: off
BUGS = {
    "neighbour": Bug("races", "No barrier before reading a neighbour's shared element", r"`s\[\d+\]` of the shared", """
        __shared__ int s[64];
        s[t] = x[t]; //!
        «|__syncthreads();»
        y[t] = t ? s[t - 1] : 0; //!"""),
    "reverse": Bug("races", "The same, where the read comes first and finds nothing written", r"`s\[\d+\]`", """
        extern __shared__ int s[];
        s[t] = x[t]; //!
        «|__syncthreads();»
        y[t] = s[63 - t]; //!"""),
    "histogram": Bug("races", "`+=` on a shared histogram", r"`s\[[0-3]\]`", """
        __shared__ int s[4];
        if (t < 4) s[t] = 0;
        __syncthreads();
        «s[t % 4] += 1;|atomicAdd(&s[t % 4], 1);» //!
        __syncthreads();
        if (t < 4) y[t] = s[t];"""),
    "counter": Bug("races", "`+=` on a global counter from 200 blocks", r"`y\[0\]` of parameter 2", """
        if (!t) «*y += 1;|atomicAdd(y, 1);» //!""", grid=200),
    "reuse": Bug("races", "No barrier between reading shared memory and using it again", r"`s\[0\]`", """
        __shared__ int s[64];
        s[t] = x[t];
        __syncthreads();
        int v = s[0]; //!
        «|__syncthreads();»
        s[t] = -1; //!
        __syncthreads();
        y[t] = v + s[63 - t];"""),
    "tree": Bug("races", "A tree reduction with no barrier in its loop", r"`s\[\d+\]`", """
        __shared__ int s[64];
        s[t] = x[t];
        __syncthreads();
        for (int step = 32; step; step /= 2) {
            if (t >= step) return;
            s[t] += s[t + step]; //!
            «|__syncthreads();»
        }
        *y = s[0];"""),
    "tiles": Bug("races", "A tiled loop that loads the next tile too early", r"`tile\[\d+\]`", """
        __shared__ int tile[64];
        int sum = 0;
        for (int start = 0; start < 256; start += 64) {
            tile[t] = x[start + t]; //!
            __syncthreads();
            for (int k = 0; k < 64; k++) sum += tile[k]; //!
            «|__syncthreads();»
        }
        y[t] = sum;"""),
    "stencil": Bug("races", "A stencil that works in place", r"`y\[\d+\]`", """
        if (i && i < 255) «y|empty»[i] = y[i - 1] + y[i + 1]; //!""", grid=4),
    "across_blocks": Bug("races", "`__syncthreads` where a grid barrier is needed", r"`flags\[\d+\]`", """
        flags[i] = i; //!
        «__syncthreads();|cg::this_grid().sync();»
        y[i] = flags[255 - i]; //!""", grid=4, cooperative=True),
    "cluster": Bug("races", "`__syncthreads` where a cluster barrier is needed", "shared variable `own`", """
        __shared__ int own;
        auto cluster = cg::this_cluster();
        cluster.sync();
        if (!t) own = blockIdx.x; //!
        «__syncthreads();|cluster.sync();»
        y[i] = *cluster.map_shared_rank(&own, !cluster.block_rank()); //!
        cluster.sync();""", grid=4, cluster=2),
    "lockstep": Bug("races", "A volatile warp reduction that relies on lockstep", r"`s\[\d+\]`", """
        __shared__ volatile int s[64];
        s[t] = x[t];
        __syncthreads();
        if (t >= 32) return;
        for (int step = 16; step; step /= 2) {
            int v = s[t] + s[t + step]; //!
            «|__syncwarp();»
            s[t] = v; //!
            «|__syncwarp();»
        }
        if (!t) *y = s[0];"""),
    "other_warp": Bug("races", "`__syncwarp` where the data comes from another warp", r"`s\[[01]\]`", """
        __shared__ int s[2];
        int v = x[t];
        for (int step = 16; step; step /= 2) v += __shfl_down_sync(~0u, v, step);
        if (t % 32 == 0) s[t / 32] = v; //!
        «__syncwarp();|__syncthreads();»
        if (!t) *y = s[0] + s[1]; //!"""),
    "half_warp": Bug("races", "A warp mask that leaves out the lane with the data", r"`s\[\d+\]`", """
        __shared__ int s[64];
        s[t] = x[t]; //!
        __syncwarp(t % 32 < 16 ? 0xFFFF : 0xFFFF0000);
        y[t] = s[t ^ «16|8»]; //!"""),
    "no_fence": Bug("races", "A volatile flag with no fence before it", r"`y\[0\]`", """
        volatile int* ready = flags;
        if (i == 64) {
            *y = 7; //!
            «|__threadfence();»
            *ready = 1;
        } else if (i == 0) {
            while (!*ready) {}
            y[1] = *y; //!
            *flags = 0;
        }""", grid=2),
    "late_write": Bug("races", "Data written after the fence of its flag", r"`y\[0\]`", """
        if (i == 0) {
            «__threadfence(); *y = 7;|*y = 7; __threadfence();» //!
            atomicExch(flags, 1);
        } else if (i == 64) {
            while (!atomicAdd(flags, 0)) {}
            y[1] = *y; //!
        }""", grid=2),
    "block_fence": Bug("races", "A block's fence for a flag that another block reads", r"`y\[0\]`", """
        if (i == 0) {
            *y = 7; //!
            «__threadfence_block();|__threadfence();»
            atomicExch(flags, 1);
        } else if (t == 1) {
            while (!atomicAdd(flags, 0)) {}
            y[i] = *y; //!
        }""", grid=2),
    "last_block": Bug("races", "The last block sums results that had no fence", r"`empty\[\d+\]`", """
        __shared__ bool last;
        empty[i] = x[i]; //!
        «|__threadfence();»
        __syncthreads();
        if (!t) last = atomicAdd(flags, 1) == gridDim.x - 1;
        __syncthreads();
        if (last) y[t] = empty[t] + empty[64 + t] + empty[128 + t] + empty[192 + t]; //!""", grid=4),
    "lock": Bug("races", "A spin lock that is given up with no fence", r"`y\[0\]`", """
        while (atomicCAS(flags, 0, 1)) {}
        *y += 1; //!
        «|__threadfence();»
        atomicExch(flags, 0);""", grid=4),
    "two_locks": Bug("races", "Two locks for one variable", "module variable `total`", """
        int* lock = flags + «blockIdx.x % 2|0»;
        while (atomicCAS(lock, 0, 1)) {}
        total += 1; //!
        __threadfence();
        atomicExch(lock, 0);""", grid=4),
    "own_barrier": Bug("races", "A grid barrier of atomics that lets threads run ahead", r"`empty\[\d+\]`", """
        empty[i] = i; //!
        __syncthreads();
        if (!t) {
            __threadfence();
            atomicAdd(flags, 1);
            while (*(volatile int*)flags < 4) {}
        }
        «|__syncthreads();»
        y[i] = empty[255 - i]; //!""", grid=4, cooperative=True),
    "zeroing": Bug("races", "One block zeroes a sum that all blocks add to", r"`y\[0\]`", """
        if (!i) *y = 0; //!
        «__syncthreads();|cg::this_grid().sync();»
        atomicAdd(y, x[i]); //!""", grid=4, cooperative=True),
    "slot": Bug("races", "A slot read from a counter, apart from the atomic", r"`flags\[0\]`", """
        int slot = «*flags; atomicAdd(flags, 1);|atomicAdd(flags, 1);» //!
        y[slot] = i;""", grid=4),
    "maximum": Bug("races", "A maximum by test and store", r"`y\[0\]`", """
        int old = *y; //!
        while (x[i] > old) «*y = old = x[i];|old = atomicCAS(y, old, x[i]);» //!""", grid=4),
    "winner": Bug("races", "Threads store different values in one element", r"`y\[0\]`", """
        if (x[i] % 7 == 3) *y = «i|1»; //!""", grid=4),
    "volatile_sum": Bug("races", "`volatile` where an atomic is needed", r"`y\[0\]`", """
        «*(volatile int*)y += 1;|atomicAdd(y, 1);» //!""", grid=4),
    "bytes": Bug("races", "Threads pack their bytes by rewriting a whole word", r"`y\[\d+\]`", """
        «y[t / 4] += 1 << t % 4 * 8;|((char*)y)[t] = 1;» //!"""),
    "in_branch": Bug("races", "A barrier that half of a block goes past", "a barrier diverges", """
        if («t < 32|blockIdx.x == 0») __syncthreads(); //!
        y[t] = 1;"""),
    "two_barriers": Bug("races", "A barrier in each arm of a branch", "a barrier diverges", """
        if («t|blockIdx.x» % 2) {
            __syncthreads(); //!
            y[i] = 1;
        } else {
            __syncthreads(); //!
        }""", grid=2),
    "uneven_loop": Bug("races", "A barrier in a loop whose length differs by thread", "a barrier diverges", """
        for (int k = «t|0»; k < 100; k += 64) __syncthreads(); //!"""),

    "atomic_max": Bug("uninit", "`atomicMax` into `ox.empty`", r"`empty\[0\]` of parameter 3", """
        atomicMax(«empty|y», t); //!"""),
    "accumulate": Bug("uninit", "`+=` into `ox.empty`", r"`empty\[\d+\]`", """
        empty[t] «+=|=» x[t]; //!"""),
    "shared_sum": Bug("uninit", "A shared sum that nobody zeroes", "shared variable `sum`", """
        __shared__ int sum;
        «|if (!t) sum = 0;»
        __syncthreads();
        atomicAdd(&sum, x[t]); //!
        __syncthreads();
        if (!t) *y = sum;"""),
    "short_tile": Bug("uninit", "The tail of a shared tile is never filled", r"`s\[(5\d|6\d)\]`", """
        __shared__ int s[64];
        if (t < 50) s[t] = x[t]; «|else s[t] = 0;»
        __syncthreads();
        y[t] = s[63 - t]; //!"""),
    "first_block": Bug("uninit", "Only the first block fills its shared table", r"`s\[\d+\]`", """
        extern __shared__ int s[];
        if («i|t» < 64) s[t] = t;
        __syncthreads();
        y[i] = s[63 - t]; //!""", grid=4),
    "field": Bug("uninit", "A struct's field is never set, as its padding need not be", r"`empty\[\d*[13579]\]`", """
        Padded* records = (Padded*)empty;
        records[t].tag = 1; «|records[t].value = 2;»
        __syncthreads();
        y[t] = records[63 - t].value; //!"""),

    "past_row": Bug("bounds", "`i <= n` on the first row of a matrix", r"`y\[256\]` is outside parameter 2, which has 256 elements", """
        if (i «<=|<» 256) y[i] = 1; //!""", grid=5),
    "before_row": Bug("bounds", "A left neighbour of the first element", r"`x\[-1\]` is outside parameter 1", """
        y[t] = «|t &&» x[t - 1]; //!"""),
    "no_guard": Bug("bounds", "A grid rounded up, with no guard", r"`y\[2\d\d\]` is outside", """
        «|if (i < 256)» y[i] = 1; //!""", grid=3, block=96),
    "vector": Bug("bounds", "One vector too many", r"`y\[25[6-9]\]` is outside", """
        if (i «<=|<» 64) ((int4*)y)[i] = make_int4(1, 2, 3, 4); //!""", grid=2),
    "bin": Bug("bounds", "A histogram's last value falls in the bin after the last", r"`y\[256\]` is outside", """
        atomicAdd(y + x[i] * «256|255» / 255, 1); //!""", grid=4),
    "copy_bytes": Bug("bounds", "A `memset` of one element too many", r"from `y\[0\]` end outside", """
        if (!t) memset(y, 0, 4 * «257|256»); //!"""),

    "cast_away": Bug("const", "A write through a pointer whose `const` was cast away", r"`x\[\d+\]` of parameter 1", """
        ((int*)«x|y»)[t] = 1; //!"""),
    "atomic_input": Bug("const", "An atomic on an input", r"updates `x\[0\]`", """
        atomicAdd(const_cast<int*>(«x|y»), 1); //!"""),
    "restrict": Bug("const", "One array for two `__restrict__` parameters", r"`y\[\d+\]` .* also `x\[\d+\]`", """
        y[t] = 2 * x[t]; //!""", in_place=True,
        parameters="const int* __restrict__ x, int* __restrict__ y, int* empty, int* flags"),
}
# fmt: on


def source(corrected: bool) -> str:
    """One module with every kernel."""
    indices = "int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;"
    kernels = "".join(
        f'extern "C" __global__ void {name}_kernel({bug.parameters}) {{ {indices}{bug.body}\n}}\n'
        for name, bug in BUGS.items()
    )
    return PRELUDE + re.sub(r"«(.*?)\|(.*?)»", r"\2" if corrected else r"\1", kernels)


def lines_to_blame(name: str) -> set[int]:
    text = source(corrected=False)
    first = text.count("\n", 0, text.index(f" {name}_kernel(")) + 1
    return {first + n for n, line in enumerate(BUGS[name].body.split("\n")) if "//!" in line}


def launch(name: str, corrected: bool) -> None:
    """Run one kernel to its end.

    `x` counts from 0 and `y` is zeros, and each is one row of a matrix. `empty` is unwritten, and
    `flags` is zeros. Each has N elements.
    """
    bug, module = BUGS[name], ox.RawModule(source(corrected), options=("-lineinfo",))
    x = ox.asarray(np.arange(-N, N, dtype=np.int32).reshape(2, N))[1]
    y = ox.zeros((2, N), np.int32)[0]
    if bug.in_place and not corrected:
        x = y
    config = ox.LaunchConfig(
        bug.grid, bug.block, 4 * 64, cluster=bug.cluster, cooperative=bug.cooperative
    )
    prepared = module.get_function(f"{name}_kernel").prepare(config)
    prepared((x, y, ox.empty(N, np.int32), ox.zeros(N, np.int32)))
    y.to_host()
