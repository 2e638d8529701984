"""CuPy arrays in and out, beside plain CuPy code.

On the simulator a CuPy array exists only over our memory, and CuPy itself runs nothing.
"""

import operator
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from kernels import N, ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.testing import hold

cupy = pytest.importorskip("cupy")
gpu = pytest.mark.gpu


@pytest.fixture(scope="module")
def theirs():
    """Two CuPy streams, with every CuPy kernel that runs under a hold loaded."""
    x = cupy.asarray(ramp())
    x += 1
    x *= 2
    x.fill(-1)
    cupy.add(x, 1, out=cupy.empty_like(x))
    cupy.cuda.Device().synchronize()
    return [cupy.cuda.Stream(non_blocking=True) for _ in range(2)]


def uploaded(host):
    array = cupy.asarray(host)
    cupy.cuda.get_current_stream().synchronize()
    return array


def fetched(array):
    cupy.cuda.Device().synchronize()
    return array.get()


def over(tensor, shape, offset=0):
    return cupy.ndarray(shape, tensor.dtype, tensor.storage.memptr + offset)


def test_to_cupy_shares_the_address_and_the_layout():
    data = ramp(48).reshape(6, 8)
    view = ox.asarray(data)[4:0:-2, 1::3]
    array = view.to_cupy()
    assert (array.data.ptr, array.shape, array.strides) == (view.ptr, view.shape, view.strides)
    assert_array_equal(ox.asarray(array).to_host(), data[4:0:-2, 1::3])
    assert ox.empty((0, 3), "f4").to_cupy().shape == (0, 3)


def test_an_array_that_is_reshaped_in_place_is_seen_in_its_new_shape():
    array = over(ox.asarray(ramp(48)), (6, 8))
    for shape in [(6, 8), (6, 8), (4, 12), (48,)]:
        array.shape = shape
        view = ox.asarray(array)
        assert (view.shape, view.strides) == (shape, array.strides)
        assert_array_equal(view.to_host(), ramp(48).reshape(shape))


def test_a_cupy_array_keeps_our_memory_alive(kind):
    before = ox.memory_stats().live_bytes
    array = ox.asarray(ramp()).to_cupy()
    ox.reclaim.drain()
    assert ox.memory_stats().live_bytes == before + 4 * N
    kind.affine(array, 2, 0)
    assert_array_equal(ox.asarray(array).to_host(), 2 * ramp())


@pytest.mark.parametrize("way", ["to_cupy", "memptr"])
def test_an_export_that_comes_back_shares_one_history(kind, streams, way):
    a, b, *_ = streams
    x, y = settled(ramp()), settled(ramp(64))
    array = x.to_cupy() if way == "to_cupy" else over(x, N)
    with hold(a):
        kind.affine(x, 0, 5, stream=a)
        kind.copy(array[64:], y, stream=b)
    assert_array_equal(y.to_host(), 5)


def test_a_bare_memory_pointer_is_a_use_to_the_end_of_its_allocation(simt):
    x = settled(ramp())
    pointer = x.storage.memptr + 256
    with ox.trace() as trace:
        simt.affine(pointer, 0, 1, n=16)
    [use] = trace.submissions[0].uses
    assert (use.ptr, use.end - use.start, use.mode) == (x.ptr + 256, 256, "write")
    assert_array_equal(x.to_host()[63:81], [63, *[1] * 16, 80])


@pytest.mark.parametrize("offset", [-4, 4 * N + 4])
def test_a_memory_pointer_outside_its_allocation_is_refused(simt, offset):
    with pytest.raises(ox.ArgumentError, match="its allocation"):
        simt.affine(settled(ramp()).storage.memptr + offset, 0, 1, n=1)


def test_a_cupy_array_past_its_allocation_is_refused(kind):
    array = over(settled(ramp()), N, offset=64)
    with ox.trace() as trace, pytest.raises(ox.ArgumentError, match="past its allocation"):
        kind.affine(array, 1, 1)
    assert not trace.submissions


def test_an_export_of_a_read_only_view_is_read_only_to_us(kind):
    x, y = settled(ramp()), settled(0 * ramp())
    with ox.borrow(x) as shared:
        array = shared.to_cupy()
        kind.copy(array, y)
        with pytest.raises(ox.BorrowError, match="read-only"):
            kind.affine(array[:64], 1, 1)
    assert_array_equal(y.to_host(), ramp())


