"""Streams, events, and which stream a call means."""

import asyncio
import threading

import pytest
from kernels import N, ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.testing import hold


def stream_of(call):
    with ox.trace() as trace:
        call()
    return trace.submissions[-1].stream


def test_a_hold_stops_later_work_only_and_is_no_submission(simt, streams):
    stream, x = streams[0], settled(ramp())
    simt.affine(x, 2, 0, stream=stream)
    with ox.trace() as trace, hold(stream):
        ox.synchronize()
        assert not trace.submissions
        assert_array_equal(x.to_host(), 2 * ramp())
        simt.affine(x, 2, 0, stream=stream)
        assert not stream.query()
    stream.synchronize()
    assert stream.query()


@pytest.mark.sim
@pytest.mark.parametrize("wait", ["to_host", "stream", "other stream", "event", "all", "drain"])
def test_waiting_behind_ones_own_hold_raises_and_leaves_the_runtime_usable(simt, streams, wait):
    a, b, *_ = streams
    x = settled(ramp())
    with hold(a):
        simt.affine(x, 2, 0, stream=a)
        simt.affine(x, 1, 1, stream=b)
        waits = {
            "to_host": x.to_host,
            "stream": a.synchronize,
            "other stream": b.synchronize,
            "event": a.record().synchronize,
            "all": ox.synchronize,
            "drain": ox.reclaim.drain,
        }
        with pytest.raises(ox.DeadlockError):
            waits[wait]()
    assert_array_equal(x.to_host(), 2 * ramp() + 1)


def test_a_wait_behind_another_threads_hold_just_waits(simt, streams):
    x, results = settled(ramp()), []
    thread = threading.Thread(target=lambda: results.append(x.to_host()))
    with hold(streams[0]):
        simt.affine(x, 2, 0, stream=streams[0])
        thread.start()
        assert not results
    thread.join()
    assert_array_equal(results[0], 2 * ramp())


@pytest.mark.sim
def test_the_simulator_turns_a_missing_wait_into_a_wrong_answer(kind, streams):
    a, b, *_ = streams
    x, y = ox.empty(N, "f4"), ox.empty(N, "f4")
    with ox.unsafe.untracked():
        x.fill(1, stream=a)
        kind.copy(x, y, stream=b)
    b.synchronize()
    assert_array_equal(y.to_host().view("u1"), 0xCD)


@pytest.mark.sim
def test_the_seed_picks_the_order_of_independent_work(simt, streams):
    from cuda_oxide_py.backends import active

    engine = active().engine
    original = engine.seed

    def outcome(seed):
        x = settled(0 * ramp())
        engine.reseed(seed)
        with ox.unsafe.untracked():
            for digit, stream in enumerate(streams, 1):
                simt.affine(x, 10, digit, stream=stream)
        for stream in streams[1:]:
            streams[0].wait(stream)
        streams[0].synchronize()
        return x.to_host()[0]

    try:
        outcomes = [outcome(seed) for seed in range(8)]
        assert outcomes == [outcome(seed) for seed in range(8)]
        assert len(set(outcomes)) > 3
    finally:
        engine.reseed(original)


@pytest.mark.parametrize("by", ["event", "stream"])
def test_an_explicit_wait_orders_untracked_work(simt, streams, by):
    a, b, *_ = streams
    x = settled(ramp())
    with hold(a), ox.unsafe.untracked():
        simt.affine(x, 2, 0, stream=a)
        b.wait(a.record() if by == "event" else a)
        simt.affine(x, 1, 1, stream=b)
        assert not b.query()
    b.synchronize()
    assert_array_equal(x.to_host(), 2 * ramp() + 1)


def test_an_event_follows_its_latest_record(simt, streams):
    stream, x, event = streams[0], settled(ramp()), ox.Event()
    assert event.query()
    assert stream.record(event) is event
    event.synchronize()
    with hold(stream):
        simt.affine(x, 2, 0, stream=stream)
        assert event.query()
        assert not stream.record(event).query()
    event.synchronize()
    assert event.query()


def test_only_timing_events_keep_the_time(simt, streams):
    stream, x = streams[0], settled(ramp())
    start = stream.record(ox.Event(timing=True))
    simt.affine(x, 2, 0, stream=stream)
    end = stream.record(ox.Event(timing=True))
    assert start.elapsed_ms(end) > 0
    with pytest.raises(ox.ArgumentError, match="timing=True"):
        start.elapsed_ms(stream.record())


def test_with_blocks_nest_and_an_argument_beats_them(simt, streams):
    a, b, c, _ = streams
    x = settled(ramp())
    default = stream_of(lambda: simt.affine(x, 1, 1))
    with a:
        with b:
            assert stream_of(lambda: simt.affine(x, 1, 1)) is b
            assert stream_of(lambda: x.fill(0, stream=c)) is c
        assert stream_of(lambda: ox.zeros(N, "f4")) is a
    assert stream_of(lambda: x.fill(0)) is default
    assert default not in streams


def test_the_current_stream_follows_a_task_and_not_its_thread(simt, streams):
    x = settled(ramp())

    async def task(stream):
        with stream:
            await asyncio.sleep(0)
            return stream_of(lambda: simt.affine(x, 1, 1))

    async def main():
        return await asyncio.gather(*map(task, streams))

    assert asyncio.run(main()) == streams


def test_any_object_with_the_stream_protocol_names_the_same_stream(simt):
    stream, x = ox.Stream(), settled(ramp())

    class Wrapper:
        def __cuda_stream__(self):
            return 0, stream.ptr

    assert stream_of(lambda: simt.affine(x, 1, 1, stream=Wrapper())) is stream
    assert stream_of(lambda: simt.affine(x, 1, 1, stream=stream.ptr)) is stream


def handle(number):
    return type("Handle", (), {"__cuda_stream__": lambda self: (0, number)})()


def test_both_spellings_of_the_legacy_stream_are_one_stream(simt):
    """Case 7."""
    x = settled(ramp())
    zero, one = (stream_of(lambda n=n: simt.affine(x, 1, 1, stream=handle(n))) for n in (0, 1))
    assert zero is one


def test_each_threads_default_stream_is_its_own(kind):
    """Case 7."""
    x, y, done = settled(ramp()), settled(0 * ramp()), []

    def other_thread():
        kind.copy(x, y, stream=handle(2))
        done.append(ox.full(N, 5, "f4", stream=handle(2)))

    with ox.trace() as trace, hold(handle(2)):
        kind.affine(x, 2, 0, stream=handle(2))
        thread = threading.Thread(target=other_thread)
        thread.start()
        thread.join()
    assert trace.submissions[0].stream is not trace.submissions[1].stream
    assert [wait.hazard for wait in trace.waits] == ["read after write"]
    assert_array_equal(y.to_host(), 2 * ramp())
