"""Transfers that must not hold up other work, and arrays in Fortran order."""

import asyncio

import numpy as np
import pytest
from kernels import N, ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.storage import downloads
from cuda_oxide_py.testing import hold


def test_downloads_behind_one_stream_take_one_queue_and_no_later_wait(simt, streams):
    arrays, unrelated = [settled(ramp()) for _ in range(9)], settled(ramp())
    with hold(streams[0]), ox.trace() as trace:
        for x in arrays:
            simt.affine(x, 2, 0, stream=streams[0])
        pending = [x.to_host_async() for x in (*arrays[1:], arrays[0])]
        assert_array_equal(unrelated.to_host(), ramp())
    used = [each.stream for each in trace.submissions if each.name == "download"]
    assert len(set(used[:8])) == 1 and len(set(used)) == 3
    assert_array_equal([asyncio.run(each) for each in pending], [2 * ramp()] * 9)


def test_a_large_awaited_download_pins_little_and_lets_the_loop_run(monkeypatch):
    monkeypatch.setattr(downloads, "_AWAITED_WHOLE", 1024)
    monkeypatch.setattr(downloads, "_AWAITED_PIECE", 512)
    x, pinned = settled(ramp(16 * N)), []

    async def main():
        fetching = asyncio.ensure_future(x.to_host_async())
        x.fill(-1)
        while not fetching.done():
            pinned.append(ox.memory_stats().pinned_bytes)
            await asyncio.sleep(0)
        return await fetching

    assert_array_equal(asyncio.run(main()), ramp(16 * N))
    assert len(pinned) >= 16 and max(pinned) <= 1024


@pytest.mark.parametrize("nbytes", [(8 << 20) - 1, 8 << 20, (12 << 20) + 5, (16 << 20) + 3])
def test_a_copy_that_threads_share_is_one_submission_with_every_byte(nbytes):
    data = np.random.default_rng(0).integers(0, 256, nbytes, np.uint8)
    with ox.trace() as trace:
        back = ox.asarray(data).to_host()
    assert np.array_equal(back, data)
    assert [each.name for each in trace.submissions] == ["upload", "download"]


def pinned_array():
    if ox.backend() == "sim":
        return ramp()  # The simulated device reaches all host memory.
    cupyx = pytest.importorskip("cupyx")
    array = cupyx.empty_pinned(N, np.float32)
    array[:] = ramp()
    return array


def test_a_non_blocking_copy_holds_a_pinned_source_and_stages_nothing(streams):
    x, source = settled(0 * ramp()), pinned_array()
    with hold(streams[0]):
        x.copy_from(source, stream=streams[0], non_blocking=True)
        del source
        stats = ox.memory_stats()
        assert (stats.pinned_bytes, stats.pending_bytes) == (0, 4 * N)
    assert_array_equal(x.to_host(), ramp())


@pytest.mark.gpu
def test_a_non_blocking_copy_stages_pageable_memory_and_takes_pinned_tensors(streams):
    torch = pytest.importorskip("torch")
    x, y, pageable = settled(0 * ramp()), settled(0 * ramp()), ramp()
    pinned = torch.from_numpy(ramp()).pin_memory()
    with hold(streams[0]):
        y.copy_from(pinned, stream=streams[0], non_blocking=True)
        assert ox.memory_stats().pinned_bytes == 0
        x.copy_from(pageable, stream=streams[0], non_blocking=True)
        pageable[:] = -1
    assert_array_equal([x.to_host(), y.to_host()], [ramp()] * 2)


@pytest.mark.parametrize("order", [None, "C", "F", "K", "A"])
@pytest.mark.parametrize("given", "CF")
def test_an_upload_has_the_order_that_numpy_would_give(given, order):
    host = np.asarray(ramp(24).reshape(2, 3, 4), order=given)
    x = ox.asarray(host, "f8", order=order)
    assert x.strides == np.array(host, "f8", order=order or "K").strides
    assert_array_equal(x.to_host(), host)


def test_new_tensors_can_be_in_fortran_order_and_device_arrays_are_never_reordered():
    made = ox.empty((2, 3), order="F"), ox.zeros((2, 3), order="F"), ox.full((2, 3), 7.0, order="F")
    assert [(x.shape, x.strides) for x in made] == [((2, 3), (8, 16))] * 3
    assert_array_equal(made[2].to_host(), 7)
    assert ox.asarray(made[0], order="F") is ox.asarray(made[0], order="K") is made[0]
    with pytest.raises(ox.ArgumentError, match="not in C order"):
        ox.asarray(made[0], order="C")
    with pytest.raises(ox.ArgumentError, match='order must be "C" or "F"'):
        ox.zeros(4, order="K")
