"""JAX, Numba and cuda.core themselves, where `test_protocols.py` has objects that imitate them."""

import os

import numpy as np
import pytest
from kernels import N, ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.testing import hold
from cuda_oxide_py.unsafe import untracked

pytestmark = pytest.mark.gpu


@pytest.fixture(scope="module")
def numba():
    vars(np).setdefault("row_stack", np.vstack)  # Numba still imports it.
    return pytest.importorskip("numba.cuda")


def test_a_jax_array_is_read_only_and_can_be_captured(kind):
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    array, y = pytest.importorskip("jax.numpy").asarray(ramp()) + 1, settled(ramp())
    with pytest.raises(ox.BorrowError, match="read-only"):
        ox.asarray(array).fill(0)
    with pytest.raises(ox.BorrowError, match="read-only"):
        kind.affine(array, 1, 0)
    with ox.capture() as graph:
        kind.copy(array, y)
    del array
    graph.launch()
    assert_array_equal(y.to_host(), ramp() + 1)


def test_a_numba_array_is_ordered_with_its_default_stream(kind, streams, numba):
    import cupy

    array, y, legacy = numba.to_device(ramp()), settled(ramp()), cupy.cuda.Stream.null
    with hold(legacy):
        with untracked():
            kind.affine(array, 0, 3, stream=legacy)
        kind.copy(array, y, stream=streams[0])
        assert not streams[0].query()
    assert_array_equal(y.to_host(), 3)


@pytest.mark.parametrize("maker", ["managed_array", "mapped_array"])
def test_managed_and_mapped_arrays_are_shared_and_not_copied(kind, numba, maker):
    array = getattr(numba, maker)(N, np.float32)
    array[:] = ramp()
    kind.affine(array, 2, 0)
    ox.asarray(array)[:1].fill(-1)
    ox.synchronize()
    assert_array_equal(np.array(array), [-1, *2 * ramp()[1:]])


def test_a_stream_waits_for_the_events_of_cuda_core_and_numba(streams, numba):
    core = pytest.importorskip("cuda.core")
    device = core.Device()
    device.set_current()
    first, second = device.create_stream(), numba.stream()
    recorded = numba.event()
    for theirs, record in (first, first.record), (second, lambda: recorded.record(second)):
        with hold(theirs):
            streams[0].wait(record() or recorded)
            assert not streams[0].query()
        streams[0].synchronize()


def test_a_stream_of_an_unknown_context_is_refused_and_the_device_lives_on(simt):
    from cuda.bindings import driver

    x = settled(ramp())
    arguments = (None, 0, 0) if driver.CUDA_VERSION >= 13000 else (0, 0)
    context = driver.cuCtxCreate(*arguments)[1]
    stream = type("Stream", (), {"ptr": int(driver.cuStreamCreate(1)[1])})()
    driver.cuCtxPopCurrent()
    try:
        with pytest.raises(ox.ContextMismatchError, match="primary context"):
            simt.affine(x, 0, 0, stream=stream)
    finally:
        driver.cuCtxDestroy(context)
    assert_array_equal(x.to_host(), ramp())
