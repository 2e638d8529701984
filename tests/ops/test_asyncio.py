"""Everything can be awaited, from any number of tasks, loops and threads."""

import asyncio
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from kernels import N, ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.order.reactor import reactor
from cuda_oxide_py.testing import hold


async def stays_pending(*tasks):
    """Long enough that each task has stopped polling for itself, and sleeps."""
    done, _ = await asyncio.wait(tasks, timeout=0.01)
    return not done


async def host_access(x, stream):
    pinned = ox.PinnedHostBuffer(N, "f4").copy_from(x, stream=stream)
    async with pinned.host("read") as host:
        assert_array_equal(host, 2 * ramp())


AWAITABLES = {
    "stream": lambda x, stream: stream,
    "event": lambda x, stream: stream.record(),
    "timing event": lambda x, stream: stream.record(ox.Event(timing=True)),
    "op": lambda x, stream: ox.defer(ox.empty(N, "f4").copy_from, x, stream=stream),
    "future": lambda x, stream: ox.defer(ox.zeros, N, "f4").submit(stream),
    "finished": lambda x, stream: ox.defer(ox.zeros, N, "f4").submit(stream).finished(),
    "download": lambda x, stream: x.to_host_async(),
    "pinned download": lambda x, stream: (
        ox.PinnedHostBuffer(N, "f4").copy_from(x, stream=stream).to_host_async()
    ),
    "host access": host_access,
}


@pytest.mark.parametrize("name", AWAITABLES)
def test_an_await_lasts_as_long_as_the_work_and_the_loop_runs_on(kind, streams, name):
    x, stream = settled(ramp()), streams[0]

    async def main():
        with hold(stream):
            kind.affine(x, 2, 0, stream=stream)
            waiting = asyncio.ensure_future(AWAITABLES[name](x, stream))
            assert await stays_pending(waiting)
        return await waiting

    result = asyncio.run(main())
    assert stream.query()
    if name.endswith("download"):
        assert_array_equal(result, 2 * ramp())


def test_what_has_no_work_is_ready_at_once():
    async def main():
        return await ox.Stream(), await ox.Event(), await ox.value(7)

    with pytest.raises(StopIteration) as stop:
        main().send(None)
    assert stop.value.value == (None, None, 7)


def test_a_download_takes_its_place_when_called_and_not_when_awaited(kind):
    x = settled(ramp())
    early = x.to_host_async()
    kind.affine(x, 0, 0)
    assert_array_equal(asyncio.run(early), ramp())


def test_an_awaited_write_to_a_pinned_buffer_waits_for_its_upload(streams):
    x, pinned = settled(ramp()), ox.PinnedHostBuffer(N, "f4").fill(1)

    async def refill():
        async with pinned.host() as host:
            host[:] = 2

    async def main():
        with hold(streams[0]):
            x.copy_from(pinned, stream=streams[0])
            refilling = asyncio.create_task(refill())
            assert await stays_pending(refilling)
        await refilling

    asyncio.run(main())
    assert_array_equal(x.to_host(), 1)
    assert_array_equal(pinned.to_host(), 2)


def test_a_task_wakes_for_its_own_work_while_others_still_wait(kind, streams):
    a, b, *_ = streams
    x, y, z = (settled(ramp()) for _ in range(3))

    def start(array, stream):
        return asyncio.ensure_future(ox.defer(kind.affine, array, 2, 0).submit(stream))

    async def main():
        with hold(a):
            other_stream = start(x, a)
            first = hold(b)
            first.__enter__()
            mine = start(y, b)
            with hold(b):
                later = start(z, b)
                try:
                    assert await stays_pending(other_stream, mine, later)
                finally:
                    first.__exit__(None, None, None)
                await mine
                assert await stays_pending(other_stream, later)
        await asyncio.gather(other_stream, later)

    asyncio.run(main())


def test_gather_submits_ops_in_order_and_returns_values_and_errors(kind):
    x = settled(ramp())

    def step(scale, shift):
        return ox.defer(kind.affine, x, scale, shift).then(lambda _: shift)

    async def main():
        bad = ox.defer(kind.copy, ramp(), x)
        return await asyncio.gather(step(2, 1), bad, step(3, 2), return_exceptions=True)

    first, error, last = asyncio.run(main())
    assert (first, type(error), last) == (1, ox.ArgumentError, 2)
    assert_array_equal(x.to_host(), 6 * ramp() + 5)


def test_a_task_group_that_fails_cancels_its_waits_and_not_their_work(kind, streams):
    x = settled(ramp())

    async def work():
        with streams[0]:
            await ox.defer(kind.affine, x, 2, 0)

    async def main():
        async with asyncio.TaskGroup() as group:
            assert await stays_pending(group.create_task(work()), group.create_task(work()))
            raise KeyError("the cause")

    with hold(streams[0]), pytest.raises(ExceptionGroup) as caught:
        asyncio.run(main())
    assert [type(each) for each in caught.value.exceptions] == [KeyError]
    assert_array_equal(x.to_host(), 4 * ramp())


