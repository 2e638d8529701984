"""Upload, a Tile kernel, a SIMT kernel and the download, as one awaited chain."""

import asyncio

import numpy as np
from inter_kernel import reference, softmax, threshold

import cuda_oxide_py as ox


def pipeline(logits: np.ndarray) -> ox.DeviceOp[np.ndarray]:
    normalise = softmax.prepare(ox.LaunchConfig(2))
    sharpen = threshold.prepare(ox.LaunchConfig(1, block=32))
    x = ox.defer(ox.asarray, logits)
    y = ox.defer(ox.empty, logits.shape, np.float32)
    return (
        normalise.op((x, y, 2, 8))  # ops among the arguments run first
        .then(lambda args: sharpen.op((args[1], 0.08, logits.size)))  # gets those arguments
        .then(lambda args: ox.PinnedHostBuffer(logits.shape, np.float32).copy_from(args[0]))
        .map(lambda pinned: pinned.to_host())  # runs once all that is complete
    )


async def main() -> None:
    rows, columns = np.indices((4, 8), np.float32)
    logits = 0.25 * rows + 0.5 * columns - 1.5
    with ox.trace() as trace:
        op = pipeline(logits)
        assert not trace.submissions, "an op does nothing until it is awaited"
        result = await op

    np.testing.assert_allclose(result, reference(logits), atol=1e-5)
    upload, tile, simt, download = trace.submissions
    assert (upload.name, download.name) == ("upload", "download")
    assert tile.uses[-1].storage == simt.uses[-1].storage == download.uses[0].storage
    print(" -> ".join(each.name for each in trace.submissions))
    print(f"PASS: one allocation through both kernels matches NumPy, on the {ox.backend()} backend")


if __name__ == "__main__":
    asyncio.run(main())
