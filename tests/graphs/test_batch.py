"""A batch gives the results of the same code with no block, and sends its work in groups."""

import asyncio
import contextlib
import contextvars
import gc
import random
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from kernels import N, ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.backends import active
from cuda_oxide_py.driver.work import PythonWork
from cuda_oxide_py.order.observer import Observer, observing
from cuda_oxide_py.simulator.engine import Refusal
from cuda_oxide_py.submit import graph_cache, route
from cuda_oxide_py.testing import hold

module = ox.RawModule(
    """extern "C" {
__global__ void step(long long address, int digit) { *(int*)address = *(int*)address * 3 + digit; }
__global__ void bump(float* x) { *x += 1; }
}"""
)


def kinds(trace):
    return [each.kind for each in trace.submissions]


def groups(trace):
    return [each.name for each in trace.submissions if each.kind == "batch"]


def elsewhere(function, *args, **keywords):
    """Call it on a thread that is in no batch."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(contextvars.Context().run, function, *args, **keywords).result()


@pytest.fixture
def made(monkeypatch):
    """For each graph that is made for a group, what each node needs."""
    found, create = [], active().create_kernel_graph

    def noting(nodes):
        if len(nodes) > 1:
            found.append([list(node.needs) for node in nodes])
        return create(nodes)

    monkeypatch.setattr(active(), "create_kernel_graph", noting)
    route.configure()
    return found


def test_scalars_arrays_and_branches_may_change_at_every_step(kind, made):
    u, v, expected = settled(ramp()), settled(ramp()), ramp()
    with ox.trace() as trace, ox.batch():
        for step in range(200):
            kind.copy(u, v)
            kind.affine(v, -1, step)
            u, v, expected = v, u, step - expected
    assert_array_equal(u.to_host(), expected)
    assert kinds(trace) == ["batch"] * 4 and groups(trace)[0].startswith("64 x ")
    assert len(made) == 1


def test_a_loop_of_any_period_gives_equal_groups(simt, made):
    x, y = settled(ramp()), settled(ramp())
    with ox.trace() as trace, ox.batch():
        for _ in range(12):
            simt.copy(x, y)
            for _ in range(46):
                simt.affine(x, 1, 1)
    assert groups(trace) == ["3 x copy, 138 x affine"] * 4 and len(made) == 1
    assert_array_equal(y.to_host(), ramp() + 11 * 46)


def test_order_within_a_group_comes_from_the_data_and_from_named_streams(simt, streams, made):
    a, b, c, d = (settled(ramp()) for _ in range(4))
    for _ in range(2):
        with ox.batch():
            simt.affine(a, 2, 0)
            simt.affine(b, 3, 0)
            simt.add(a, b, c)
            simt.copy(c, a)  # It follows 0 only through 2.
            simt.affine(d[:32], 1, 1, stream=streams[0])
            simt.affine(d[32:], 1, 2, stream=streams[0])
    assert made == [[[], [], [0, 1], [2], [], [4]]]
    assert_array_equal([a.to_host(), c.to_host()], [19 * ramp()] * 2)


def test_sequences_that_never_repeat_share_one_line_of_nodes(simt, made):
    arrays, expected = [settled(ramp()) for _ in range(5)], [ramp() for _ in range(5)]
    choose = random.Random(0)
    for size in range(18, 26):
        with ox.batch():
            for _ in range(size):
                one, two = choose.sample(range(5), 2)
                if choose.random() < 0.5:
                    simt.copy(arrays[one], arrays[two])
                    expected[two] = expected[one]
                else:
                    simt.affine(arrays[one], -1, two)
                    expected[one] = two - expected[one]
    assert made == [[[]] + [[index] for index in range(15)]]
    assert_array_equal([each.to_host() for each in arrays], expected)


def test_copies_and_fills_of_any_layout_join_the_group():
    host = ramp(4 * 6 * 8).reshape(4, 6, 8)
    u, v, expected = settled(host), settled(0 * host), 0 * host
    for value in range(3):
        with ox.trace() as trace, ox.batch():
            v.copy_from(u)
            v[:, 0].fill(value)
            v[:, :, -1].copy_from(u[:, :, 0])
            v[3].copy_from(ox.zeros((6, 8), "f4"))
        expected[:] = host
        expected[:, 0], expected[:, :, -1], expected[3] = value, host[:, :, 0], 0
        assert groups(trace) == ["3 x copy, 2 x fill"]
        assert_array_equal(v.to_host(), expected)


def test_a_bad_call_raises_at_once_and_the_work_before_it_is_sent(kind):
    x = settled(ramp())
    with pytest.raises(ox.ArgumentError), ox.batch():
        kind.affine(x, 2, 0)
        kind.affine(ramp(), 2, 0)
    with pytest.raises(ox.BorrowError), ox.batch():
        kind.affine(x, 2, 0)
        with ox.borrow(x):
            kind.affine(x, 0, 0)
    assert_array_equal(x.to_host(), 4 * ramp())


def _use(x, stream):
    with ox.use(read=x):
        pass


def _capture(x, stream):
    with ox.capture():
        pass


def _nest(x, stream):
    with ox.batch():
        pass


def _hold(x, stream):
    with hold(stream):
        pass


async def _await(stream):
    await stream


SEEING = {
    "download": lambda x, stream: x.to_host(),
    "synchronize": lambda x, stream: ox.synchronize(),
    "stream's wait": lambda x, stream: stream.synchronize(),
    "query": lambda x, stream: stream.query(),
    "event": lambda x, stream: stream.record(),
    "event's query": lambda x, stream: ox.Event().query(),
    "Stream.wait": lambda x, stream: ox.Stream().wait(stream),
    "await": lambda x, stream: asyncio.run(_await(stream)),
    "export": lambda x, stream: x.__dlpack__(stream=-1),
    "ptr": lambda x, stream: x.ptr,
    "storage's ptr": lambda x, stream: x.storage.ptr,
    "use": _use,
    "capture": _capture,
    "nested batch": _nest,
    "hold": _hold,
    "op": lambda x, stream: ox.defer(ox.zeros, 1).submit(),
    "upload": lambda x, stream: ox.asarray(ramp()),
    "drain": lambda x, stream: ox.reclaim.drain(),
}
OF_OTHER_THREADS = "download synchronize stream's_wait query event export ptr use drain"


@pytest.mark.parametrize("call", SEEING)
def test_a_group_goes_before_anything_could_see_it(simt, streams, call):
    x = settled(ramp())
    with ox.trace() as trace, ox.batch():
        simt.affine(x, 2, 0, stream=streams[0])
        assert kinds(trace) == []
        SEEING[call](x, streams[0])
        assert kinds(trace)[0] == "batch"


@pytest.mark.parametrize("call", [name.replace("_", " ") for name in OF_OTHER_THREADS.split()])
def test_another_thread_sends_a_group_that_it_could_see(simt, streams, call):
    x = settled(ramp())
    with ox.trace() as trace, ox.batch():
        simt.affine(x, 2, 0, stream=streams[0])
        elsewhere(SEEING[call], x, streams[0])
        assert kinds(trace)[0] == "batch"
        simt.affine(x, 1, 1, stream=streams[0])
    assert_array_equal(x.to_host(), 2 * ramp() + 1)


def test_another_threads_unrelated_work_leaves_a_group_whole(kind, streams):
    x, y, z = (settled(ramp()) for _ in range(3))
    with ox.trace() as trace, ox.batch():
        kind.copy(x, y)
        elsewhere(kind.copy, x, z)
        elsewhere(z.to_host)
        elsewhere(streams[1].synchronize)
        assert groups(trace) == []
        elsewhere(kind.affine, x, 0, 0, stream=streams[1])
        assert len(groups(trace)) == 1
    assert_array_equal(y.to_host(), ramp())


def test_two_batches_keep_the_order_of_their_conflicting_calls(simt):
    x = settled(ramp())

    async def scale(times):
        with ox.batch():
            for _ in range(3):
                simt.affine(x, times, 1)
                await asyncio.sleep(0)

    async def main():
        await asyncio.gather(scale(2), scale(-1))

    asyncio.run(main())
    assert_array_equal(x.to_host(), -8 * ramp())


def test_threads_that_send_each_others_groups_run_every_launch_once(streams):
    bump, counts = module.get_function("bump"), settled(np.zeros(2, "f4"))

    def count(stream):
        with ox.batch():
            for step in range(300):
                bump((1,), (1,), (counts[step % 7 // 6 :][:1],), stream=stream)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(count, streams))
    assert counts.to_host().tolist() == [4 * 258, 4 * 42]


def test_a_task_that_outlives_the_block_sends_its_work_at_once(simt):
    x = settled(ramp())
    with ox.trace() as trace:
        with ox.batch():
            inherited = contextvars.copy_context()
            inherited.run(simt.affine, x, 2, 0)
        inherited.run(simt.affine, x, 1, 1)
    assert kinds(trace) == ["batch", "launch"]


def test_every_named_stream_waits_for_the_group_and_it_for_them(kind, streams):
    x, y = settled(ramp()), settled(ramp())
    with hold(streams[1]):
        streams[1].record(ox.Event(timing=True))
        with ox.batch():
            kind.affine(x, 2, 0, stream=streams[0])
            kind.affine(y, 3, 0, stream=streams[1])
        assert not streams[0].query()
    with hold(streams[0]):
        with ox.batch():
            kind.affine(x, 2, 0, stream=streams[0])
            kind.affine(y, 3, 0, stream=streams[1])
        assert not streams[1].query()
    assert_array_equal([x.to_host(), y.to_host()], [4 * ramp(), 9 * ramp()])


def test_a_launch_through_an_integer_is_not_grouped(streams, made):
    step, cell = module.get_function("step"), settled(np.zeros(1, "i4"))
    address, expected = cell.ptr, 0
    for _ in range(3):
        with streams[0], ox.batch():
            for digit in range(5):
                step((1,), (1,), (address, digit))
                expected = 3 * expected + digit
    streams[0].synchronize()
    assert (cell.to_host()[0], len(made)) == (expected, 0)


def test_work_that_the_host_or_a_library_could_meet_goes_at_once(simt):
    pytest.importorskip("cupy")
    x, pinned = settled(ramp()), ox.PinnedHostBuffer(N, "f4")
    exported, pointer = settled(ramp()).to_cupy(), settled(ramp())
    bump = module.get_function("bump")

    def untracked():
        with ox.unsafe.untracked():
            simt.affine(x, 1, 0)

    def inside_use():
        with ox.use():
            simt.affine(x, 1, 0)

    for at_once in (
        lambda: simt.affine(pinned, 1, 1),
        lambda: simt.affine(exported, 1, 1),
        lambda: simt.affine(x, 1, 1, stream=ox.Stream(priority=-1)),
        lambda: bump.prepare(ox.LaunchConfig(1, 1, cooperative=True))((x,)),
        lambda: bump((1,), (1,), (ox.unsafe.pointer(pointer.ptr),)),
        untracked,
        inside_use,
    ):
        with ox.trace() as trace, ox.batch():
            simt.affine(x, 1, 1)
            at_once()
            assert [kind for kind in kinds(trace) if kind != "use"] == ["batch", "launch"]
    ox.synchronize()


def test_work_is_grouped_only_while_no_library_can_touch_its_memory(kind):
    pytest.importorskip("cupy")
    x = settled(ramp())

    def kinds_of_work():
        with ox.trace() as trace, ox.batch():
            kind.affine(x, 1, 1)
            kind.affine(x, 1, 1)
        return kinds(trace)

    theirs = x.to_cupy()
    assert kinds_of_work() == ["launch", "launch"]
    with ox.borrow_mut(theirs) as lent, ox.trace() as trace, ox.batch():
        kind.affine(lent, 1, 1)
        assert kinds(trace) == ["launch"]
    del theirs, lent
    ox.reclaim.drain()
    assert kinds_of_work() == ["batch"]
    assert x.ptr and kinds_of_work() == ["launch", "launch"]
    assert_array_equal(x.to_host(), ramp() + 7)


def test_an_export_inside_the_block_ends_the_grouping_of_its_array(simt):
    pytest.importorskip("cupy")
    x = settled(ramp())
    with ox.trace() as trace, ox.batch():
        second = x.to_cupy()
        simt.affine(second, 2, 0)
        assert kinds(trace) == ["launch"]


def test_a_batch_inside_a_capture_and_a_capture_inside_a_batch_are_recorded(kind):
    x = settled(ramp())
    with ox.batch():
        kind.affine(x, 1, 1)
        with ox.capture() as graph, ox.batch():
            kind.affine(x, 2, 0)
            with pytest.raises(ox.CaptureError):
                x.to_host()
        kind.affine(x, 1, 1)
        graph.launch()
    assert_array_equal(x.to_host(), 2 * (ramp() + 2))


def test_a_group_is_no_part_of_a_capture_that_a_library_begins_on_its_stream(simt):
    from stress import other_libraries

    library, x, y = other_libraries.available()[-1], settled(ramp()), settled(ramp())
    with ox.batch():
        with library.current():
            simt.affine(x, 2, 0, stream=library.stream)
        with library.capture() as replay:
            simt.copy(x, y)
    with library.current():
        replay()
        replay()
        assert_array_equal([x.to_host(), y.to_host()], [2 * ramp()] * 2)


def test_an_unsent_launch_holds_its_memory_and_a_sent_one_lets_go(kind, streams):
    y = settled(0 * ramp())
    with ox.batch():
        x = settled(ramp())
        storage, before = x.storage.id, ox.memory_stats().live_bytes
        kind.copy(x, y, stream=streams[0])
        del x
        assert ox.memory_stats().live_bytes == before
        assert ox.full(N, -1, "f4", stream=streams[1]).storage.id != storage
        assert_array_equal(y.to_host(), ramp())
        assert ox.memory_stats().live_bytes == before - 4 * N


def test_large_temporaries_do_not_pile_up_in_a_group():
    bump, size = module.get_function("bump"), 48 << 20
    with ox.batch():
        for _ in range(12):
            bump((1,), (1,), (ox.empty(size // 4, "f4"),))
            assert ox.memory_stats().live_bytes <= 4 * size


def test_a_full_collection_sends_what_holds_memory(simt):
    x = settled(ramp())
    with ox.trace() as trace, ox.batch():
        simt.affine(x, 2, 0)
        elsewhere(gc.collect)
        assert kinds(trace) == ["batch"]


def test_the_cache_of_graphs_is_bounded_and_one_that_leaves_it_still_runs():
    bump, cells = module.get_function("bump"), list(settled(np.zeros((3, 1), "f4")))
    choose = random.Random(1)
    for _ in range(250):
        order = choose.choices(cells, k=8)
        for _ in range(2):
            with ox.batch():
                for cell in order:
                    bump((1,), (1,), (cell,))
    assert graph_cache.cached_graphs() == 128
    assert sum(cell.to_host()[0] for cell in cells) == 250 * 2 * 8


@pytest.mark.sim
def test_a_group_whose_rewrite_is_refused_goes_plainly(simt, made, monkeypatch):
    def refuse(*node):
        raise Refusal(1)

    x = settled(ramp())
    monkeypatch.setattr(active().engine, "rewrite_node", refuse)
    for _ in range(3):
        with ox.batch():
            for _ in range(4):
                simt.affine(x, 1, 1)
    assert len(made) == 1
    assert_array_equal(x.to_host(), ramp() + 12)


@pytest.mark.parametrize("hindrance", ["plain", "hold", "refusal"])
def test_a_group_goes_plainly_where_no_graph_is_to_be_had(simt, streams, made, hindrance):
    x = settled(ramp())

    def run():
        for _ in range(3):
            with ox.batch():
                for _ in range(4):
                    simt.affine(x, 1, 1, stream=streams[0])

    with pytest.MonkeyPatch.context() as patch:
        route.configure("plain" if hindrance == "plain" else "auto")
        if hindrance == "refusal":
            patch.setattr(active(), "create_kernel_graph", lambda nodes: None)
        with hold(streams[1]) if hindrance == "hold" else streams[1]:
            run()
    route.configure()
    assert made == []
    assert_array_equal(x.to_host(), ramp() + 12)


class Failing(Observer):
    """Raises an error in place of enqueueing the first group."""

    def __init__(self, error):
        self.errors = [error]

    def follow(self, submission):
        if submission.kind == "batch" and self.errors:
            return lambda submission, work: PythonWork(self.fail)

    def fail(self, stream):
        raise self.errors.pop()


def test_a_send_that_fails_raises_in_the_block_that_owns_it(simt):
    x = settled(ramp())
    at_the_end = pytest.raises(ox.DeviceError, match="refused")
    with observing(Failing(ox.DeviceError("refused"))), at_the_end, ox.batch():
        simt.affine(x, 2, 0)
        elsewhere(ox.synchronize)
    with observing(Failing(ox.DeviceError("refused"))), ox.batch():
        simt.affine(x, 2, 0)
        with pytest.raises(ox.DeviceError, match="refused"):
            ox.synchronize()
        simt.affine(x, 1, 1)
    assert_array_equal(x.to_host(), ramp() + 1)


class Finalizer:
    def __init__(self, call):
        self.call = call

    def __del__(self):
        self.call()


@pytest.mark.parametrize("sender", ["collector", "finalizer"])
def test_a_refusal_is_not_lost_with_a_sender_that_cannot_raise(simt, sender):
    x = settled(ramp())
    at_the_end = pytest.raises(ox.DeviceError, match="refused")
    with observing(Failing(ox.DeviceError("refused"))), at_the_end, ox.batch():
        for _ in range(3):
            simt.affine(x, 1, 1)
        gc.collect() if sender == "collector" else Finalizer(lambda: x.ptr)


@pytest.mark.parametrize("block", [ox.batch, ox.unsafe.untracked])
def test_blocks_nest_up_to_a_limit(simt, block):
    x = settled(ramp())
    with contextlib.ExitStack() as blocks:
        for _ in range(100):
            blocks.enter_context(block())
        with pytest.raises(ox.ArgumentError, match="at most 100 deep"), block():
            pass
        simt.affine(x, 2, 0)
    ox.synchronize()
    assert_array_equal(x.to_host(), 2 * ramp())


@pytest.mark.parametrize("calls", [3, 200])
def test_ctrl_c_in_a_send_loses_no_call_that_has_returned(simt, calls):
    x, returned = settled(ramp()), 0
    with observing(Failing(KeyboardInterrupt())), pytest.raises(KeyboardInterrupt), ox.batch():
        for _ in range(calls):
            simt.affine(x, 1, 1)
            returned += 1
    assert returned == min(calls, 128)
    assert_array_equal(x.to_host(), ramp() + returned)


def test_an_ended_batch_keeps_nothing_and_cannot_be_entered_again(simt):
    x = settled(ramp())
    alive, block = weakref.ref(x), ox.batch()
    with block:
        simt.affine(x, 2, 0)
    del x
    assert alive() is None
    with pytest.raises(RuntimeError, match="entered already"), block:
        pass
