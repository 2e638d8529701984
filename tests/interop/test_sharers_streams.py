"""Which launches overlap beside a library, on its default stream and on streams of its own."""

import threading
import warnings
from types import SimpleNamespace

import pytest
from kernels import ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.backends import active
from cuda_oxide_py.order.context import ContextGuard
from cuda_oxide_py.testing import hold
from cuda_oxide_py.unsafe import untracked

cupy = pytest.importorskip("cupy")
LEGACY = cupy.cuda.Stream.null


def cupy_arrays(count):
    """CuPy has them on the legacy stream, and all that made them is complete."""
    arrays = [settled(ramp()).to_cupy() for _ in range(count)]
    ox.synchronize()
    return arrays


@pytest.fixture(params=["non-blocking", "blocking"])
def pair(request, streams):
    if request.param == "non-blocking":
        yield streams[:2]
        return
    with ContextGuard(ox.current_context()):
        made = [active().create_blocking_stream() for _ in range(2)]
    yield [SimpleNamespace(cuda_stream=handle) for handle, _ in made]
    ox.reclaim.drain()
    for _, destroy in made:
        destroy()


def finishes(stream):
    """It would time out, or raise on the simulator, if the stream were behind a hold."""
    return ox.defer(ox.empty(1, "u1").fill, 0).submit(stream).result(5) is not None


@pytest.mark.filterwarnings("error")
def test_launches_overlap_beside_the_legacy_stream_even_with_a_common_input(kind, pair):
    common, x, y = cupy_arrays(3)
    with hold(pair[0]):
        for _ in range(2):
            kind.copy(common, x, stream=pair[0])
            kind.copy(common, y, stream=pair[1])
        assert finishes(pair[1])


def test_a_launch_follows_legacy_work_and_legacy_work_follows_it(kind, pair):
    legacy, [x] = default_stream(), cupy_arrays(1)
    with hold(LEGACY):
        with untracked():
            kind.affine(x, 0, 3, stream=LEGACY)
        kind.affine(x, 2, 0, stream=pair[0])
    ox.synchronize()
    with hold(pair[1]):
        kind.affine(x, 2, 0, stream=pair[1])
        with untracked():
            kind.affine(x, 1, 1, stream=LEGACY)
        assert not legacy.record().query()
    assert_array_equal(ox.asarray(x).to_host(), 13)


def default_stream():
    with ox.use(stream=LEGACY) as stream:
        return stream


@pytest.mark.gpu
def test_cupys_waits_on_the_legacy_stream_cover_our_launch(streams):
    spin = ox.RawKernel(
        """extern "C" __global__ void spin(float* x) {
            for (long long start = clock64(); clock64() - start < 100000000;) {}
            x[0] += 1;
        }""",
        "spin",
    )
    x = cupy.zeros(1, "f4")
    spin((1,), (1,), (x,), stream=streams[0])
    assert x.get() == 1
    spin((1,), (1,), (x,), stream=streams[0])
    assert not LEGACY.done
    LEGACY.synchronize()
    assert streams[0].query()


def read_on_each(kind, streams, common, outputs):
    for stream, output in zip(streams, outputs, strict=True):
        with active().make_current(stream, 0):
            kind.copy(common, output)


def test_one_input_on_a_librarys_several_streams_warns_once_and_names_the_fix(simt, streams):
    [common], outputs = cupy_arrays(1), [settled(ramp()) for _ in streams]
    with hold(streams[0]), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(2):
            read_on_each(simt, streams, common, outputs)
    [warning] = caught
    assert warning.category is ox.PerformanceWarning and "ox.borrow" in str(warning.message)
    assert warning.filename.endswith("kernels.py")


@pytest.mark.filterwarnings("error")
def test_the_fix_overlaps_the_launches_and_needed_waits_never_warn(streams):
    step = ox.RawKernel('extern "C" __global__ void step(float* a, float* b) { *b = *a; }', "step")
    step.compile()
    (common, chained), outputs = cupy_arrays(2), [settled(ramp()) for _ in streams]
    with hold(streams[0]):
        with ox.borrow(common) as lent:
            for stream, output in zip(streams, outputs, strict=True):
                with active().make_current(stream, 0):
                    step((1,), (1,), (lent, output), stream=stream)
            assert finishes(streams[3])
        for stream in 2 * streams:
            with active().make_current(stream, 0):
                step((1,), (1,), (chained, chained))


def test_a_thread_that_reuses_an_ident_still_follows_the_first_ones_default_stream(simt, streams):
    x, y, exports = settled(ramp()), settled(ramp()), []

    def write():
        with ox.use(stream=cupy.cuda.Stream.ptds) as own:
            exports.append(x.to_cupy())
        own.wait(streams[0])
        with untracked():
            simt.affine(x, 0, 5, stream=own)

    with hold(streams[0]):
        ox.empty(1, "u1").fill(0, stream=streams[0])
        for work in write, lambda: simt.copy(x, y, stream=streams[1]):
            thread = threading.Thread(target=work)  # Linux gives the second the first one's ident.
            thread.start()
            thread.join()
        assert not streams[1].query()
    assert_array_equal(y.to_host(), 5)
