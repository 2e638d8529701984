"""Captures: their edges, what they own, and their replays among eager work."""

import asyncio
import contextlib
import gc
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from kernels import N, ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.testing import hold


def ramps(count):
    return [settled(ramp()) for _ in range(count)]


def warmed(graph):
    """A first replay uploads the graph, which must not happen under a hold."""
    graph.launch()
    ox.synchronize()
    return graph


def live_bytes():
    ox.reclaim.drain()
    return ox.memory_stats().live_bytes


def test_a_capture_runs_nothing_and_each_replay_runs_everything(kind):
    x = settled(ramp())
    with ox.capture() as graph:
        kind.affine(x, 2, 0)
        kind.affine(x, 1, 1)
    assert_array_equal(x.to_host(), ramp())
    graph.launch()
    graph.op().sync()
    assert_array_equal(x.to_host(), 4 * ramp() + 3)


def test_the_edges_are_the_data_dependencies_whatever_the_streams(kind, streams):
    x, left, right, out = ramps(4)
    with ox.capture() as graph:
        x.fill(3, stream=streams[0])
        kind.copy(x, left, stream=streams[1])
        right.copy_from(x, stream=streams[1])
        kind.add(left, right, out, stream=streams[2])
        kind.affine(x, 0, 9)  # overwrites what both branches read
    assert [node.kind for node in graph.nodes] == ["fill", "launch", "copy", "launch", "launch"]
    assert graph.edges == [(0, 1), (0, 2), (1, 3), (2, 3), (1, 4), (2, 4)]
    assert graph.nodes[4].name.endswith("affine")
    assert graph.nodes[0].site.startswith(__file__)
    graph.launch()
    assert_array_equal(out.to_host(), 6)
    assert_array_equal(x.to_host(), 9)


def test_chains_written_in_sequence_become_parallel_branches(kind):
    arrays = ramps(16)
    with ox.capture() as graph:
        for x in arrays:
            for _ in range(8):
                kind.affine(x, 2, 0)
    assert graph.edges == [(node - 1, node) for node in range(128) if node % 8]
    graph.launch()
    for x in arrays:
        assert_array_equal(x.to_host(), 256 * ramp())


def test_disjoint_views_are_independent_and_their_parent_needs_both(kind):
    x, y = ramps(2)
    with ox.capture() as graph:
        kind.affine(x[:64], 0, 1)
        kind.affine(x[64:], 0, 2)
        kind.copy(x, y)
    assert graph.edges == [(0, 2), (1, 2)]
    graph.launch()
    assert_array_equal(y.to_host(), np.repeat([1, 2], 64))


@pytest.mark.parametrize("seed", range(3))
def test_a_random_program_replays_as_it_would_run_one_call_at_a_time(simt, seed):
    random = np.random.default_rng(seed)
    x, expected = settled(ramp()), ramp()
    starts = random.permuted(np.tile(np.arange(4) * 32, (60, 1)), axis=1)
    calls = [[slice(s, s + 16) for s in row[:3] + random.integers(0, 17, 3)] for row in starts]
    with ox.capture() as graph:
        for a, b, out in calls:
            simt.add(x[a], x[b], x[out])
    for _ in range(2):
        graph.launch()
        for a, b, out in calls:
            expected[out] = expected[a] + expected[b]
    assert_array_equal(x.to_host(), expected)


def test_an_empty_capture_replays():
    with ox.capture() as graph:
        pass
    graph.op().sync()
    assert (graph.nodes, graph.edges) == ([], [])


def test_a_capture_may_allocate_and_no_two_temporaries_share_memory(kind):
    x, outs = settled(ramp()), ramps(3)
    with ox.capture() as graph:
        for index, out in enumerate(outs):
            kind.add(x, ox.full(N, index, "f4"), out)
        result = ox.zeros(N, "f4")
        kind.affine(result, 1, 5)
    assert graph.edges == [(0, 1), (2, 3), (4, 5), (6, 7)]
    graph.launch()
    graph.launch()
    assert_array_equal([out.to_host() for out in outs], [ramp() + i for i in range(3)])
    assert_array_equal(result.to_host(), 5)


def test_a_graph_keeps_the_arrays_that_its_user_dropped(kind):
    """Case 18."""
    x, out = ramps(2)
    with ox.capture() as graph:
        temporary = ox.empty(N, "f4")
        kind.copy(x, temporary)
        kind.add(x, temporary, out)
        x.close()
        del x, temporary
    ox.reclaim.drain()
    others = [ox.full(N, -1, "f4") for _ in range(8)]
    for _ in range(2):
        graph.launch()
        assert_array_equal(out.to_host(), 2 * ramp())
    assert_array_equal([other.to_host() for other in others], -1)