def test_the_current_stream_follows_the_task_and_not_the_thread(kind, streams):
    async def work(stream):
        x = settled(ramp())
        with stream:
            for _ in range(2):
                await turn.wait()
                kind.affine(x, 2, 0)

    async def main():
        await asyncio.gather(*map(work, streams))

    turn = asyncio.Barrier(len(streams))
    with ox.trace() as trace:
        asyncio.run(main())
    used = [each.stream for each in trace.submissions if each.kind == "launch"]
    assert [used.count(stream) for stream in streams] == [2] * 4


def test_loops_and_threads_share_one_future_and_its_map_runs_once(kind, streams):
    x, calls, asleep = settled(ramp()), [], threading.Barrier(4, timeout=30)

    async def wait():
        waiting = asyncio.ensure_future(future)
        pending = await stays_pending(waiting)
        asleep.wait()
        return pending, await waiting

    op = ox.defer(kind.affine, x, 2, 0).map(lambda _: calls.append(1) or x.to_host()[1])
    with ThreadPoolExecutor(4) as threads:
        with hold(streams[0]):
            future = op.submit(streams[0])
            loops = [threads.submit(asyncio.run, wait()) for _ in range(3)]
            blocked = threads.submit(future.result)
            asleep.wait()
        assert [each.result() for each in loops] == [(True, 2)] * 3
        assert blocked.result() == 2
    assert calls == [1]


def test_a_thousand_tasks_wait_on_one_thread(simt, streams):
    x = settled(ramp())

    async def task(index):
        with streams[index % 4]:  # 250 each, below the cap on work in flight
            return await ox.defer(simt.affine, x, 1, 1).then(lambda _: index)

    async def main():
        before = set(threading.enumerate())
        with hold(streams[0]):
            tasks = [asyncio.create_task(task(index)) for index in range(1000)]
            await asyncio.sleep(0)
            assert await stays_pending(*tasks)
            assert {t.name for t in set(threading.enumerate()) - before} <= {"cuda-oxide-reactor"}
        return await asyncio.gather(*tasks)

    assert asyncio.run(main()) == list(range(1000))
    assert [t.name for t in threading.enumerate()].count("cuda-oxide-reactor") == 1
    assert_array_equal(x.to_host(), ramp() + 1000)


def test_awaits_finish_while_another_thread_keeps_calling_the_driver(kind, streams):
    """Case 20."""
    x, y, over = settled(ramp()), settled(ramp()), threading.Event()

    def keep_calling():
        count = 0
        while not over.is_set():
            kind.affine(y, 1, 1, stream=streams[1])
            streams[1].query()
            count += 1
        return count

    async def main():
        for _ in range(10):
            with hold(streams[0]):
                kind.affine(x, 1, 1, stream=streams[0])
                waiting = asyncio.ensure_future(streams[0])
                assert await stays_pending(waiting)
            await waiting

    with ThreadPoolExecutor(1) as thread:
        calls = thread.submit(keep_calling)
        try:
            asyncio.run(main())
        finally:
            over.set()
    assert_array_equal(x.to_host(), ramp() + 10)
    assert_array_equal(y.to_host(), ramp() + calls.result())


@pytest.mark.parametrize("cancelling", [False, True])
def test_the_polling_thread_sleeps_once_nobody_waits(simt, streams, cancelling):
    x = settled(ramp())

    def polling():
        frame = reactor.thread and sys._current_frames()[reactor.thread.ident]
        return frame is not None and frame.f_code is not threading.Condition.wait.__code__

    async def until(condition):
        async with asyncio.timeout(10):
            while not condition():
                await asyncio.sleep(0)

    async def main():
        await until(lambda: not polling())
        with hold(streams[0]):
            simt.affine(x, 1, 1, stream=streams[0])
            waiting = asyncio.ensure_future(streams[0])
            await until(polling)
            if cancelling:
                waiting.cancel()
                await until(lambda: not polling())
        await until(lambda: waiting.done() and not polling())
        return waiting.cancelled()

    assert asyncio.run(main()) == cancelling


@pytest.mark.gpu
def test_awaiting_a_stream_covers_what_cupy_enqueued_on_it():
    import cupy

    x, stream = cupy.zeros(N, "f4"), ox.Stream()
    x.fill(1)  # loads the kernel
    cupy.cuda.Device().synchronize()

    async def main():
        with hold(stream):
            with cupy.cuda.Stream.from_external(stream):
                x.fill(2)
            waiting = asyncio.ensure_future(stream)
            assert await stays_pending(waiting)
        await waiting

    asyncio.run(main())
    assert_array_equal(x.get(), 2)
