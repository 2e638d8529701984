"""Our work in a graph that CuPy or PyTorch captures. The simulator plays such a library itself."""

import threading
import weakref

import numpy as np
import pytest
from kernels import N, ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.testing import hold

pytest.importorskip("cupy")

from stress import other_libraries
from stress.switching import interleaved


@pytest.fixture(params=["CuPy", "PyTorch"])
def library(request):
    if request.param == "PyTorch":
        if ox.backend() == "sim":
            pytest.skip("needs a real GPU")
        pytest.importorskip("torch")
        return other_libraries.PyTorch()
    return other_libraries.Simulated() if ox.backend() == "sim" else other_libraries.CuPy()


def check_copy_follows_two_replays(kind, library, replay, x, y, stream):
    with library.current():
        replay()
        with hold(library.stream):
            replay()
            kind.copy(x, y, stream=stream)
            assert not stream.query()


def test_launches_copies_and_fills_go_into_the_graph_and_run_at_each_replay(kind, library):
    x, y = settled(ramp()), settled(ramp())
    with library.capture() as replay:
        ones = ox.empty(N, "f4").fill(1)
        kind.add(x, ones, x)
        with ox.scheduling.RoundRobin(2):
            y.copy_from(x)
        kind.add(y, ox.asarray(ramp()), y)
        assert ox.empty(4, bool).shape == (4,)
    del ones
    assert_array_equal(x.to_host(), ramp())
    with library.current():
        replay()
        replay()
        assert_array_equal(y.to_host(), 2 * ramp() + 2)


def test_our_memory_is_kept_for_the_graph_until_it_is_released(kind, library):
    y = settled(0 * ramp())
    before = ox.memory_stats().live_bytes
    x = settled(ramp())
    with library.capture() as replay:
        kind.copy(x, y)
    del x
    ox.reclaim.drain()
    assert ox.memory_stats().live_bytes == before + 4 * N
    scribbles = [ox.full(N, -1, "f4") for _ in range(4)]
    with library.current():
        replay()
        assert_array_equal(y.to_host(), ramp())
    del replay, scribbles
    ox.unsafe.release_captured()
    ox.reclaim.drain()
    assert ox.memory_stats().live_bytes == before
    assert_array_equal(y.to_host(), ramp())


def test_a_release_leaves_held_arrays_ordered_with_replays(kind, library, streams):
    x, y = settled(ramp()), settled(ramp())
    with library.capture() as replay:
        kind.affine(x, 2, 0)
    ox.unsafe.release_captured()
    check_copy_follows_two_replays(kind, library, replay, x, y, streams[1])
    assert_array_equal(y.to_host(), 4 * ramp())


def test_a_release_keeps_the_table_of_a_list_whose_arrays_are_held(library):
    code = 'extern "C" __global__ void k(float** all) { all[1][threadIdx.x] += 1; }'
    kernel, arrays = ox.RawKernel(code, "k"), [settled(ramp()), settled(ramp())]
    kernel.compile()
    with library.capture() as replay:
        kernel(1, N, (arrays,))
    ox.unsafe.release_captured()
    ox.reclaim.drain()
    scribbles = [ox.full(16, 255, "u1") for _ in range(8)]
    with library.current():
        replay()
        assert_array_equal(arrays[1].to_host(), ramp() + 1)
    del scribbles


def test_cupys_arrays_are_not_kept_by_pytorchs_capture_either(kind, library):
    """A loop of captures with fresh arrays would otherwise need more memory than with CuPy."""
    cupy = other_libraries.Simulated() if ox.backend() == "sim" else other_libraries.CuPy()
    with cupy.current():
        theirs = cupy.allocate(np.zeros(N, np.int32))
        x = ox.asarray(theirs).reinterpret("f4")
    cupy.stream.synchronize()
    with library.capture() as replay:
        kind.affine(x, 1, 1)
    kept = weakref.ref(x.storage)
    del x
    ox.reclaim.drain()
    assert kept() is None
    with library.current():
        replay()
        assert_array_equal(ox.asarray(theirs).reinterpret("f4").to_host(), 1)


def test_pending_uses_are_awaited_and_later_ones_are_ordered_with_replays(kind, library, streams):
    x, y, gate = settled(ramp()), settled(ramp()), hold(streams[0])
    opener = threading.Thread(target=gate.__enter__)  # The simulator refuses one's own hold.
    opener.start()
    opener.join()
    kind.affine(x, 0, 3, stream=streams[0])
    closer = threading.Thread(target=gate.__exit__, args=(None, None, None))
    with library.capture() as replay:
        closer.start()
        kind.affine(x, 2, 0)
        assert streams[0]._timeline.completed == streams[0]._timeline.issued
    closer.join()
    check_copy_follows_two_replays(kind, library, replay, x, y, streams[1])
    assert_array_equal(y.to_host(), 12)


def test_the_librarys_own_arrays_are_neither_kept_nor_awaited(kind, library):
    with library.current():
        theirs = library.allocate(np.zeros(N, np.int32))
    x = ox.asarray(theirs).reinterpret("f4")
    with library.capture() as replay:
        kind.affine(x, 1, 1)
    kept = weakref.ref(x.storage)
    del x
    assert kept() is None
    with library.current():
        replay()
        assert_array_equal(ox.asarray(theirs).reinterpret("f4").to_host(), 1)


def test_waits_and_replays_are_refused_and_the_capture_goes_on(simt, library, streams):
    x = settled(ramp())
    with ox.capture() as ours:
        simt.affine(x, 0, 0)
    with library.capture() as replay:
        for call in x.to_host, ox.synchronize, streams[0].synchronize, ours.launch:
            with pytest.raises(ox.CaptureError, match="another library is capturing"):
                call()
        with ox.borrow(x), pytest.raises(ox.BorrowError):
            simt.affine(x, 0, 0)
        simt.affine(x, 2, 0)
    with library.current():
        replay()
        assert_array_equal(x.to_host(), 2 * ramp())


def test_another_thread_may_make_streams_during_a_captured_launch(simt, library):
    x = settled(ramp())
    with library.capture() as replay, interleaved(ox.Stream) as made:
        simt.affine(x, 2, 0)
    assert made
    with library.current():
        replay()
        assert_array_equal(x.to_host(), 2 * ramp())


def test_other_exports_may_end_during_a_captured_launch_on_one(simt, library):
    x, others = settled(ramp()), []

    def replace_the_others():
        others[:] = [x.to_cupy() for _ in range(8)]
        ox.reclaim.sweep()

    for _ in range(4):
        array = library.exports[0](x)
        with library.capture() as replay, interleaved(replace_the_others):
            simt.affine(array, 2, 0)
        del replay  # Otherwise the next capture would destroy this graph, which PyTorch forbids.
    del array, others[:]
    ox.unsafe.release_captured()
    ox.reclaim.drain()
    assert x._block.sharers is None