def test_a_graph_keeps_its_host_buffers_and_a_numpy_source_as_it_was(kind):
    """Case 18."""
    source, (x, y) = ramp(), ramps(2)
    pinned = ox.PinnedHostBuffer(N, "f4").fill(10)
    with ox.capture() as graph:
        x.copy_from(source)
        y.copy_from(pinned)
        kind.add(x, y, x)
    source[:] = 0
    del pinned
    ox.reclaim.drain()
    others = [ox.PinnedHostBuffer(N, "f4").fill(-1) for _ in range(4)]
    graph.launch()
    assert_array_equal(x.to_host(), ramp() + 10)
    assert_array_equal([other.to_host() for other in others], -1)


@pytest.mark.parametrize("closing", [False, True])
def test_a_graphs_memory_outlasts_its_last_replay_and_no_longer(kind, streams, closing):
    """Case 18."""
    out = settled(ramp())
    before = live_bytes()
    with ox.capture() as graph:
        kind.add(out, ox.full(N, 1, "f4"), out)
    warmed(graph)
    assert live_bytes() == before + 4 * N
    with hold(streams[0]):
        graph.launch(streams[0])
        if closing:
            graph.close()
        else:
            del graph
        stats = ox.memory_stats()
        assert (stats.live_bytes, stats.pending_bytes) == (before, 4 * N)
    assert_array_equal(out.to_host(), ramp() + 2)
    assert (live_bytes(), ox.memory_stats().pending_bytes) == (before, 0)


def test_an_op_keeps_its_graph_and_a_closed_graph_refuses(simt):
    x = settled(ramp())
    with ox.capture() as graph:
        simt.affine(x, 2, 0)
        with pytest.raises(ox.CaptureError, match="its own capture"):
            graph.close()
        with pytest.raises(ox.CaptureError, match="capturing"):
            graph.launch()
    op = graph.op()
    del graph
    op.then(lambda _: op).sync()
    assert_array_equal(x.to_host(), 4 * ramp())
    with ox.capture() as graph:
        simt.affine(x, 2, 0)
    graph.close()
    with pytest.raises(ox.ClosedError):
        graph.launch()


def test_a_replay_waits_for_eager_work_and_eager_work_for_it(kind, streams):
    a, b, c, d = streams
    x, y, z = ramps(3)
    with ox.capture() as graph:
        kind.copy(x, y)
    warmed(graph)
    with hold(a):
        x.fill(1, stream=a)
        graph.launch(b)
        kind.copy(y, z, stream=c)  # reads what the replay writes
        x.fill(2, stream=d)  # overwrites what it reads
        assert not (b.query() or c.query() or d.query())
    assert_array_equal(z.to_host(), 1)
    assert_array_equal(x.to_host(), 2)


def test_replays_on_different_streams_take_turns(kind, streams):
    x = settled(ramp())
    with ox.capture() as graph:
        kind.affine(x, 2, 1)
    warmed(graph)
    with ox.trace() as trace, hold(streams[0]):
        for stream in streams:
            graph.launch(stream)
    assert [each.kind for each in trace.submissions] == ["replay"] * 4
    assert [wait.source for wait in trace.waits] == streams[:3]
    assert_array_equal(x.to_host(), 32 * ramp() + 31)


def test_reading_what_a_replay_only_reads_does_not_wait(kind, streams):
    x, y = ramps(2)
    with ox.capture() as graph:
        kind.copy(x, y)
    warmed(graph)
    with ox.trace() as trace, hold(streams[0]):
        graph.launch(streams[0])
        kind.copy(x, ox.empty(N, "f4"), stream=streams[1])
    assert not trace.waits


def test_pinned_buffers_feed_each_replay_and_take_its_result(kind):
    x = settled(ramp())
    source, target = ox.PinnedHostBuffer(N, "f4"), ox.PinnedHostBuffer(N, "f4")
    with ox.capture() as graph:
        x.copy_from(source)
        kind.affine(x, 2, 0)
        target.copy_from(x)
    for value in 1, 5:
        source.fill(value)
        graph.launch()
        source.fill(-1)
        assert_array_equal(target.to_host(), 2 * value)


