"""A double-buffered pipeline: upload, compute and download, each on its own stream.

There is no event here. The host refills a pinned buffer once its upload is over and reads one
once its download is over, while the GPU works on the other slot.
"""

import cuda.tile as ct
import numpy as np

import cuda_oxide_py as ox

BATCHES, SIZE, TILE = 8, 1 << 14, 1024


@ox.TileKernel
@ct.kernel
def polynomial(x, y):
    t = ct.load(x, (ct.bid(0),), (TILE,))
    ct.store(y, (ct.bid(0),), (t + 2) * t + 1)


class Slot:
    """The memory of one batch in flight."""

    def __init__(self) -> None:
        self.inbox, self.outbox = (ox.PinnedHostBuffer(SIZE, "f4") for _ in range(2))
        self.x, self.y = (ox.empty(SIZE, "f4") for _ in range(2))


def main() -> None:
    batches = np.random.default_rng(0).random((BATCHES, SIZE), np.float32)
    results = np.empty_like(batches)
    upload, compute, download = (ox.Stream(name=name) for name in ("upload", "compute", "download"))
    slots = Slot(), Slot()

    def start(index: int) -> None:
        slot = slots[index % 2]
        with slot.inbox.host() as host:
            host[:] = batches[index]
        slot.x.copy_from(slot.inbox, stream=upload)
        polynomial((SIZE // TILE,), (slot.x, slot.y), stream=compute)
        slot.outbox.copy_from(slot.y, stream=download)

    start(0)
    for index in range(BATCHES):
        if index + 1 < BATCHES:
            start(index + 1)
        slots[index % 2].outbox.to_host(out=results[index])

    np.testing.assert_allclose(results, (batches + 1) ** 2, rtol=1e-5)
    print(f"PASS: {BATCHES} batches through two slots match NumPy, on the {ox.backend()} backend")


if __name__ == "__main__":
    main()
