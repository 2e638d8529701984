"""Pinned memory is pooled and tracked like device memory, and the host is one more user."""

import asyncio

import numpy as np
import pytest
from kernels import N, ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.testing import hold


def pinned_ramp():
    return ox.PinnedHostBuffer(N, "f4").copy_from(ramp())


async def started(coroutine):
    """A task that has run as far as its first wait."""
    task = asyncio.ensure_future(coroutine)
    await asyncio.sleep(0)
    return task


async def refill(pinned, value):
    async with pinned.host() as host:
        host[:] = value


def test_a_new_buffer_is_zero_even_when_its_memory_is_reused():
    for _ in range(3):
        pinned = ox.PinnedHostBuffer((4, 8), "i4")
        assert_array_equal(pinned.to_host(), np.zeros((4, 8), "i4"), strict=True)
        pinned.fill(-1).close()


def test_a_refill_waits_for_the_upload_before_it(streams):
    """Case 6."""
    pinned, x = pinned_ramp(), ox.empty(N, "f4")

    async def main():
        with hold(streams[0]):
            x.copy_from(pinned, stream=streams[0])
            task = await started(refill(pinned, -1))
            assert not task.done()
        await task

    asyncio.run(main())
    assert_array_equal(x.to_host(), ramp())
    assert_array_equal(pinned.to_host(), -1)


@pytest.mark.parametrize("way", ["host", "fill", "copy_from"])
def test_every_blocking_host_write_waits_too(streams, way):
    """Case 6."""
    pinned, x = pinned_ramp(), ox.empty(N, "f4")
    x.copy_from(pinned, stream=streams[0])
    if way == "host":
        with pinned.host() as host:
            host[:] = -1
    else:
        getattr(pinned, way)(-1 if way == "fill" else np.full(N, -1, "f4"))
    assert_array_equal(x.to_host(), ramp())
    assert_array_equal(pinned.to_host(), -1)


def test_a_host_read_waits_for_the_download_before_it(kind, streams):
    """Case 6."""
    a, b, *_ = streams
    pinned, x = pinned_ramp(), settled(ramp())

    async def main():
        with hold(a):
            kind.affine(x, 2, 0, stream=a)
            pinned.copy_from(x, stream=b)
            task = await started(pinned.to_host_async())
            assert not task.done()
        return await task

    assert_array_equal(asyncio.run(main()), 2 * ramp())


def test_the_host_waits_only_for_what_conflicts(streams):
    pinned, x = pinned_ramp(), ox.empty(64, "f4")
    with hold(streams[0]):
        x.copy_from(pinned[:64], stream=streams[0])
        pinned[64:].fill(-1)
        with pinned.host("read") as host:
            assert_array_equal(host, np.r_[ramp(64), np.full(64, -1)])
            assert not host.flags.writeable
        assert not streams[0].query()
    assert_array_equal(x.to_host(), ramp(64))


def test_gpu_work_that_conflicts_with_open_host_access_is_refused():
    pinned, x = pinned_ramp(), ox.empty(N, "f4")
    with pinned.host("read"):
        x.copy_from(pinned)
        with pytest.raises(ox.BorrowError, match=f"host access opened at {__file__}"):
            pinned.copy_from(x)
    with pinned.host() as host, pytest.raises(ox.BorrowError):
        x.copy_from(pinned)
    with pytest.raises(ValueError, match="read-only"):
        host[0] = 1


def test_a_cancelled_wait_gives_up_its_turn(streams):
    pinned, x = pinned_ramp(), ox.empty(N, "f4")

    async def main():
        with hold(streams[0]):
            x.copy_from(pinned, stream=streams[0])
            task = await started(refill(pinned, -1))
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            x.copy_from(pinned, stream=streams[0])

    asyncio.run(main())
    assert_array_equal(x.to_host(), ramp())


@pytest.mark.sim
def test_a_failed_wait_gives_up_its_turn(streams):
    pinned, x = pinned_ramp(), ox.empty(N, "f4")
    with hold(streams[0]):
        x.copy_from(pinned, stream=streams[0])
        with pytest.raises(ox.DeadlockError):
            pinned.fill(-1)
    assert_array_equal(pinned.to_host(), ramp())


def test_a_buffer_dropped_during_its_upload_is_not_reused(streams):
    pinned, x = pinned_ramp(), ox.empty(N, "f4")
    with hold(streams[0]):
        x.copy_from(pinned, stream=streams[0])
        del pinned
        ox.reclaim.sweep()
        others = [ox.PinnedHostBuffer(N, "f4").fill(-1) for _ in range(4)]
    assert_array_equal(x.to_host(), ramp())
    assert_array_equal(others[0].to_host(), -1)


def test_strided_views_move_both_ways():
    host = ramp(48).reshape(6, 8)
    pinned, x = ox.PinnedHostBuffer(48, "f4").reshape(6, 8), ox.empty((3, 4), "f4")
    pinned.copy_from(host)
    x.copy_from(pinned[::-2, 1::2])
    pinned[:4, :3].copy_from(x.T)
    host[:4, :3] = host[::-2, 1::2].T.copy()
    assert_array_equal(pinned.to_host(), host)
    pinned[1:].copy_from(pinned[:-1])
    assert_array_equal(pinned[1:].to_host(), host[:-1])


def test_asarray_uploads_a_pinned_buffer():
    pinned = pinned_ramp()
    x = ox.asarray(pinned)
    pinned.fill(-1)
    assert_array_equal(x.to_host(), ramp())


def test_a_kernel_may_use_pinned_memory_in_place(kind, streams):
    pinned = pinned_ramp()
    kind.affine(pinned, 2, 0, stream=streams[0])
    assert_array_equal(pinned.to_host(), 2 * ramp())


def test_a_bad_bool_written_by_the_host_is_reported_and_made_true():
    pinned = ox.PinnedHostBuffer(3, bool)
    with pytest.raises(ox.ArgumentError, match="byte of 7"), pinned.host() as host:
        host.view("u1")[1] = 7
    assert_array_equal(pinned.to_host().view("u1"), [0, 1, 0])


def test_the_host_array_outlasts_a_close():
    pinned = pinned_ramp()
    with pinned.host("read") as host:
        pinned.close()
        ox.reclaim.drain()
        ox.PinnedHostBuffer(N, "f4")
        assert_array_equal(host, ramp())
    with pytest.raises(ox.ClosedError):
        pinned.to_host()