def test_a_replay_respects_borrows(kind):
    x, y = ramps(2)
    with ox.borrow(x) as lent, ox.capture() as graph:
        kind.add(lent, y, y)
    with ox.borrow(y), pytest.raises(ox.BorrowError):
        graph.launch()
    with ox.borrow(x):
        graph.launch()
    assert_array_equal(y.to_host(), 2 * ramp())


def test_work_inside_a_use_block_has_the_dependencies_that_the_block_names(simt):
    x, y, z, other = ramps(4)
    address = ox.unsafe.pointer
    with ox.capture() as graph:
        x.fill(4)
        other.fill(0)
        with ox.use(read=x, write=y):
            simt.copy(address(x.ptr), address(y.ptr), N)
            simt.affine(address(y.ptr), 2, 0, N)
        simt.copy(y, z)
    assert graph.edges == [(0, 2), (2, 3), (3, 4)]
    graph.launch()
    assert_array_equal(z.to_host(), 8)


def test_a_use_block_is_one_node_for_work_that_the_runtime_cannot_see(kind):
    x, y, z, other = ramps(4)
    with ox.capture() as graph:
        x.fill(4)
        other.fill(0)
        with ox.use(read=x, write=y) as stream, ox.unsafe.untracked():
            kind.copy(x, y, stream=stream)
            kind.affine(y, 2, 0, stream=stream)
        kind.copy(y, z)
    assert [node.kind for node in graph.nodes] == ["fill", "fill", "use", "launch"]
    assert graph.edges == [(0, 2), (2, 3)]
    graph.launch()
    assert_array_equal(z.to_host(), 8)


def test_an_array_exported_inside_a_use_block_counts_as_named(simt):
    pytest.importorskip("cupy")
    x, y, z = ramps(3)
    with ox.capture() as graph:
        y.fill(4)
        with ox.use(read=x), ox.unsafe.untracked():
            simt.add(x, y.to_cupy(), y)
        simt.copy(y, z)
    assert graph.edges == [(0, 1), (1, 2)]
    graph.launch()
    assert_array_equal(z.to_host(), ramp() + 4)


def test_untracked_work_comes_after_all_before_it_and_before_all_after_it(kind):
    x, y = ramps(2)
    with ox.capture() as graph:
        x.fill(1)
        y.fill(2)
        with ox.unsafe.untracked():
            kind.add(x, y, x)
        kind.affine(x, 2, 0)
        kind.affine(y, 2, 0)
    assert graph.nodes[2].kind == "foreign"
    assert graph.edges == [(0, 2), (1, 2), (2, 3), (2, 4)]
    graph.launch()
    assert_array_equal(x.to_host(), 6)


# The layout joins its leaves past 32 of them, and queues branches past 256.
@pytest.mark.parametrize("width", [32, 33, 40, 70, 300])
def test_untracked_work_comes_after_every_branch_of_a_wide_graph(width):
    x, seen = ox.zeros((width, N), "f4"), ox.zeros((width, N), "f4")
    with ox.capture() as graph:
        for row in range(width):
            x[row].fill(row + 1)
        with ox.unsafe.untracked():
            seen.copy_from(x)
    assert graph.edges == [(row, width) for row in range(width)]
    graph.launch()
    ox.synchronize()  # Nothing records that the graph writes `seen`.
    assert_array_equal(seen.to_host()[:, 0], np.arange(width) + 1)


def test_an_op_submitted_in_a_capture_is_captured(kind):
    x = settled(ramp())
    with ox.capture() as graph:
        future = ox.defer(x.fill, 2).then(lambda x: kind.affine(x, 3, 0)).submit()
    future.result()
    assert_array_equal(x.to_host(), ramp())
    graph.launch()
    assert_array_equal(x.to_host(), 6)


REFUSED = {
    "to_host": lambda x, graph: x.to_host(),
    "to_host_async": lambda x, graph: x.to_host_async(),
    "synchronize": lambda x, graph: ox.synchronize(),
    "drain": lambda x, graph: ox.reclaim.drain(),
    "host access": lambda x, graph: ox.PinnedHostBuffer(N, "f4").fill(1),
    "sync": lambda x, graph: ox.defer(x.fill, 1).sync(),
    "result": lambda x, graph: ox.value(1).submit().result(),
    "await": lambda x, graph: ox.defer(x.fill, 1).__await__(),
    "map": lambda x, graph: ox.value(x).map(print).submit(),
    "replay": lambda x, graph: graph.launch(),
    "nesting": lambda x, graph: ox.capture().__enter__(),
}


