"""The same few float32 operations as SIMT kernels and as Tile kernels, on one axis."""

import cuda.tile as ct
import numpy as np

import cuda_oxide_py as ox
from cuda_oxide_py.order.observer import Observer, observing

N = 128
TILE = 32

simt_module = ox.RawModule(
    code="""
#define EACH int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n)
extern "C" {
__global__ void add(const float* a, const float* b, float* out, int n) {
    EACH out[i] = a[i] + b[i];
}
__global__ void copy(const float* source, float* target, int n) { EACH target[i] = source[i]; }
__global__ void affine(float* x, float scale, float shift, int n) {
    EACH x[i] = x[i] * scale + shift;
}
}
"""
)


@ox.TileKernel
@ct.kernel
def tile_add(a, b, out):
    index = (ct.bid(0),)
    ct.store(out, index, ct.load(a, index, (TILE,)) + ct.load(b, index, (TILE,)))


@ox.TileKernel
@ct.kernel
def tile_copy(source, target):
    ct.store(target, (ct.bid(0),), ct.load(source, (ct.bid(0),), (TILE,)))


@ox.TileKernel
@ct.kernel
def tile_affine(x, scale, shift):
    ct.store(x, (ct.bid(0),), ct.load(x, (ct.bid(0),), (TILE,)) * scale + shift)


def _length(array, n):
    return array.shape[0] if n is None else n


class Simt:
    """`n` defaults to the length of the written array; other keywords go to the launch."""

    def __init__(self):
        self.kernels = {name: simt_module.get_function(name) for name in ("add", "copy", "affine")}

    def _launch(self, name, args, n, **keywords):
        self.kernels[name]((-(-n // TILE),), (TILE,), (*args, n), **keywords)

    def add(self, a, b, out, n=None, **keywords):
        self._launch("add", (a, b, out), _length(out, n), **keywords)

    def copy(self, source, target, n=None, **keywords):
        self._launch("copy", (source, target), _length(target, n), **keywords)

    def affine(self, x, scale, shift, n=None, **keywords):
        self._launch("affine", (x, float(scale), float(shift)), _length(x, n), **keywords)


class Tile(Simt):
    """Loaded ahead for aligned, contiguous arrays whose length divides by 16.

    Any other layout or overlap is a new specialisation, which must not be loaded under a hold.
    """

    def __init__(self):
        self.kernels = {"add": tile_add, "copy": tile_copy, "affine": tile_affine}
        a, b, c = (np.empty(N, np.float32) for _ in range(3))
        for args in (a, b, c), (a, a, c), (a, b, a):
            tile_add.compile(args)
        tile_copy.compile((a, b))
        tile_affine.compile((a, 1.0, 1.0))

    def _launch(self, name, args, n, **keywords):
        self.kernels[name]((-(-n // TILE),), args, **keywords)


def ramp(n=N):
    return np.arange(n, dtype=np.float32)


def settled(array):
    """An upload that is complete, so that it is behind no hold and in no trace."""
    tensor = ox.asarray(array)
    ox.synchronize()
    return tensor


def cupy_over(tensor, owner=None):
    """A CuPy array that the runtime has not seen before."""
    import cupy

    memory = cupy.cuda.UnownedMemory(tensor.ptr, tensor.nbytes, owner, 0)
    return cupy.ndarray(tensor.shape, tensor.dtype, cupy.cuda.MemoryPointer(memory, 0))


def is_opaque(kernel, *args, **keywords):
    """Launch one thread, and say whether that may have touched memory that it did not name."""
    found = []

    class Watch(Observer):
        def admit(self, submission, work):
            found.append(submission.accesses.opaque)
            return work

    with observing(Watch()):
        kernel(1, 1, args, **keywords)
    return found[-1]
