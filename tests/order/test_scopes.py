"""`with` blocks that tasks outlive, that callbacks chain, and that generators end out of order."""

import asyncio
import contextvars
import weakref

import pytest
from kernels import ramp, settled
from numpy.testing import assert_array_equal
from programs import python

import cuda_oxide_py as ox
from cuda_oxide_py.testing import hold


def default_stream():
    with ox.use() as stream:
        return stream


def test_a_task_made_in_an_untracked_block_is_tracked_once_that_has_ended(kind, streams):
    a, b, *_ = streams
    x, y = settled(ramp()), settled(0 * ramp())

    async def later():
        with hold(a):
            kind.affine(x, 2, 0, stream=a)
            kind.copy(x, y, stream=b)
            assert not b.query()

    async def main():
        with ox.unsafe.untracked():
            task = asyncio.create_task(later())
        await task

    asyncio.run(main())
    assert_array_equal(y.to_host(), 2 * ramp())


def test_a_task_keeps_the_stream_of_an_ended_block_but_not_its_capture(simt, streams):
    x = settled(ramp())
    with streams[1], ox.capture() as graph:
        inherited = contextvars.copy_context()
    with ox.trace() as trace:
        inherited.run(simt.affine, x, 2, 0)
    assert (graph.nodes, [each.stream for each in trace.submissions]) == ([], [streams[1]])
    assert_array_equal(x.to_host(), 2 * ramp())


def test_a_callback_that_schedules_itself_keeps_no_chain_of_streams():
    alive, counts = weakref.WeakSet(), []

    async def main():
        loop, done = asyncio.get_running_loop(), asyncio.Event()

        def again():
            with ox.Stream() as stream:
                alive.add(stream)
                counts.append(len(alive))
                loop.call_soon(again if len(counts) < 200 else done.set)

        loop.call_soon(again)
        await done.wait()

    asyncio.run(main())
    assert len(counts) == 200 and max(counts) <= 3


def test_an_op_that_submits_the_next_keeps_no_chain_of_arrays():
    futures, sizes = [], []

    def submit_next(_=None):
        x = ox.empty(1024, "u1")
        sizes.append(ox.memory_stats().live_bytes)
        futures.append(ox.defer(x.fill, 1).map(submit_next).submit())

    submit_next()
    for _ in range(50):
        futures.pop(0).result()
    futures.pop().cancel()
    assert len(sizes) > 50 and max(sizes) - min(sizes) <= 2048


def test_a_very_deep_nest_of_blocks_is_freed_without_overflowing_the_stack(streams):
    def enter_for_good():
        for _ in range(600_000):
            streams[0].__enter__()
        return default_stream()

    assert contextvars.Context().run(enter_for_good) is streams[0]
    assert default_stream() is not streams[0]


@pytest.mark.parametrize("same_stream", [False, True])
def test_generators_that_end_out_of_order_leave_no_stream_current(streams, same_stream):
    def inside(stream):
        with stream:
            yield

    before, inner = default_stream(), streams[0 if same_stream else 1]
    first, second = inside(streams[0]), inside(inner)
    next(first), next(second)
    assert list(first) == [] and default_stream() is inner
    assert list(second) == [] and default_stream() is before


def test_a_device_is_no_context_and_the_error_says_how_to_get_one():
    for make in ox.Stream, ox.scheduling.SingleStream:
        with pytest.raises(ox.ArgumentError, match=r"got Device; pass its \.primary_context\(\)"):
            make(context=ox.Device(0))


CTRL_C_AT_AN_ENTRY = """
import contextlib, signal
import cuda_oxide_py as ox
from cuda_oxide_py.order.scope import current_scope

x, stream, outside = ox.zeros(1), ox.Stream(), current_scope()
signal.signal(signal.SIGALRM, signal.default_int_handler)
for turn in range(400):
    with contextlib.suppress(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_REAL, 1e-6 * (1 + turn))
        with ox.capture():
            pass
        signal.setitimer(signal.ITIMER_REAL, 0)
    assert current_scope() is outside
    assert x.fill(turn).item() == turn
print("intact")
"""


@pytest.mark.sim
def test_ctrl_c_around_the_entry_of_a_capture_leaves_no_block_open():
    assert python("-c", CTRL_C_AT_AN_ENTRY).endswith("intact\n")
