"""Which launches overlap beside a library, on its default stream and on streams of its own."""

import sys
import threading
from types import SimpleNamespace

import pytest
from kernels import ramp, settled
from numpy.testing import assert_array_equal
from stress.other_libraries import Simulated

import cuda_oxide_py as ox
from cuda_oxide_py.backends import active
from cuda_oxide_py.order.context import ContextGuard
from cuda_oxide_py.testing import hold
from cuda_oxide_py.unsafe import untracked

cupy = pytest.importorskip("cupy")
LEGACY = cupy.cuda.Stream.null


@pytest.fixture(autouse=True)
def known_to_libraries(streams):
    """A library that makes a stream current has read its handle, which the simulator's does not."""
    assert all(each.ptr for each in streams)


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


def owned():
    """Its memory is not ours, and is freed when it dies."""
    if ox.backend() == "sim":
        return Simulated().allocate(ramp().view("i4")).view("f4")
    return cupy.asarray(ramp())


def test_a_librarys_array_is_ready_on_its_current_stream_and_no_earlier_one(kind, streams):
    common, outputs = owned(), [settled(ramp()) for _ in streams]
    ox.synchronize()
    with hold(streams[0]):
        for stream, output in zip(2 * streams, 2 * outputs, strict=True):
            with active().make_current(stream, 0):
                kind.copy(common, output)
        assert finishes(streams[3])


def test_lending_a_librarys_array_orders_that_one_with_the_consumer_and_no_other(kind, streams):
    lent, other, output = ox.asarray(owned()), owned(), settled(ramp())
    capsule = lent.__dlpack__(stream=streams[0].ptr)
    ox.synchronize()
    with hold(streams[0]), active().make_current(streams[1], 0):
        kind.copy(other, output)
        assert finishes(streams[1])
        kind.copy(output, lent)
        assert not streams[1].query()
    del capsule


def test_our_own_conflicting_uses_are_ordered_under_any_current_streams(kind, streams):
    (a, b, c, _), x = streams, owned()
    ox.synchronize()
    with hold(a):
        for stream, part in (a, x[:32]), (b, x[32:64]), (c, x[:64]):
            with active().make_current(stream, 0):
                kind.affine(part, 2, 0)
        assert finishes(b) and not c.query()
    ox.synchronize()
    assert_array_equal(ox.asarray(x)[:64].to_host(), 4 * ramp(64))


def test_on_another_stream_a_launch_is_ordered_both_ways_with_the_current_one(kind, streams):
    (current, other, *_), x = streams, owned()
    for held, behind in (current, other), (other, current):
        ox.synchronize()
        with active().make_current(current, 0), hold(held):
            kind.affine(x, 2, 0, stream=other)
            assert not behind.record().query()


def test_every_use_of_an_import_follows_the_stream_that_was_current_then(kind, streams):
    (a, b, c, _), theirs, outputs = streams, owned(), [settled(ramp()) for _ in range(2)]
    ox.synchronize()
    with hold(a):
        with active().make_current(a, 0):
            ours = ox.asarray(theirs)
        for stream, source, output in zip((b, c), (theirs, ours), outputs, strict=True):
            with active().make_current(stream, 0):
                kind.copy(source, output)
        assert finishes(b) and not c.query()


def test_a_use_block_is_ordered_both_ways_with_cupys_previous_stream(streams):
    previous, inside, *_ = streams
    for held, behind in (previous, inside), (inside, previous):
        ox.synchronize()
        with active().make_current(previous, 0), hold(held):
            with ox.use(stream=inside):
                pass
            assert not behind.record().query()


def test_the_stream_on_which_an_export_dies_is_one_of_its_streams(simt, streams):
    (a, b, *_), x, y = streams, settled(ramp()), settled(ramp())
    theirs = x.to_cupy()
    with hold(a):
        with active().make_current(a, 0):
            with untracked():
                simt.affine(x, 0, 7, stream=a)
            del theirs
        simt.copy(x, y, stream=b)
        assert not b.query()
    assert_array_equal(y.to_host(), 7)