def test_borrowing_a_cupy_array_binds_every_name_for_it(kind):
    x = settled(ramp())
    array = over(x, N)
    with ox.borrow_mut(array) as mine:
        for other in array, x:
            with pytest.raises(ox.BorrowError, match="borrow_mut"):
                kind.affine(other, 1, 1)
        kind.affine(mine, 2, 0)
    assert_array_equal(x.to_host(), 2 * ramp())


def test_each_threads_default_stream_is_its_own(kind):
    """Case 7."""
    x, y, own = settled(ramp()), settled(ramp()), cupy.cuda.Stream.ptds
    with ThreadPoolExecutor(1) as other:
        other.submit(kind.copy, x, y, stream=own).result()
        ox.synchronize()
        with ox.trace() as trace, hold(own):
            kind.affine(x, 0, 3, stream=own)
            other.submit(kind.copy, x, y, stream=own).result()
        assert_array_equal(y.to_host(), 3)
    assert [wait.hazard for wait in trace.waits] == ["read after write"]


def test_both_spellings_of_the_legacy_stream_are_one_stream(kind):
    """Case 7."""

    class Legacy:
        def __cuda_stream__(self):
            return 0, 1

    x = settled(ramp())
    with ox.trace() as trace:
        kind.affine(x, 2, 0, stream=cupy.cuda.Stream.null)
        kind.affine(x, 2, 0, stream=Legacy())
    assert trace.submissions[0].stream is trace.submissions[1].stream


@gpu
@pytest.mark.parametrize("way", ["bare", "asarray"])
def test_a_cupy_array_is_ordered_with_cupy_code_before_and_after(kind, streams, theirs, way):
    array = uploaded(ramp())
    with theirs[0], hold(theirs[0]):
        x = array if way == "bare" else ox.asarray(array)
        array += 1
        kind.affine(x, 2, 0, stream=streams[0])
        assert not streams[0].query()
    assert_array_equal(fetched(array), 2 * (ramp() + 1))
    with theirs[0], hold(streams[0]):
        kind.affine(x, 0, 3, stream=streams[0])
        array *= 2
        assert not theirs[0].done
    assert_array_equal(fetched(array), 6)


@gpu
def test_a_launch_with_no_stream_goes_on_cupys_current_one(kind, theirs):
    array = uploaded(ramp())
    with ox.trace() as trace, theirs[0]:
        array += 1
        kind.affine(array, 2, 0)
    assert trace.submissions[0].stream.ptr == theirs[0].ptr
    assert not trace.waits
    assert_array_equal(fetched(array), 2 * (ramp() + 1))


@gpu
def test_an_import_remembers_the_stream_that_was_current(kind, streams, theirs):
    first, second = theirs
    array = uploaded(ramp())
    with hold(first):
        with first:
            array += 1
            x = ox.asarray(array)
        with second:
            kind.affine(x, 2, 0, stream=streams[0])
            array += 1
    assert_array_equal(fetched(array), 2 * (ramp() + 1) + 1)


@gpu
@pytest.mark.parametrize("way", ["to_cupy", "memptr", "from_dlpack"])
def test_an_export_is_ordered_at_birth_in_life_and_at_death(kind, streams, theirs, way):
    a, b, *_ = streams
    export = {
        "to_cupy": ox.Tensor.to_cupy,
        "memptr": lambda tensor: over(tensor, N),
        "from_dlpack": cupy.from_dlpack,
    }[way]
    x, seen = settled(ramp()), uploaded(ramp())
    with theirs[0], hold(a):
        kind.affine(x, 0, 3, stream=a)
        array = export(x)
        array += 1
        kind.affine(x, 2, 0, stream=b)
        array += 1
    assert_array_equal(fetched(array), 9)
    with hold(theirs[0]):
        with theirs[0]:
            cupy.add(array, 1, out=seen)
        del array
        kind.affine(x, 0, -1, stream=b)
    assert_array_equal(fetched(seen), 10)
    assert_array_equal(x.to_host(), -1)


@gpu
def test_cupy_reads_our_array_interface(kind, streams):
    x = settled(ramp())
    kind.affine(x, 2, 0, stream=streams[0])
    array = cupy.asarray(x.reshape(8, 16)[1:, ::2])
    assert array.data.ptr == x.ptr + 64
    assert_array_equal(array.get(), 2 * ramp().reshape(8, 16)[1:, ::2])


