"""The inter-kernel job on Dask workers. Kernels and tensors travel as pickles.

A tensor is downloaded to be pickled, and uploaded where it is unpickled. Streams stay at home.
"""

import os

import numpy as np
from inter_kernel import reference, softmax, threshold

import cuda_oxide_py as ox


def job(tile: ox.TileKernel, simt: ox.RawKernel, x: ox.Tensor) -> tuple[int, ox.Tensor]:
    y = ox.empty(x.shape, x.dtype)
    tile((2,), (x, y, 2, 8), stream=ox.Stream())
    simt((1,), (32,), (y, 0.08, y.size), stream=ox.Stream())
    return os.getpid(), y  # still in flight: pickling it waits for both kernels


def main() -> None:
    try:
        from distributed import Client, LocalCluster
    except ImportError:
        print("This example needs Dask: pip install distributed")
        return

    batches = np.random.default_rng(0).normal(size=(4, 4, 8)).astype(np.float32)
    # Dask spawns its workers. A forked process could not use the GPU.
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster) as client,
    ):
        workers = list(client.nthreads())
        futures = [
            client.submit(job, softmax, threshold, ox.asarray(batch), workers=worker, pure=False)
            for batch, worker in zip(batches, 2 * workers, strict=True)
        ]
        processes, results = zip(*client.gather(futures), strict=True)

    for batch, y in zip(batches, results, strict=True):
        np.testing.assert_allclose(y.to_host(), reference(batch), atol=1e-5)
    assert len(set(processes) - {os.getpid()}) == 2, "the jobs did not run on both workers"
    print(f"PASS: {len(batches)} jobs on 2 workers match NumPy, on the {ox.backend()} backend")


if __name__ == "__main__":
    main()