@pytest.mark.sim
def test_ctrl_c_as_an_export_dies_is_raised_and_its_stream_still_counts(simt, streams):
    def interrupt(frame, event, _):
        if frame.f_code.co_name == "current_stream":
            raise KeyboardInterrupt  # That also removes this hook.

    (a, b, *_), x, y = streams, settled(ramp()), settled(ramp())
    theirs = x.to_cupy()
    with hold(a):
        with active().make_current(a, 0):
            with untracked():
                simt.affine(x, 0, 7, stream=a)
            with pytest.raises(KeyboardInterrupt):
                sys.setprofile(interrupt)
                del theirs
                sys.setprofile(None)
        simt.copy(x, y, stream=b)
        assert not b.query()
    assert_array_equal(y.to_host(), 7)


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["cupy", "torch"])
def test_a_dropped_array_is_safe_whichever_stream_its_memory_goes_to(simt, streams, name):
    library, (a, b, *_), y = pytest.importorskip(name), streams, settled(ramp())
    options = {"dtype": library.float32} | ({"device": "cuda"} if name == "torch" else {})
    for _ in range(10):  # An array is remembered only now and then.
        x = library.ones(y.size, **options)
        cupy.cuda.runtime.deviceSynchronize()
        with hold(a):
            simt.copy(x, y, stream=a)
            del x
            z = library.empty(y.size, **options)
            with untracked():
                simt.affine(z, 0, 0, stream=b)
            b.synchronize()
        assert_array_equal(y.to_host(), 1)


@pytest.mark.gpu
def test_a_storage_that_is_freed_and_regrown_is_protected_every_time(simt):
    torch = pytest.importorskip("torch")
    side, y = torch.cuda.Stream(), settled(ramp())
    with torch.cuda.stream(side):
        x = torch.ones(y.size, device="cuda")
        x.fill_(1)
    for _ in range(12):
        for _ in range(200):  # In time the runtime learns which stream the memory is kept for.
            simt.copy(x, y)
        torch.cuda.synchronize()
        with hold(torch.cuda.current_stream()):
            simt.copy(x, y)
            address = x.data_ptr()
            x.untyped_storage().resize_(0)
            with torch.cuda.stream(side):
                assert torch.empty(y.size, device="cuda").data_ptr() != address
        torch.cuda.synchronize()
        with torch.cuda.stream(side):
            x.untyped_storage().resize_(4 * y.size)
            x.fill_(1)


@pytest.mark.gpu
def test_the_default_stream_of_another_librarys_context_is_refused(simt, streams):
    from cuda.bindings import driver as cu

    x, theirs = settled(ramp()), cupy.asarray(ramp())
    _, resource = cu.cuDeviceGetDevResource(0, cu.CUdevResourceType.CU_DEV_RESOURCE_TYPE_SM)
    _, described = cu.cuDevResourceGenerateDesc([resource], 1)
    _, green = cu.cuGreenCtxCreate(described, 0, 1)
    cu.cuCtxPushCurrent(cu.cuCtxFromGreenCtx(green)[1])
    try:
        for array, stream in (x, None), (theirs, streams[0]):
            with pytest.raises(ox.ContextMismatchError, match="another library has made"):
                simt.affine(array, 2, 0, stream=stream)
        simt.affine(x, 2, 0, stream=streams[0])
    finally:
        cu.cuCtxPopCurrent()
    assert_array_equal(x.to_host(), 2 * ramp())


@pytest.mark.filterwarnings("error")
def test_a_borrow_lets_the_launches_on_an_export_overlap(streams):
    step = ox.RawKernel('extern "C" __global__ void step(float* a, float* b) { *b = *a; }', "step")
    step.compile()
    [common], outputs = cupy_arrays(1), [settled(ramp()) for _ in streams]
    with hold(streams[0]), ox.borrow(common) as lent:
        for stream, output in zip(streams, outputs, strict=True):
            with active().make_current(stream, 0):
                step((1,), (1,), (lent, output), stream=stream)
        assert finishes(streams[3])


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
