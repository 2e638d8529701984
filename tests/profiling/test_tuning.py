"""`ox.timeit` and `ox.autotune`. Times are only compared where one is many times the other."""

import contextlib
import statistics
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import cuda.tile as ct
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kernels import N, ramp

import cuda_oxide_py as ox
from cuda_oxide_py.memory.block import foreign_block
from cuda_oxide_py.profiling import timing, undo
from cuda_oxide_py.views.storage import foreign_storage
from cuda_oxide_py.views.view import view_storage

churn = ox.RawKernel(
    """extern "C" __global__ void churn(unsigned* x, int rounds) {
        unsigned value = x[threadIdx.x];
        for (int i = 0; i < rounds; ++i) value = value * value + 12345;
        x[threadIdx.x] = value;
    }""",
    "churn",
)
LONG = 1_000_000

tune = partial(ox.autotune, quiet=True)


@pytest.fixture(autouse=True)
def fewest_samples(monkeypatch):
    monkeypatch.setattr(timing, "_BUDGET_SECONDS", 0)


def in_a_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def test_timeit_gives_the_medians_of_its_samples_and_puts_nothing_back(kind):
    x, calls = ox.zeros(N, np.float32), []
    result = ox.timeit(lambda: calls.append(kind.affine(x, 1, 1)))
    assert len(result.samples) == len(result.host_samples) == 5
    assert result.device_us == statistics.median(result.samples) > 0
    assert result.host_us == statistics.median(result.host_samples) > 0
    np.testing.assert_array_equal(x.to_host(), len(calls))


@pytest.mark.parametrize(
    "where", ["the default stream", "a second stream", "new streams", "a graph"]
)
def test_long_work_counts_for_the_device_and_not_for_the_host(where, streams):
    x, y = ox.zeros(1, np.uint32), ox.zeros(1, np.uint32)
    short = partial(churn, (1,), (1,), (x, 1), stream=streams[0])
    long = partial(churn, (1,), (1,), (y, LONG))
    short()
    with ox.capture() as graph:
        long()
    ways = {
        "the default stream": long,
        "a second stream": lambda: long(stream=streams[1]),
        "new streams": lambda: long(stream=ox.Stream()),
        "a graph": graph.launch,
    }
    result = ox.timeit(lambda: (short(), ways[where](), short()))
    assert min(result.samples) > 3 * min(ox.timeit(short).samples)
    assert min(result.samples) > 3 * min(result.host_samples)


def test_timing_does_not_wait_for_another_threads_stream(simt, streams):
    x, y = ox.zeros(N, np.float32), ox.zeros(N, np.float32)
    ox.synchronize()
    with ox.testing.hold(streams[1]):

        def f():
            simt.affine(x, 1, 1, stream=streams[0])
            in_a_thread(lambda: simt.affine(y, 1, 1, stream=streams[1]))

        ox.timeit(f)
        assert streams[0].query() and not streams[1].query()


def test_work_that_is_only_described_is_refused_instead_of_timed():
    async def later():
        pass

    with pytest.raises(ox.ArgumentError, match="async function"):
        ox.timeit(later)
    with pytest.raises(ox.ArgumentError, match="without running it"):
        tune(lambda _: ox.defer(print), [1])


def test_bad_arguments_are_refused_by_name():
    for call, message in [
        (lambda: ox.timeit(None), "needs a function"),
        (lambda: tune([1], print), "needs a function"),
        (lambda: tune(print, 3), "must be an iterable"),
        (lambda: tune(print, []), "at least one candidate"),
        (lambda: tune(print, [1], write=np.zeros(3)), "write=.*a device array is needed"),
    ]:
        with pytest.raises(ox.ArgumentError, match=message):
            call()
    with ox.capture():
        for call in partial(ox.timeit, print), partial(tune, print, [1]):
            with pytest.raises(ox.CaptureError, match="waits for the GPU"):
                call()


