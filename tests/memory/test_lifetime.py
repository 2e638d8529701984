"""Guarantees 3 and 4: memory outlasts its last use, and no drop waits."""

import gc
import threading

import numpy as np
import pytest
from kernels import N, ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.testing import hold

MIB = 1 << 20


@pytest.mark.parametrize("drop", ["del", "close", "cycle"])
def test_a_dropped_array_outlasts_a_read_on_another_stream(kind, streams, drop):
    """Cases 1 and 3: the same size is taken again at once, on the allocating stream."""
    a, b, *_ = streams
    x, y = ox.asarray(ramp(), stream=a), settled(0 * ramp())
    before = ox.memory_stats()
    with hold(b):
        kind.copy(x, y, stream=b)
        if drop == "close":
            x.close()
        elif drop == "cycle":
            cycle = [x]
            cycle.append(cycle)
            del cycle
        del x
        gc.collect(0 if drop != "cycle" else 2)
        stats = ox.memory_stats()
        assert (stats.live_bytes, stats.pending_bytes) == (before.live_bytes - 4 * N, 4 * N)
        ox.reclaim.sweep()
        others = [ox.full(N, -1, "f4", stream=a) for _ in range(3)]
        a.synchronize()
    assert_array_equal(y.to_host(), ramp())
    assert ox.memory_stats().pending_bytes == 0
    assert_array_equal(others[0].to_host(), -1)


def test_a_large_dropped_array_is_not_given_back_early(simt, streams):
    a, b, *_ = streams
    x, y = ox.full(2 * MIB, 3, "f4"), settled(0 * ramp())
    with hold(b):
        simt.copy(x[:N], y, stream=b)
        del x
        ox.full(2 * MIB, -1, "f4", stream=a)
        a.synchronize()
    assert_array_equal(y.to_host(), 3)


def test_a_stream_dropped_with_work_in_flight_finishes_it(kind):
    """Case 1."""
    stream = ox.Stream()
    x = ox.asarray(ramp(), stream=stream)
    kind.affine(x, 2, 0, stream=stream)
    del stream
    ox.reclaim.sweep()
    assert_array_equal(x.to_host(), 2 * ramp())


def test_a_view_keeps_its_storage_after_the_parent_is_closed():
    x = ox.asarray(ramp())
    tail = x[64:]
    x.close()
    ox.reclaim.drain()
    assert_array_equal(tail.to_host(), ramp()[64:])
    with pytest.raises(ox.ClosedError):
        x.to_host()


def test_memory_stays_flat_when_the_host_runs_ahead(kind, streams):
    """Case 4."""
    side, out = streams[0], settled(0 * ramp())
    before = ox.memory_stats(reset_peak=True).live_bytes
    with hold(side):
        for _ in range(100):
            temporary = ox.full(2 * MIB, 1, "f4", stream=side)
            kind.add(out, temporary[:N], out, stream=side)
            del temporary
        assert ox.memory_stats().pending_bytes == 8 * MIB
    assert ox.memory_stats().peak_bytes == before + 8 * MIB
    assert_array_equal(out.to_host(), 100)


def test_a_reused_block_brings_its_pending_uses_along(kind, streams):
    a, b, *_ = streams
    x, y = settled(ramp()), settled(0 * ramp())
    with hold(a):
        kind.copy(x, y, stream=a)
        del x
        reused = ox.empty(N, "f4", stream=a)
        assert ox.memory_stats().pending_bytes == 0
        reused.fill(-1, stream=b)
        assert not b.query()
    assert_array_equal(reused.to_host(), -1)
    assert_array_equal(y.to_host(), ramp())


def test_a_block_in_use_on_another_stream_is_not_reused(kind, streams):
    a, b, *_ = streams
    x = settled(ramp())
    with hold(a):
        kind.affine(x, 1, 1, stream=a)
        del x
        assert_array_equal(ox.full(N, 2, "f4", stream=b).to_host(), 2)


