import numpy as np
import pytest
from kernels import N, ramp, settled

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
