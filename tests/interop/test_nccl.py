import numpy as np
import pytest
from kernels import N, ramp, settled
from programs import python

import cuda_oxide_py as ox


@pytest.mark.gpu
def test_an_nccl_call_inside_use_is_ordered_with_the_kernels_around_it(simt, streams, monkeypatch):
    monkeypatch.setenv("NCCL_SOCKET_IFNAME", "lo")
    nccl = pytest.importorskip("cupy.cuda.nccl", exc_type=ImportError)
    if not nccl.available:
        pytest.skip("needs NCCL")
    a, b, c, _ = streams
    x, y = settled(ramp()), settled(np.zeros(N, np.float32))
    communicator = nccl.NcclCommunicator(1, nccl.get_unique_id(), 0)

    def all_reduce():
        with ox.use(read=(x,), write=(y,), stream=b) as stream:
            communicator.allReduce(x.ptr, y.ptr, N, nccl.NCCL_FLOAT32, nccl.NCCL_SUM, stream.ptr)

    try:
        all_reduce()  # whatever NCCL loads on first use would wait out the hold
        np.testing.assert_array_equal(y.to_host(), ramp())
        with ox.testing.hold(a):
            simt.affine(x, 2, 0, stream=a)
            all_reduce()
            simt.affine(y, 1, 1, stream=c)
            assert not c.query()
        np.testing.assert_array_equal(y.to_host(), 2 * ramp() + 1)
    finally:
        ox.synchronize()
        communicator.destroy()


TWO_RANKS = """import multiprocessing, os

def rank(number, identity, results):
    os.environ["NCCL_HOSTID"] = f"rank {number}"  # NCCL refuses two ranks on one GPU of one host.
    from cupy.cuda import nccl
    import cuda_oxide_py as ox
    if number == 0:
        identity.put(own := nccl.get_unique_id())
    communicator = nccl.NcclCommunicator(2, identity.get() if number else own, number)
    add = ox.RawKernel('extern "C" __global__ void k(float* x) { x[threadIdx.x] += 1; }', "k")
    x, (a, b) = ox.full(32, number, "f4"), (ox.Stream(), ox.Stream())
    for _ in range(3):
        add(1, 32, (x,), stream=a)
        with ox.use(write=x, stream=b) as stream:
            communicator.allReduce(x.ptr, x.ptr, 32, nccl.NCCL_FLOAT32, nccl.NCCL_SUM, stream.ptr)
    results.put(x.to_host().mean().item())
    communicator.destroy()

if __name__ == "__main__":
    spawn = multiprocessing.get_context("spawn")
    queues = spawn.Queue(), spawn.Queue()
    ranks = [spawn.Process(target=rank, args=(n, *queues), daemon=True) for n in (0, 1)]
    for each in ranks:
        each.start()
    print([queues[1].get(timeout=50) for _ in ranks])
"""


@pytest.mark.gpu
def test_an_all_reduce_between_two_ranks_is_ordered_with_their_kernels(tmp_path):
    if not pytest.importorskip("cupy.cuda.nccl", exc_type=ImportError).available:
        pytest.skip("needs NCCL")
    (script := tmp_path / "ranks.py").write_text(TWO_RANKS)
    assert "[18.0, 18.0]" in python(script, NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")