@pytest.mark.parametrize("call", REFUSED)
def test_what_cannot_be_captured_raises_and_the_capture_goes_on(simt, call):
    x = settled(ramp())
    with ox.capture() as earlier:
        x.fill(0)
    with ox.capture() as graph:
        simt.affine(x, 2, 0)
        with pytest.raises(ox.CaptureError):
            REFUSED[call](x, earlier)
        simt.affine(x, 1, 1)
    graph.launch()
    assert_array_equal(x.to_host(), 2 * ramp() + 1)


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_an_exception_ends_the_capture_and_leaves_the_runtime_usable(kind, error):
    x = settled(ramp())
    before = live_bytes()
    with pytest.raises(error), ox.capture() as broken:
        kind.add(x, ox.full(N, 1, "f4"), x)
        with ox.use(write=x):
            raise error
    assert live_bytes() == before
    with pytest.raises(ox.CaptureError, match="capture failed"):
        broken.launch()
    kind.affine(x, 2, 0)
    with ox.capture() as graph:
        kind.affine(x, 1, 1)
    graph.launch()
    assert_array_equal(x.to_host(), 2 * ramp() + 1)


def test_a_refused_launch_adds_no_node_even_as_an_op(kind):
    x = settled(ramp())
    with ox.capture() as graph:
        with pytest.raises(ox.ArgumentError):
            kind.copy(ramp(), x)
        with pytest.raises(ox.ArgumentError):
            ox.defer(kind.copy, ramp(), x).submit()
    assert not graph.nodes


@pytest.mark.parametrize("thread", ["this", "another"])
def test_collecting_arrays_graphs_and_streams_leaves_a_capture_intact(kind, thread):
    """Case 19."""
    x = settled(ramp())
    before = live_bytes()

    def collect():
        gc.collect()
        ox.reclaim.sweep()

    gc.disable()
    try:
        with ox.capture() as old:
            kind.affine(ox.zeros(N, "f4"), 1, 1)
        cycle = [old, ox.zeros(2 << 20, "f4"), ox.PinnedHostBuffer(N, "f4"), ox.Stream()]
        old.launch(cycle[-1])
        cycle.append(cycle)
        del old, cycle
        with ox.capture() as graph, ThreadPoolExecutor(1) as other:
            kind.affine(x, 2, 0)
            collect() if thread == "this" else other.submit(collect).result()
            other.submit(ox.reclaim.drain).result()
            kind.affine(x, 1, 1)
    finally:
        gc.enable()
    assert live_bytes() == before
    graph.launch()
    assert_array_equal(x.to_host(), 2 * ramp() + 1)


def test_threads_capture_at_once_while_another_works_eagerly(kind):
    x, y, z = ramps(3)
    all_inside = threading.Barrier(3, timeout=30)

    def record(array):
        with ox.capture() as graph:
            kind.affine(array, 2, 0)
            all_inside.wait()
            all_inside.wait()
            kind.affine(array, 1, 1)
        return graph

    with ThreadPoolExecutor(2) as threads:
        graphs = threads.map(record, (x, y))
        all_inside.wait()
        kind.affine(z, 3, 0)
        assert_array_equal(z.to_host(), 3 * ramp())
        all_inside.wait()
        for graph in graphs:
            assert graph.edges == [(0, 1)]
            graph.launch()
    assert_array_equal([x.to_host(), y.to_host()], [2 * ramp() + 1] * 2)


@pytest.mark.gpu
def test_plain_cupy_code_is_captured_and_the_graph_owns_its_temporaries(kind):
    import cupy

    def formula(a):
        return (a + a) * a + a

    outside = cupy.asarray(ramp())
    x, y = ramps(2)
    cupy.add(formula(outside), outside)  # loads CuPy's kernels
    current, allocator = cupy.cuda.get_current_stream(), cupy.cuda.get_allocator()
    with ox.capture(read=outside) as graph:
        x.fill(3)
        result = cupy.add(formula(x.to_cupy()), outside)
        kind.copy(result, y)
    assert cupy.cuda.get_current_stream() == current
    assert cupy.cuda.get_allocator() == allocator
    assert [node.kind for node in graph.nodes] == ["fill", "foreign", "launch"]
    assert graph.edges == [(0, 1), (1, 2)]
    del outside
    ox.reclaim.drain()
    others = [cupy.full(N, -1, "f4") for _ in range(8)] + [ox.full(N, -1, "f4") for _ in range(8)]
    for _ in range(2):
        graph.launch()
        assert_array_equal(y.to_host(), ramp() + 21)
    assert_array_equal(result.get(), ramp() + 21)
    assert_array_equal([ox.asarray(other).to_host() for other in others], -1)


