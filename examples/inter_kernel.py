"""One allocation through a Tile kernel and a SIMT kernel, on two streams, with no copy."""

import cuda.tile as ct
import numpy as np

import cuda_oxide_py as ox


@ox.TileKernel
@ct.kernel
def softmax(x, y, ROWS: ct.Constant[int], COLS: ct.Constant[int]):
    t = ct.load(x, (ct.bid(0), 0), (ROWS, COLS))
    e = ct.exp(t - ct.max(t, axis=1, keepdims=True))
    ct.store(y, (ct.bid(0), 0), e / ct.sum(e, axis=1, keepdims=True))


threshold = ox.RawKernel(
    """extern "C" __global__ void threshold(float* y, float t, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) y[i] = y[i] >= t ? 4 * y[i] : 0;
    }""",
    "threshold",
)


def reference(logits: np.ndarray) -> np.ndarray:
    e = np.exp(logits - logits.max(axis=1, keepdims=True))
    p = e / e.sum(axis=1, keepdims=True)
    return np.where(p >= 0.08, 4 * p, 0)


def run(logits: np.ndarray, y: ox.Tensor, label: str) -> None:
    if ox.backend() == "cuda":
        import cupy

        x = ox.asarray(cupy.asarray(logits))  # shared with CuPy, not copied
    else:
        x = ox.asarray(logits)
    a, b = ox.Stream(), ox.Stream()
    with ox.trace() as trace:
        softmax((2,), (x, y, 2, 8), stream=a)  # reads x and writes y, as its IR says
        threshold((1,), (32,), (y, 0.08, y.size), stream=b)  # b waits for a, on the device
        del x  # returns at once; the memory outlives softmax

    np.testing.assert_allclose(y.to_host(), reference(logits), atol=1e-5)
    assert [each.kind for each in trace.submissions] == ["launch", "launch"], "something copied"
    tile, simt = (each.uses[-1] for each in trace.submissions)
    assert (tile.storage, tile.ptr) == (simt.storage, simt.ptr) == (y.storage.id, y.ptr)
    print(f"{label}: both kernels used storage {tile.storage} at offset {y.offset}; no copy")


def main() -> None:
    rows, columns = np.indices((4, 8), np.float32)
    logits = 0.25 * rows + 0.5 * columns - 1.5
    run(logits, ox.empty((4, 8), np.float32), "whole allocation")
    padded = ox.zeros((8, 8), np.float32)
    run(logits, padded[2:6], "view at an offset")
    assert not padded.to_host()[[0, 1, 6, 7]].any(), "a kernel wrote outside its view"
    print(f"PASS: the results match NumPy, on the {ox.backend()} backend")


if __name__ == "__main__":
    main()
