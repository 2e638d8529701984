"""Many readers or one writer, by range."""

import inspect
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from kernels import N, ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.testing import hold


def enter(manager):
    with manager:
        pass


def reads(kind, x):
    other = ox.empty(N, "f4")
    return [
        x.to_host,
        lambda: kind.copy(x, other),
        lambda: other.copy_from(x),
        lambda: enter(ox.borrow(x)),
        lambda: enter(ox.use(read=x)),
    ]


def writes(kind, x):
    other = settled(ramp())
    return [
        lambda: kind.affine(x, 0, 9),
        lambda: x.fill(9),
        lambda: x.copy_from(ramp()),
        lambda: x.copy_from(other),
        lambda: x.copy_from(x[::-1]),
        lambda: enter(ox.borrow_mut(x)),
        lambda: enter(ox.use(write=x)),
    ]


def assert_refused(error, calls):
    with ox.trace() as trace:
        for call in calls:
            with pytest.raises(error):
                call()
    assert not trace.submissions


def test_a_shared_borrow_allows_every_read_and_no_write(kind):
    x = settled(ramp())
    with ox.borrow(x) as shared:
        assert (shared.readonly, shared.ptr, x.readonly) == (True, x.ptr, False)
        for read in reads(kind, x) + reads(kind, shared):
            read()
        assert_refused(ox.BorrowError, writes(kind, x) + writes(kind, shared))
        assert_refused(ox.BorrowError, [x.__dlpack__, lambda: shared.reinterpret("i4").fill(0)])
    assert_array_equal(x.to_host(), ramp())
    assert_array_equal(x.fill(1).to_host(), 1)


def test_an_exclusive_borrow_allows_access_only_through_its_view(kind):
    x = settled(ramp())
    with ox.borrow_mut(x) as mine:
        assert_refused(ox.BorrowError, reads(kind, x) + writes(kind, x))
        for use in reads(kind, mine) + writes(kind, mine):
            use()
        mine.buffer()[64:].fill(-1)
    assert_array_equal(x.to_host(), np.r_[ramp()[:63:-1], np.full(64, -1)])


def test_the_error_says_which_borrow_is_in_the_way_and_where_it_was_opened(kind):
    x = settled(ramp())
    line = inspect.currentframe().f_lineno + 1
    with ox.borrow_mut(x[16:32]), pytest.raises(ox.BorrowError) as caught:
        kind.affine(x, 1, 1)
    assert f"bytes 64:128 are held by the borrow_mut opened at {__file__}:{line}" in str(
        caught.value
    )


def test_borrows_of_disjoint_rectangles_coexist():
    grid = ox.zeros((4, 4), "i4")
    with ox.borrow_mut(grid[:, :1]) as left, ox.borrow_mut(grid[:, 3:]) as right:
        left.fill(1)
        right.fill(3)
        grid[:, 1:3].fill(2)
        assert_refused(ox.BorrowError, [grid[2].to_host, grid[3, 3].to_host])
    assert_array_equal(grid.to_host(), [[1, 2, 2, 3]] * 4)


def test_a_borrow_of_a_borrow_suspends_its_parent():
    x = settled(ramp())
    with ox.borrow_mut(x) as outer:
        with ox.borrow(outer[:64]) as inner:
            assert_array_equal(inner.to_host(), ramp(64))
            assert_refused(ox.BorrowError, [lambda: outer.fill(0), x[:64].to_host])
            outer[64:].fill(1)
        outer[:64].fill(1)
    assert_array_equal(x.to_host(), 1)


def test_the_view_and_its_slices_end_with_the_block_and_the_work_goes_on(kind, streams):
    x = settled(ramp())
    with hold(streams[0]):
        with ox.borrow_mut(x) as mine:
            part = mine[:]
            kind.affine(part, 2, 0, stream=streams[0])
        assert not streams[0].query()
        kind.affine(x, 1, 1, stream=streams[1])
    for view in mine, part:
        assert_refused(ox.ClosedError, reads(kind, view) + writes(kind, view))
    assert_array_equal(x.to_host(), 2 * ramp() + 1)


def test_an_error_ends_the_borrow_and_a_refused_borrow_claims_nothing():
    x = settled(ramp())
    with pytest.raises(ox.BorrowError), ox.borrow(x[:4]):
        enter(ox.borrow_mut(x))
    assert_array_equal(x.fill(1).to_host(), 1)


def test_a_borrow_keeps_the_memory_after_the_owner_is_closed():
    x = settled(ramp())
    with ox.borrow(x) as shared:
        x.close()
        ox.reclaim.drain()
        assert_array_equal(shared.to_host(), ramp())


def test_a_borrow_binds_other_threads_and_other_names_for_the_bytes():
    x = settled(ramp())
    with ox.borrow(x), ThreadPoolExecutor(1) as other:
        alias = ox.unsafe.from_raw_parts(x.ptr, N, "f4")
        assert_refused(ox.BorrowError, [lambda: alias.fill(0), other.submit(x.fill, 0).result])
    assert_array_equal(alias.fill(1).to_host(), 1)


def test_a_borrow_keeps_the_class_of_its_array():
    for array in ox.DeviceBuffer.zeros(4, "i4,f4"), ox.PinnedHostBuffer(4, "f4"):
        with ox.borrow(array) as shared:
            assert type(shared) is type(array)
    with pytest.raises(ox.ArgumentError, match="device array is needed"):
        enter(ox.borrow(ramp()))