def test_pending_bytes_are_capped_when_blocks_cannot_be_reused(simt, streams):
    """Case 4: allocated for one stream and used on another."""
    a, b, *_ = streams
    total = ox.Device(0).total_memory
    size = total // 128
    before = ox.memory_stats(reset_peak=True).live_bytes
    for _ in range(24):
        temporary = ox.empty(size // 4, "f4", stream=a)
        simt.affine(temporary[:N], 0, 1, stream=b)
        del temporary
    assert ox.memory_stats().peak_bytes - before <= total // 16 + 2 * size


def test_a_request_beyond_the_device_fails_at_once_and_says_what_is_held(streams):
    kept = ox.empty(1000, "f4")
    with (
        hold(streams[0]),
        pytest.raises(ox.OutOfMemoryError, match=r"4,000 +live +device +1 Tensor"),
    ):
        kept.fill(1, stream=streams[0])
        ox.empty(1 << 46, "u1")
    assert_array_equal(kept.to_host(), 1)


@pytest.mark.sim
def test_pending_memory_is_reclaimed_before_running_out(simt, streams, monkeypatch):
    from cuda_oxide_py.simulator import memory

    a, b, *_ = streams
    monkeypatch.setattr(memory, "TOTAL_MEMORY", memory._in_use.get(0, 0) + 20 * MIB)
    for size in 12, 11, 13:
        ox.empty(size * MIB, "u1", stream=a).fill(size, stream=b)
    last = ox.full(14 * MIB, 9, "u1", stream=a)
    assert_array_equal(last[-4:].to_host(), 9)
    with pytest.raises(ox.OutOfMemoryError):
        ox.empty(14 * MIB, "u1")


def test_an_idle_program_gets_its_memory_back_on_another_thread(kind, streams):
    backing, released, threads = settled(ramp()), threading.Event(), []

    def release(ptr):
        threads.append(threading.current_thread())
        released.set()

    box = ox.DeviceBox(backing.ptr, N, "f4", release)
    with hold(streams[0]):
        kind.affine(box, 2, 0, stream=streams[0])
        del box
        ox.reclaim.sweep()
        assert not released.is_set()
    assert released.wait(30)
    assert threads != [threading.current_thread()]
    assert_array_equal(backing.to_host(), 2 * ramp())


def test_a_host_source_may_change_as_soon_as_the_call_returns(streams):
    x, source = ox.empty(N, "f4"), ramp()
    with hold(streams[0]):
        x.copy_from(source, stream=streams[0])
        source[:] = -1
        ox.asarray(source, stream=streams[1])
    assert_array_equal(x.to_host(), ramp())


def test_the_caller_waits_once_a_stream_is_too_far_behind(simt, streams):
    stream, x = streams[0], settled(0 * ramp())
    at_cap, submitted = threading.Event(), []

    def flood():
        for count in range(1100):
            if count == 1020:
                at_cap.set()
            simt.affine(x, 1, 1, stream=stream)
            submitted.append(count)

    thread = threading.Thread(target=flood)
    with hold(stream):
        thread.start()
        assert at_cap.wait(15)
        # Others are not held up: the flooding thread waits outside the lock.
        assert_array_equal(ox.full(N, 1, "f4", stream=streams[1]).to_host(), 1)
        assert len(submitted) == 1020
    thread.join()
    assert_array_equal(x.to_host(), 1100)


@pytest.mark.sim  # Its work runs as late as it may, so only the cap keeps the host from running on.
def test_a_stream_never_has_more_than_the_cap_in_flight(simt, streams):
    x, timeline = settled(0 * ramp()), streams[0]._timeline
    for _ in range(3000):
        simt.affine(x, 1, 1, stream=streams[0])
        assert timeline.issued - timeline.completed <= 1020
    assert_array_equal(x.to_host(), 3000)


def test_work_that_can_finish_makes_room_for_work_that_is_held(simt, streams):
    stream, x = streams[0], settled(0 * ramp())
    for _ in range(50):
        simt.affine(x, 1, 1, stream=stream)
    with hold(stream):
        for _ in range(500):
            simt.affine(x, 1, 1, stream=stream)
        assert not stream.query()
    assert_array_equal(x.to_host(), 550)


def test_large_transfers_go_in_pieces(monkeypatch):
    from cuda_oxide_py.storage import transfer

    monkeypatch.setattr(transfer, "_PIECE", 100)
    # A small array in C order would take a shorter way, which never needs pieces.
    data = np.asfortranarray(np.arange(3 * 40 * 5, dtype="f4").reshape(3, 40, 5))
    with ox.trace() as trace:
        x = ox.asarray(data, order="C")
        assert_array_equal(x.T.to_host(), data.T)
    assert max(use.end - use.start for each in trace.submissions[:24] for use in each.uses) <= 100