def test_the_quickest_candidate_wins_and_those_that_do_not_compile_or_fit_are_skipped(capsys):
    x = ox.zeros(1, np.uint32)
    broken = ox.RawKernel("__global__ void k() { <b>nonsense }", "k")
    actions = {
        "slow": lambda: churn((1,), (1,), (x, 5 * LONG)),
        "<i>quick": lambda: churn((1,), (1,), (x, 1)),
        "wide": lambda: churn((1,), (2048,), (x, 1)),
        "broken": lambda: broken((1,), (1,), ()),
        "huge": lambda: ox.empty(1 << 50, np.uint8),
    }
    tuning = ox.autotune(lambda name: actions[name](), iter(actions))
    assert tuning.best == "<i>quick"
    assert [trial.candidate for trial in tuning.trials] == list(actions)
    errors = [trial.error and trial.error.partition(":")[0] for trial in tuning.trials]
    assert errors == [None, None, "LaunchError", "CompileError", "OutOfMemoryError"]
    out, err = capsys.readouterr()
    assert [line[:5] for line in err.splitlines()] == [f"[{n}/5]" for n in range(1, 6)]
    assert out == f"{tuning}\n" == f"{tuning.table}\n"
    ranked = [line.split()[0] for line in out.splitlines()[3:]]
    assert ranked == ["'<i>quick'", "'slow'", "'wide'", "'broken'", "'huge'"]
    page = tuning._repr_html_()
    assert page.count("<rect") == 2 and "&lt;i&gt;quick" in page
    assert "<i>" not in page and "<b>" not in page


