"""Guarantees 1 and 2: conflicting uses run in the order of their calls, and no others wait."""

import threading

import numpy as np
import pytest
from kernels import N, ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.testing import hold


def test_a_read_waits_for_a_write_on_another_stream(kind, streams):
    a, b, *_ = streams
    x, y = settled(ramp()), settled(ramp())
    with hold(a):
        kind.affine(x, 2, 1, stream=a)
        kind.copy(x, y, stream=b)
        assert not b.query()
    assert_array_equal(y.to_host(), 2 * ramp() + 1)


def test_a_write_waits_for_every_earlier_read(kind, streams):
    a, b, c, _ = streams
    x, first, second = (settled(ramp() * scale) for scale in (1, 0, 0))
    with hold(a):
        kind.copy(x, first, stream=a)
        kind.copy(x, second, stream=b)
        kind.affine(x, 0, 7, stream=c)
        b.synchronize()
        assert not c.query()
    assert_array_equal(x.to_host(), 7)
    assert_array_equal(first.to_host(), ramp())
    assert_array_equal(second.to_host(), ramp())


def test_a_write_waits_for_a_write(kind, streams):
    a, b, *_ = streams
    x = settled(ramp())
    with hold(a):
        x.fill(1, stream=a)
        kind.affine(x, 3, 0, stream=b)
        assert not b.query()
    assert_array_equal(x.to_host(), 3)


def test_a_later_read_on_the_writers_stream_does_not_hide_the_write(kind, streams):
    a, b, *_ = streams
    x, y, z = settled(ramp()), settled(ramp()), settled(ramp())
    with hold(a):
        x.fill(5, stream=a)
        kind.copy(x, y, stream=a)
        kind.copy(x, z, stream=b)
    assert_array_equal(z.to_host(), 5)


def test_a_write_to_a_part_does_not_hide_a_write_to_the_whole(kind, streams):
    a, b, c, _ = streams
    x, y = settled(ramp()), settled(ramp(64))
    with hold(a):
        x.fill(5, stream=a)
        x[:64].fill(6, stream=b)
        kind.copy(x[64:], y, stream=c)
    assert_array_equal(y.to_host(), 5)


def test_reads_do_not_wait_for_reads(kind, streams):
    a, b, *_ = streams
    x, y, z = settled(ramp()), settled(0 * ramp()), settled(0 * ramp())
    with hold(a):
        kind.copy(x, y, stream=a)
        kind.copy(x, z, stream=b)
        assert_array_equal(z.to_host(), ramp())
        assert_array_equal(x.to_host(), ramp())
        assert not a.query()


def test_disjoint_views_run_together_and_their_parent_waits_for_both(kind, streams):
    """Case 5."""
    a, b, c, _ = streams
    x, y = settled(ramp()), settled(ramp())
    with ox.trace() as trace, hold(a):
        kind.affine(x[:64], 0, 1, stream=a)
        kind.affine(x[64:], 0, 2, stream=b)
        b.synchronize()
        assert not trace.waits
        with hold(b):
            kind.affine(x[64:], 2, 0, stream=b)
            kind.copy(x, y, stream=c)
    assert {wait.source for wait in trace.waits} == {a, b}
    assert_array_equal(y.to_host(), np.repeat([1, 4], 64))


def test_untracked_work_waits_for_nothing_and_is_still_checked(kind, streams):
    """Case 5: the way out for interleaved access that the user knows to be safe."""
    a, b, *_ = streams
    x = settled(ramp())
    with hold(a):
        kind.affine(x, 1, 1, stream=a)
        with ox.unsafe.untracked():
            kind.affine(x, 2, 0, stream=b)
            with pytest.raises(ox.ArgumentError):
                kind.affine(ramp(), 2, 0, stream=b)
        b.synchronize()
    assert_array_equal(x.to_host(), 2 * ramp() + 1)


def test_a_use_waits_for_its_submission_and_not_for_later_work(kind, streams):
    a, b, *_ = streams
    x, y, other = settled(ramp()), settled(ramp()), settled(ramp())
    kind.affine(x, 2, 0, stream=a)
    with hold(a):
        kind.affine(other, 2, 0, stream=a)
        kind.copy(x, y, stream=b)
        assert_array_equal(y.to_host(), 2 * ramp())
        assert not a.query()


def test_a_hand_off_is_one_wait_however_many_arguments(kind, streams):
    """Case 21."""
    a, b, *_ = streams
    x, y, z = (settled(ramp()) for _ in range(3))
    with ox.trace() as trace, hold(a):
        for _ in range(20):
            kind.add(x, y, z, stream=a)
        assert not trace.waits
        kind.add(z, y, x, stream=b)
        kind.affine(y, 1, 1, stream=b)  # implied by the wait that b has already
    assert len(trace.submissions) == 22
    [wait] = trace.waits
    assert (wait.source, wait.stream, wait.hazard) == (a, b, "read after write")
    assert (wait.awaited, wait.waiter) == (trace.submissions[19], trace.submissions[20])
    assert_array_equal(x.to_host(), 3 * ramp())


def test_a_submission_records_one_event(kind, streams):
    """Case 21."""
    x, y, z = (settled(ramp()) for _ in range(3))
    before = streams[0]._timeline.issued
    kind.add(x, y, z, stream=streams[0])
    assert streams[0]._timeline.issued == before + 1


def test_a_host_wait_retires_what_it_waited_for(kind, streams):
    a, b, *_ = streams
    x = settled(ramp())
    kind.affine(x, 2, 0, stream=a)
    x.to_host()
    with ox.trace() as trace:
        kind.affine(x, 2, 0, stream=b)
    assert not trace.waits


def test_one_array_may_be_passed_twice(kind):
    x, y = ox.asarray(ramp()), ox.asarray(ramp())
    kind.add(x, y, x)
    kind.add(x, x, y)
    assert_array_equal(y.to_host(), 4 * ramp())


def test_reading_the_address_keeps_the_uses_so_far(kind, streams):
    a, b, *_ = streams
    x, y = settled(ramp()), settled(ramp())
    with hold(a):
        kind.affine(x, 0, 3, stream=a)
        kind.copy(ox.unsafe.from_raw_parts(x.ptr, N, "f4"), y, stream=b)
    assert_array_equal(y.to_host(), 3)


def test_many_slices_in_flight_keep_their_own_order(simt, streams):
    a, b, *_ = streams
    x, y = settled(np.zeros(200 * 16, "f4")), settled(np.zeros(200 * 16, "f4"))
    order = np.random.default_rng(0).permutation(200) * 16
    with hold(a):
        for start in order:
            simt.affine(x[start : start + 16], 0, start, stream=a)
        for start in order:
            simt.copy(x[start : start + 16], y[start : start + 16], stream=b)
    assert_array_equal(y.to_host(), np.repeat(np.arange(200) * 16, 16))


def test_threads_share_one_order(kind):
    x = ox.zeros(N, "f4")

    def work():
        stream = ox.Stream()
        for _ in range(100):
            kind.affine(x, 1, 1, stream=stream)

    threads = [threading.Thread(target=work) for _ in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert_array_equal(x.to_host(), 600)


def test_a_download_does_not_queue_behind_another_threads(simt, streams):
    x, y = settled(ramp()), settled(ramp())
    with hold(streams[0]):
        simt.affine(x, 2, 0, stream=streams[0])
        pending = x.to_host_async()
        assert_array_equal(y.to_host(), ramp())
    pending.close()