@pytest.mark.gpu
def test_what_cupy_allocates_in_a_use_block_is_that_blocks_result(kind):
    import cupy

    x, y, other = ramps(3)
    cupy.square(cupy.asarray(ramp()))
    with ox.capture() as graph:
        x.fill(3)
        other.fill(0)
        with ox.use(read=x):
            result = cupy.square(cupy.square(x.to_cupy()))
        kind.copy(result, y)
    assert [node.kind for node in graph.nodes] == ["fill", "fill", "use", "launch"]
    assert graph.edges == [(0, 2), (2, 3)]
    graph.launch()
    assert_array_equal(y.to_host(), 81)


@pytest.mark.gpu
def test_a_replay_is_ordered_with_cupy_code_around_it(kind, streams):
    import cupy

    x = cupy.asarray(ramp())
    with ox.capture() as graph:
        kind.affine(x, 2, 0)
    warmed(graph)
    cupy.square(x, out=x)  # loads the kernel
    x.fill(3)
    with cupy.cuda.Stream(non_blocking=True) as theirs:
        cupy.cuda.Device().synchronize()
        with hold(theirs):
            cupy.square(x, out=x)
            graph.launch(streams[0])
            cupy.square(x, out=x)
            assert not streams[0].query()
        assert_array_equal(x.get(), 18**2)


@pytest.mark.gpu
def test_a_cupy_call_that_ruins_the_capture_leaves_the_runtime_usable(kind):
    import cupy

    x = settled(ramp())
    with pytest.raises(ox.CaptureError), ox.capture():
        kind.affine(x, 0, 0)
        with contextlib.suppress(cupy.cuda.runtime.CUDARuntimeError):
            cupy.cuda.runtime.streamSynchronize(cupy.cuda.get_current_stream().ptr)
    kind.affine(x, 2, 0)
    assert_array_equal(x.to_host(), 2 * ramp())


@pytest.mark.gpu
def test_an_untracked_launch_goes_into_cupys_capture_and_one_beside_it_is_refused(kind, streams):
    import cupy

    x, theirs = cupy.asarray(ramp()), cupy.cuda.Stream(non_blocking=True)
    cupy.cuda.Device().synchronize()
    with theirs:
        theirs.begin_capture()
        try:
            with pytest.raises(ox.CaptureError, match="another library is capturing"):
                kind.affine(x, 0, 0, stream=streams[0])
            with ox.unsafe.untracked():
                kind.affine(x, 2, 0)
            kind.affine(x, 1, 1, stream=theirs)
        finally:
            graph = theirs.end_capture()
        assert_array_equal(x.get(), ramp())
        graph.launch(theirs)
        graph.launch(theirs)
        assert_array_equal(x.get(), 4 * ramp() + 3)


@pytest.mark.gpu
def test_work_drops_and_awaits_go_on_while_pytorch_captures_on_another_thread(kind, streams):
    torch = pytest.importorskip("torch")
    a, b, *_ = streams
    theirs = torch.zeros(N, device="cuda").add_(0)
    captured = torch.cuda.CUDAGraph()
    inside, over = threading.Event(), threading.Event()
    x = settled(ramp())
    with ox.capture() as graph:
        kind.affine(x, 1, 1)
    warmed(graph)

    def capture():
        with torch.cuda.graph(captured):  # in global mode, where any thread can ruin it
            theirs.add_(1)
            inside.set()
            over.wait(60)
            theirs.add_(1)

    async def awaits():
        with hold(a):
            waiting = asyncio.ensure_future(ox.defer(kind.affine, x, 2, 0).submit(a))
            assert not (await asyncio.wait([waiting], timeout=0.01))[0]
        await waiting
        await a
        return await x.to_host_async()

    with ThreadPoolExecutor(1) as thread:
        capturing = thread.submit(capture)
        try:
            assert inside.wait(60)
            for index in range(100):
                stream = streams[index % 4]
                kind.add(x, ox.full(N, 1, "f4", stream=stream), x, stream=stream)
            ox.zeros(3 << 20, "f4", stream=b)
            ox.asarray(ramp(1 << 18), stream=ox.Stream())
            graph.launch(b)
            with ox.capture() as second:
                kind.affine(x, 1, 1)
            second.launch(b)
            del graph, second
            gc.collect()
            assert_array_equal(asyncio.run(awaits()), 2 * (ramp() + 103))
            ox.reclaim.drain()
        finally:
            over.set()
        capturing.result()
    captured.replay()
    assert_array_equal(theirs.cpu().numpy(), 2)
