"""One kernel of each kind. Which arrays they read and write is known from their code."""

import cuda.tile as ct

import cuda_oxide_py as ox


@ox.TileKernel
@ct.kernel
def square(x, y, TILE: ct.Constant[int]):
    t = ct.load(x, (ct.bid(0),), (TILE,))
    ct.store(y, (ct.bid(0),), t * t)


scale = ox.RawKernel(
    """extern "C" __global__ void scale(float* y, float factor, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) y[i] *= factor;
    }""",
    "scale",
)