@gpu
def test_bfloat16_goes_to_cupy_by_dlpack():
    x = ox.asarray(ramp(), ox.dtypes.bf16)
    array = cupy.from_dlpack(x)
    assert (array.dtype, array.data.ptr) == (ox.dtypes.bf16, x.ptr)
    assert_array_equal(ox.dtypes.to_floats(ox.asarray(array).to_host()), ramp())


@gpu
def test_cupys_pool_does_not_get_a_block_that_we_still_read(kind, streams, theirs):
    """Cases 1 and 3: the block is taken again on its own stream, which the launch never saw."""
    home, side = theirs
    y = settled(0 * ramp())
    with home:
        array = uploaded(ramp())
    address, alive = array.data.ptr, weakref.ref(array)
    with hold(streams[0]):
        with side:
            kind.copy(array, y, stream=streams[0])
        del array
        ox.reclaim.sweep()
        with home:
            others = [cupy.empty(N, "f4") for _ in range(8)]
            for other in others:
                other.fill(-1)
        assert address not in [other.data.ptr for other in others]
    assert_array_equal(y.to_host(), ramp())
    ox.reclaim.drain()
    assert alive() is None


@gpu
def test_a_cupy_stream_may_be_dropped_with_our_work_on_it(kind):
    """Cases 1 and 3: and what was allocated under it is not stranded there."""
    pool, size = cupy.get_default_memory_pool(), 48 << 20
    totals = []
    for _ in range(4):
        stream = cupy.cuda.Stream(non_blocking=True)
        with stream:
            x = ox.full(size // 4, 1, "f4")
            kind.affine(x[:N], 2, 1)
        del stream
        assert_array_equal(x[:N].to_host(), 3)
        del x
        ox.reclaim.drain()
        totals.append(pool.total_bytes())
    assert totals[-1] - totals[0] < size


@gpu
def test_a_dropped_array_of_the_per_thread_stream_stays_intact(kind, streams, theirs):
    """Case 7."""
    y = settled(0 * ramp())

    def scribble():
        with cupy.cuda.Stream.ptds:
            cupy.empty(N, "f4").fill(-1)

    with ThreadPoolExecutor(1) as other:
        other.submit(scribble).result()
        with cupy.cuda.Stream.ptds:
            array = uploaded(ramp())
            with hold(streams[0]):
                kind.affine(array, 2, 0, stream=streams[0])
                kind.copy(array, y, stream=streams[0])
                del array
                other.submit(scribble).result()
        assert_array_equal(y.to_host(), 2 * ramp())


@gpu
def test_cupys_current_stream_is_left_as_it_was_found(kind, streams, theirs):
    """Case 8."""
    before = cupy.cuda.get_current_stream()
    theirs[0].use()
    try:
        x = ox.zeros(5 << 20, "f4", stream=streams[0])[:N]
        with streams[1]:
            assert cupy.cuda.get_current_stream().ptr == theirs[0].ptr
            kind.affine(x.to_cupy(), 1, 1)
        with ox.use(write=x, stream=streams[2]):
            assert cupy.cuda.get_current_stream().ptr == streams[2].ptr
        assert_array_equal(x.to_host(), 1)
        assert cupy.cuda.get_current_stream().ptr == theirs[0].ptr
    finally:
        before.use()


@gpu
def test_a_borrowed_cupy_array_is_handed_over_once_each_way(kind, streams, theirs):
    a, b, *_ = streams
    array = uploaded(ramp())
    with theirs[0], hold(theirs[0]):
        array += 1
        with ox.borrow_mut(array) as mine, ox.trace() as trace:
            kind.affine(mine[:64], 2, 0, stream=a)
            kind.affine(mine[64:], 3, 0, stream=b)
        array += 1
    assert [wait.source.ptr for wait in trace.waits] == [theirs[0].ptr] * 2
    assert_array_equal(fetched(array), (ramp() + 1) * np.repeat([2, 3], 64) + 1)


@gpu
def test_cublas_inside_use_is_ordered_on_both_sides(kind, streams):
    from cuda.pathfinder import DynamicLibNotFoundError

    a, b, c, _ = streams
    x, y = settled(np.zeros((16, 16), "f4")), settled(np.zeros((16, 16), "f4"))

    def square():
        with ox.use(read=x, write=y, stream=b):
            cupy.matmul(x.to_cupy(), x.to_cupy(), out=y.to_cupy())

    try:
        square()
    except (ImportError, DynamicLibNotFoundError):
        pytest.skip("needs cuBLAS")
    ox.reclaim.drain()
    with hold(a):
        kind.affine(x.reshape(-1), 0, 2, stream=a)
        square()
        kind.affine(y.reshape(-1), 1, 1, stream=c)
        assert not c.query()
    assert_array_equal(y.to_host(), 65)


@gpu
def test_a_loop_of_dropped_cupy_temporaries_stays_bounded(simt, streams, theirs):
    """Case 4: half of the device goes through, and the host never synchronizes."""
    pool, total = cupy.get_default_memory_pool(), ox.Device(0).total_memory
    size, out = total // 128 // 512 * 512, settled(0 * ramp())
    before = pool.total_bytes()
    with theirs[0]:
        for _ in range(64):
            temporary = cupy.empty(size // 4, "f4")
            for value in range(8, 0, -1):
                temporary.fill(value)
            simt.add(out, temporary[:N], out, stream=streams[0])
            del temporary
    grown = pool.total_bytes() - before
    assert_array_equal(out.to_host(), 64)
    ox.reclaim.drain()
    pool.free_all_blocks()
    assert grown <= total // 16 + 3 * size


@gpu
def test_arrays_over_four_gibibytes_are_filled_copied_and_launched_on():
    count_up = ox.RawKernel(
        """#include <oxide.cuh>
        extern "C" __global__ void count_up(ox::Span<unsigned char> x) {
            x[x.size - 1 - threadIdx.x] += threadIdx.x;
        }""",
        "count_up",
    )
    n = (1 << 32) + 4096
    x = ox.full(n, 7, "u1")
    wide = ox.zeros((n, 2), "u1")
    count_up((1,), (8,), (x,))
    wide[:, 0].fill(3)
    wide[:, 1].copy_from(x)
    tail = [7, 7, 14, 13, 12, 11, 10, 9, 8, 7]
    assert_array_equal(x[-10:].to_host(), tail)
    assert_array_equal(wide[-10:].to_host(), [[3, value] for value in tail])
    assert_array_equal(wide[:: 1 << 29].to_host(), [[3, 7]] * 9)
    x.reinterpret("u8").fill(0x0102030405060708)
    assert_array_equal(x[-8:].to_host(), range(8, 0, -1))
    del x, wide
    ox.reclaim.drain()
    cupy.get_default_memory_pool().free_all_blocks()


def test_an_array_that_was_launched_on_before_is_still_read_afresh(simt):
    whole = ox.asarray(ramp(2 * N)).to_cupy()
    window = whole[:N]
    for _ in range(3):
        simt.affine(window, 1, 1)
    pointer = window.data
    pointer += 4 * N  # moves the array in place
    simt.affine(window, 0, -1)
    assert_array_equal(ox.asarray(whole).to_host(), [*ramp() + 3, *[-1] * N])
    with ox.borrow(whole), pytest.raises(ox.BorrowError):
        simt.affine(window, 1, 1)


@gpu
@pytest.mark.parametrize("allocator", ["malloc_async", "_malloc"])
def test_memory_from_any_cupy_allocator_outlasts_its_uses_and_no_drop_waits(
    simt, streams, allocator
):
    y = settled(0 * ramp())
    with cupy.cuda.using_allocator(getattr(cupy.cuda.memory, allocator)):
        x = ox.full(3 * N, 7, "f4")
    with hold(streams[0]):
        simt.copy(x[:N], y, stream=streams[0])
        del x
        ox.reclaim.sweep()
        assert ox.memory_stats().pending_bytes == 12 * N
    assert_array_equal(y.to_host(), 7)


@gpu
def test_clearing_cupys_memo_unloads_nothing_of_ours(kind):
    x = ox.asarray(ramp())
    cupy.clear_memo()
    x[::2].fill(0)
    kind.affine(x, 2, 0)
    assert_array_equal(x[::-1].to_host(), (2 * ramp() * (ramp() % 2))[::-1])


@pytest.mark.gpu
@pytest.mark.parametrize(
    "name",
    ["zeros_like", "ones_like", "roll", "flip", "diff", "unique", "copy", "tril"],
)
def test_cupys_functions_take_our_tensors(name):
    function, host = operator.attrgetter(name)(cupy), np.eye(8, dtype="f4") + 2
    more = (3,) * (name == "roll")
    found, expected = function(ox.asarray(host), *more), function(cupy.asarray(host), *more)
    np.testing.assert_array_equal(cupy.asarray(found).get(), expected.get())