def test_a_tile_shape_that_does_not_compile_is_skipped():
    @ox.TileKernel
    @ct.kernel
    def double(x, TILE: ct.Constant[int]):
        ct.store(x, (ct.bid(0),), ct.load(x, (ct.bid(0),), (TILE,)) * 2)

    x = ox.asarray(ramp())
    tuning = tune(lambda c: double((N // c["tile"],), (x, c["tile"])), [{"tile": 48}, {"tile": 64}])
    assert tuning.best == {"tile": 64}
    np.testing.assert_array_equal(x.to_host(), ramp())


def test_with_no_candidate_that_runs_the_last_error_is_raised_with_all_the_others():
    x = ox.zeros(1, np.uint32)
    with pytest.raises(ox.LaunchError, match="4096") as caught:
        tune(lambda threads: churn((1,), (threads,), (x, 1)), [2048, 4096])
    assert "no candidate that runs\n2048: skipped, LaunchError" in caught.value.__notes__[0]


def test_each_candidate_starts_from_the_original_data(kind, streams):
    x, y, first_seen = ox.asarray(ramp()), ox.asarray(-ramp()), {}

    def f(scale):
        first_seen.setdefault(scale, (x.to_host(), y.to_host()))
        kind.affine(x, scale, 1, stream=streams[0])
        kind.add(y, x, y, stream=streams[1])

    tune(f, [0.5, 0.25, 1])
    for seen in [*first_seen.values(), (x.to_host(), y.to_host())]:
        np.testing.assert_array_equal(seen, (ramp(), -ramp()))


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_an_error_ends_the_search_with_everything_put_back(simt, error):
    x = ox.asarray(ramp())

    def f(fails):
        simt.affine(x, 1, 1)
        if fails:
            raise error

    with pytest.raises(error):
        tune(f, [False, True, False])
    np.testing.assert_array_equal(x.to_host(), ramp())


def test_every_kind_of_write_is_put_back(simt, streams):
    arrays = [ox.asarray(ramp()) for _ in range(9)]
    filled, copied, uploaded, replayed, used, borrowed, untracked, deferred, late = arrays
    pinned, ones, calls = ox.PinnedHostBuffer(N, np.float32), ox.full(N, 1, np.float32), []
    pinned.copy_from(ramp())
    with ox.capture() as graph:
        simt.affine(replayed, 1, 1)
    ox.synchronize()

    def f(_):
        filled.fill(7, stream=streams[0])
        copied.copy_from(ones, stream=streams[1])
        uploaded.copy_from(np.ones(N, np.float32))
        pinned.copy_from(ones)
        graph.launch(streams[2])
        with ox.use(write=used), ox.unsafe.untracked():
            used.fill(7)
        with ox.borrow_mut(borrowed) as view:
            simt.affine(view, 1, 1)
        with ox.unsafe.untracked():
            simt.affine(untracked, 1, 1, stream=streams[3])
        ox.defer(lambda: simt.affine(deferred, 1, 1)).sync()
        calls.append(None)
        if len(calls) == 9:
            late.fill(7)

    tune(f, [1])
    np.testing.assert_array_equal([each.to_host() for each in [*arrays, pinned]], [ramp()] * 10)


@pytest.mark.parametrize("around_the_search", [False, True])
def test_writes_in_a_batch_are_put_back(simt, around_the_search):
    x, y = ox.asarray(ramp()), ox.zeros(N, np.float32)

    def f(launches):
        with ox.batch():
            for _ in range(launches):
                simt.affine(x, 1, 1)
                simt.add(x, y, y)

    with ox.batch() if around_the_search else contextlib.nullcontext():
        simt.affine(y, 1, 5)
        tune(f, [1, 3])
    np.testing.assert_array_equal((x.to_host(), y.to_host()), (ramp(), [5] * N))


def test_a_function_may_capture_and_replay_a_graph_of_its_own(simt):
    x = ox.asarray(ramp())

    def f(nodes):
        with ox.capture() as graph:
            for _ in range(nodes):
                simt.affine(x, 1, 1)
        assert len(graph.nodes) == nodes
        graph.launch()

    tune(f, [1, 2])
    np.testing.assert_array_equal(x.to_host(), ramp())


_SLICES = st.builds(slice, st.integers(0, 3), st.integers(4, 8), st.integers(1, 3))


@settings(max_examples=20)
@given(st.lists(st.tuples(_SLICES, _SLICES, st.integers(0, 3)), min_size=1, max_size=5))
def test_overlapping_and_strided_writes_on_any_streams_are_all_undone(streams, writes):
    original = ramp(64).reshape(8, 8)
    x = ox.asarray(original)

    def f(value):
        for rows, columns, stream in writes:
            x[rows, columns].fill(value, stream=streams[stream])

    tune(f, [-1])
    np.testing.assert_array_equal(x.to_host(), original)


def test_another_threads_writes_stay_even_between_the_rows_of_a_view():
    expected = np.zeros((5, 5, 5, 5), np.float32)
    x, other = ox.asarray(expected), ox.zeros(4, np.float32)

    def f(_):
        x[1:4, 1:4, 1:4, 1:4].fill(1)
        in_a_thread(lambda: (x[..., 0].fill(2), x[:, :, 4].fill(2), other.fill(3)))

    tune(f, [1, 2])
    expected[..., 0] = expected[:, :, 4] = 2
    np.testing.assert_array_equal(x.to_host(), expected)
    np.testing.assert_array_equal(other.to_host(), 3)


def test_another_threads_write_that_would_be_lost_is_refused_unless_it_is_declared():
    x = ox.zeros(8, np.float32)

    def f(_):
        x.fill(1)
        in_a_thread(lambda: x[2:4].fill(2))

    with pytest.raises(ox.BorrowError, match=r"going to put back.*write="):
        tune(f, [1])
    tune(f, [1, 2], write=iter([x]))
    np.testing.assert_array_equal(x.to_host(), 0)


def test_two_threads_tune_at_once(simt):
    both = threading.Barrier(2)

    def tuned(_):
        x, first = ox.asarray(ramp()), [both]

        def f(_):
            simt.affine(x, 1, 1)
            while first:
                first.pop().wait(60)

        tune(f, [1, 2])
        return x.to_host()

    with ThreadPoolExecutor(2) as pool:
        np.testing.assert_array_equal(list(pool.map(tuned, range(2))), [ramp()] * 2)


def test_memory_that_the_function_allocates_is_neither_copied_nor_put_back(simt):
    x, kept = ox.asarray(ramp()), []

    def f(_):
        kept[:] = kept or [ox.asarray(ramp())]
        simt.add(x, kept[0], ox.empty(N, np.float32))

    with ox.trace() as trace:
        tune(f, [1, 2])
    assert {entry.name for entry in trace.submissions} == {"upload", "add"}
    np.testing.assert_array_equal(kept[0].to_host(), ramp())


def test_views_inside_one_that_is_saved_are_not_copied_again():
    x = ox.asarray(ramp())
    with ox.trace() as trace:
        tune(lambda _: [x[start:].fill(0) for start in range(4)], [1])
    assert [entry.name for entry in trace.submissions].count("copy") == 2
    np.testing.assert_array_equal(x.to_host(), ramp())


class LibraryPool:
    """Like CuPy's pool, it hands an address out again as soon as its owner has died."""

    class Owner:
        def __init__(self, free):
            self.free, self.address = free, free.pop()

        def __del__(self):
            self.free.append(self.address)

    def __init__(self, pooled):
        self.slab, self.pooled = ox.zeros((512, N), np.float32), pooled
        self.free = [row.ptr for row in self.slab]

    def empty(self):
        owner = self.Owner(self.free)
        block = foreign_block(ox.current_context(), owner.address, 4 * N)
        block.pooled = self.pooled
        storage = foreign_storage(block, owner)
        return view_storage(ox.Tensor, storage, owner.address, np.dtype(np.float32), N)


def test_a_librarys_temporaries_are_copied_only_until_its_pool_repeats_itself(simt, monkeypatch):
    monkeypatch.setattr(timing, "_LONGEST_BURST", 1)
    pool = LibraryPool(pooled=True)
    x = pool.empty()
    with ox.trace() as trace:
        tune(lambda _: (simt.affine(x, 1, 1), simt.copy(x, pool.empty())), [1, 2])
    # Each candidate saves x and puts it back. Of the 22 temporaries, only the first is saved.
    assert [entry.kind for entry in trace.submissions].count("copy") == 5
    np.testing.assert_array_equal(x.to_host(), 0)


def test_temporaries_of_an_unknown_allocator_are_not_held_without_bound(simt, monkeypatch):
    monkeypatch.setattr(timing, "_LONGEST_BURST", 1)
    monkeypatch.setattr(undo, "_GROWTH_SHARE", 1 << 60)
    pool, held = LibraryPool(pooled=False), []
    x = pool.empty()

    def f(_):
        ox.reclaim.drain()
        held.append(len(pool.slab) - len(pool.free))
        simt.affine(x, 1, 1)
        simt.copy(x, pool.empty())

    tune(f, [1])
    assert len(held) == 11 and max(held) <= 4
    np.testing.assert_array_equal(x.to_host(), 0)


@pytest.mark.parametrize("imported", [False, True])
def test_an_owner_that_orders_its_own_work_is_told_before_each_copy(simt, streams, imported):
    class Owner:
        memory, written = ox.zeros(N, np.float32), ox.Event()

        @contextlib.contextmanager
        def __cuda_oxide_use__(self, stream, mode):
            stream.wait(self.written)
            yield ox.Span(self.memory.ptr, N, np.float32)
            self.written = stream.record()

    owner = Owner()
    x = ox.asarray(owner) if imported else owner
    ox.synchronize()
    with owner.__cuda_oxide_use__(streams[0], "write"), ox.unsafe.untracked():
        owner.memory.fill(5, stream=streams[0])
    tune(lambda _: simt.affine(x, 1, 1, n=N, stream=streams[1]), [1])
    np.testing.assert_array_equal(owner.memory.to_host(), 5)


@pytest.mark.gpu
def test_a_function_that_mixes_kernels_with_cupy_is_timed_whole_and_put_back(kind):
    import cupy

    x, total, large = cupy.asarray(ramp()), cupy.zeros(N, np.float32), cupy.ones(1 << 26, "f")

    def f(extra):
        temporary = cupy.empty_like(x)
        kind.affine(x, 1, 1)
        kind.copy(x, temporary)
        cupy.add(total, temporary, out=total)
        for _ in range(extra):
            cupy.multiply(large, 1, out=large)

    tuning = tune(f, [32, 0], write=total)
    assert tuning.trials[0].timing.device_us > 3 * tuning.trials[1].timing.device_us
    np.testing.assert_array_equal((x.get(), total.get()), (ramp(), np.zeros(N)))


def test_an_array_that_cupy_writes_before_our_kernel_does_is_put_back(simt):
    with ox.testing.patch_cupy() if ox.backend() == "sim" else contextlib.nullcontext():
        import cupy

        state = SimpleNamespace(x=cupy.asarray(ramp()))

        def f(shift):
            state.x += 1
            simt.affine(state.x[:32], 1, shift)

        tune(f, [1, 2])
        np.testing.assert_array_equal(state.x.get(), ramp())
        del state.x
