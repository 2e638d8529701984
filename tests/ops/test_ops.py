"""Ops are lazy, compose, and mean the same as the eager calls that they stand for."""

import asyncio
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from kernels import TILE, N, ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.testing import hold

DEEP = 3000  # three times the recursion limit


@pytest.fixture
def affine(kind):
    """`affine(x, scale, shift)` as an `AsyncKernelLaunch`."""
    kernel = kind.kernels["affine"]
    tile = isinstance(kernel, ox.TileKernel)
    launch = kernel.prepare(ox.LaunchConfig(N // TILE, block=None if tile else TILE))
    return lambda *args: launch.op(args if tile else (*args, N))


def fail(*_):
    raise KeyError("the cause")


def test_an_op_does_nothing_until_submitted_and_is_ordered_then(affine):
    x = settled(ramp())
    with ox.trace() as trace:
        op = affine(x, 2.0, 0.0).then(lambda _: affine(x, 1.0, 1.0))
    assert not trace.submissions
    x.fill(5)
    op.submit()
    assert_array_equal(x.to_host(), 11)


def test_a_launchs_value_is_its_arguments_and_each_submission_runs_it_anew(affine):
    x = settled(ramp())
    op = affine(x, 2.0, 0.0)
    assert isinstance(op, ox.AsyncKernelLaunch)
    assert op.sync()[:3] == op.submit().result()[:3] == (x, 2.0, 0.0)
    assert_array_equal(x.to_host(), 4 * ramp())


def test_allocations_copies_launches_and_replays_compose(kind, affine):
    total, host = settled(ramp()), ox.PinnedHostBuffer(N, "f4")
    with ox.capture() as graph:
        kind.affine(total, 10, 0)
    uploaded = ox.defer(ox.empty, N, dtype="f4").then(lambda x: x.copy_from(ramp()))
    chain = (
        affine(uploaded, 2.0, 1.0)
        .then(lambda args: total.copy_from(args[0]))
        .then(lambda _: graph.op())
        .then(lambda _: host.copy_from(total))
        .map(ox.PinnedHostBuffer.to_host)
    )
    assert_array_equal(chain.sync(), 20 * ramp() + 10)


def test_defer_runs_the_ops_among_its_arguments_and_keywords():
    op = ox.defer(lambda *args, **named: (args, named), 1, ox.value(2), f=ox.value(3), g=4)
    assert op.sync() == ((1, 2), {"f": 3, "g": 4})


def test_then_runs_at_submission_and_map_once_the_work_is_complete(affine, streams):
    x, seen = settled(ramp()), []
    op = affine(x, 2.0, 0.0).then(lambda _: seen.append("then")).map(lambda _: seen.append("map"))
    with hold(streams[0]):
        future = op.submit(streams[0])
        assert not future.done()
        assert seen == ["then"]
    future.result()
    future.result()
    assert seen == ["then", "map"]


def test_a_chain_can_go_on_from_finished_data_in_the_scope_of_its_submission(affine, streams):
    x = settled(ramp())
    op = affine(x, 1.0, 1.0).map(lambda _: float(x.to_host().max()))
    with streams[1]:
        future = op.then(lambda largest: affine(x, 1 / largest, 0.0)).submit()
    with ox.trace() as trace, streams[2]:
        future.result()
    assert [each.stream for each in trace.submissions if each.kind == "launch"] == [streams[1]]
    assert_array_equal(x.to_host(), (ramp() + 1) / N)


def test_map_does_not_run_an_op_that_it_returns():
    inner = ox.defer(fail)
    assert ox.value(1).map(lambda _: inner).sync() is inner


def test_a_step_comes_after_the_one_before_even_with_no_data_in_common(kind, streams):
    a, b, *_ = streams
    x, y = settled(ramp()), settled(ramp())
    op = ox.defer(kind.affine, x, 2, 0).then(lambda _: kind.affine(y, 2, 0, stream=b))
    with ox.trace() as trace, hold(a):
        future = op.submit(a)
        assert not b.query()
    future.result()
    assert [(wait.source, wait.stream, wait.hazard) for wait in trace.waits] == [(a, b, "order")]


def test_a_future_is_done_when_its_own_work_is_and_not_later_work(affine, streams):
    x, y = settled(ramp()), settled(ramp())
    first = affine(x, 2.0, 0.0).submit(streams[0])
    with hold(streams[0]):
        second = affine(y, 2.0, 0.0).submit(streams[0])
        assert first.result()[0] is x
        assert (first.done(), second.done()) == (True, False)
        assert (repr(first), repr(second)) == ("<DeviceFuture done>", "<DeviceFuture submitted>")


def test_zip_submits_from_left_to_right_and_waits_for_every_branch(kind, affine, streams):
    x, y = settled(ramp()), settled(ramp())
    held = ox.defer(kind.affine, y, 3, 0, stream=streams[0])
    with hold(streams[0]):
        future = ox.zip(affine(x, 2.0, 0.0), held, affine(x, 1.0, 1.0)).submit(streams[1])
        streams[1].synchronize()
        assert not future.done()
    assert future.result()[1] is None
    assert_array_equal(x.to_host(), 2 * ramp() + 1)
    assert ox.zip().sync() == ()


def test_a_branch_that_pauses_does_not_hold_back_the_next(affine, streams):
    x, seen = settled(ramp()), []
    slow = affine(x, 0.0, 2.0).map(lambda _: x.to_host()[0]).map(lambda first: first + 1)
    with hold(streams[0]):
        future = ox.zip(slow, ox.defer(seen.append, "right")).submit(streams[0])
        assert seen == ["right"]
    assert future.result() == (3, None)


def test_the_first_error_stops_a_zip(affine):
    x = settled(ramp())
    with pytest.raises(KeyError, match="the cause"):
        ox.zip(affine(x, 2.0, 0.0), ox.defer(fail), affine(x, 0.0, 0.0)).sync()
    assert_array_equal(x.to_host(), 2 * ramp())


def test_shared_runs_its_parent_once_in_a_diamond_and_afterwards(affine):
    x = settled(ramp())
    parent = affine(x, 1.0, 1.0).map(lambda _: object()).shared()
    left, right = ox.zip(parent.then(lambda v: v), parent.map(lambda v: v)).sync()
    assert left is right is parent.sync()
    assert_array_equal(x.to_host(), ramp() + 1)


def test_shared_orders_a_consumer_on_another_stream(affine, streams):
    a, b, *_ = streams
    x, y = settled(ramp()), settled(ramp())
    parent = affine(x, 2.0, 0.0).shared()
    with hold(a):
        parent.submit(a)
        consumer = parent.then(lambda _: affine(y, 3.0, 0.0)).submit(b)
        assert not (b.query() or consumer.done() or parent.submit(b).done())
    assert_array_equal(consumer.result()[0].to_host(), 3 * ramp())


def test_shared_gives_every_consumer_the_original_error():
    calls = []
    parent = ox.defer(calls.append, 1).then(fail).shared()
    errors = []
    for consumer in parent, parent.then(print), ox.zip(ox.value(1), parent):
        with pytest.raises(KeyError, match="the cause") as caught:
            consumer.sync()
        errors.append(caught.value)
    assert errors[0] is errors[1] is errors[2]
    assert caught.traceback[-1].name == "fail"
    assert calls == [1]


def test_shared_outlives_the_cancelling_of_its_first_consumer(affine, streams):
    x = settled(ramp())
    parent = affine(x, 2.0, 0.0).map(lambda _: x.to_host()).shared()
    with hold(streams[0]):
        assert parent.submit(streams[0]).cancel()
    assert_array_equal(parent.sync(), 2 * ramp())


def test_shared_runs_once_among_threads(affine):
    x, together = settled(ramp()), threading.Barrier(6)
    parent = affine(x, 1.0, 1.0).map(lambda _: None).then(lambda _: affine(x, 2.0, 0.0)).shared()

    def consume(_):
        together.wait()
        return parent.map(lambda _: x.to_host()).sync()

    with ThreadPoolExecutor(6) as threads:
        assert_array_equal(list(threads.map(consume, range(6))), [2 * ramp() + 2] * 6)


def test_shared_lets_go_of_its_parents_inputs():
    before = ox.memory_stats().live_bytes
    parent = ox.value(ox.zeros(N, "f4")).map(lambda x: x.size).shared()
    assert parent.sync() == N
    assert ox.memory_stats().live_bytes == before


def test_a_launch_is_checked_when_submitted_and_its_error_goes_into_the_future(affine):
    future = affine(np.zeros(N, "f4"), 1.0, 0.0).submit()
    assert future.done()
    assert not future.cancel()
    assert repr(future) == "<DeviceFuture failed>"
    for _ in range(2):
        with pytest.raises(ox.ArgumentError, match="affine"):
            future.result()


def test_an_error_in_map_is_the_result_and_skips_the_rest(affine):
    x = settled(ramp())
    with pytest.raises(KeyError, match="the cause"):
        affine(x, 2.0, 0.0).map(fail).then(lambda _: affine(x, 0.0, 0.0)).sync()
    assert_array_equal(x.to_host(), 2 * ramp())


@pytest.mark.parametrize(
    "misuse",
    [
        lambda op: op.then(op),
        lambda op: op.map(None),
        lambda op: ox.zip(op, 1),
        lambda op: ox.defer(op),
        lambda op: op.submit("stream"),
    ],
)
def test_misuse_is_refused_where_it_is_written(misuse):
    with pytest.raises(ox.ArgumentError, match="got"):
        misuse(ox.value(1))


def test_sync_works_inside_a_running_loop_and_inside_a_step(affine):
    x = settled(ramp())

    async def cell():
        return ox.defer(lambda: affine(x, 2.0, 0.0).sync()[0]).map(ox.Tensor.to_host).sync()

    assert_array_equal(asyncio.run(cell()), 2 * ramp())


LINKS = {
    "then": lambda op: op.then(lambda n: ox.value(n + 1)),
    "map": lambda op: op.map(lambda n: n + 1),
    "argument": lambda op: ox.defer(lambda n: n + 1, op),
    "zip": lambda op: ox.zip(op, ox.value(1)).then(sum),
    "diamond": lambda op: ox.zip(*[op.shared()] * 2).then(lambda both: max(both) + 1),
}


@pytest.mark.parametrize("link", LINKS)
def test_no_way_of_chaining_meets_the_recursion_limit(link):
    op = ox.value(0).map(int)
    for _ in range(DEEP):
        op = LINKS[link](op)
    assert op.sync() == DEEP


def test_an_op_may_loop_by_returning_itself_past_the_cap_on_work_in_flight(simt):
    x = ox.zeros(N, "f4")

    def repeat(left):
        return left and ox.defer(simt.affine, x, 1, 1).then(lambda _: repeat(left - 1))

    repeat(1200).sync()
    assert_array_equal(x.to_host(), 1200)


def test_a_stored_error_keeps_its_traceback_but_not_its_ops_arguments():
    def step(x):
        try:
            x.reshape(3)
        except ox.ArgumentError as error:
            raise ValueError("no such shape") from error

    before = ox.memory_stats().live_bytes
    future = ox.defer(step, ox.empty(1024, "u1")).submit()
    assert future.done() and ox.memory_stats().live_bytes == before
    with pytest.raises(ValueError, match="no such shape") as caught:
        future.result()
    assert "x.reshape(3)" in "".join(traceback.format_exception(caught.value))
