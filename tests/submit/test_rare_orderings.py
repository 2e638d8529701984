"""Single rules of order and lifetime that random programs reach too seldom."""

import contextlib
import threading
import weakref

import pytest
from kernels import N, cupy_over, ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.backends import active
from cuda_oxide_py.driver.work import Work
from cuda_oxide_py.order.sweeper import sweeper
from cuda_oxide_py.submit.submission import Submission
from cuda_oxide_py.testing import hold

pytest.importorskip("cupy")


class Owner:
    """Stands for whatever frees a CuPy array's memory."""


@contextlib.contextmanager
def as_cupy_on(stream):
    """Launches in the block are CuPy's own work, as far as the runtime can tell."""
    with active().make_current(stream, 0), stream, ox.unsafe.untracked():
        yield


def release_what_is_finished():
    for _ in range(3):  # one release can start another
        ox.reclaim.sweep()
        sweeper.await_empty_trash()


def test_the_export_of_an_import_keeps_the_owner_until_its_consumer_is_done(simt, streams):
    backing, owner = settled(ramp()), Owner()
    imported, alive = ox.asarray(cupy_over(backing, owner)), weakref.ref(owner)
    with active().make_current(streams[0], 0):
        exported = imported.to_cupy()
    ox.synchronize()
    with hold(streams[0]):
        with as_cupy_on(streams[0]):
            simt.affine(exported, 2, 0)
        del owner, imported, exported
        release_what_is_finished()
        assert alive() is not None
    ox.reclaim.drain()
    assert alive() is None
    assert_array_equal(backing.to_host(), 2 * ramp())


def test_a_submission_keeps_what_it_holds_until_it_completes(streams):
    """As a launch holds a texture, which only a GPU can make."""
    thing = Owner()
    alive = weakref.ref(thing)
    with hold(streams[0]):
        with Submission("launch", streams[0]) as submission:
            submission.accesses.hold(thing)
            submission.run(Work())
        del thing, submission
        release_what_is_finished()
        assert alive() is not None
    ox.reclaim.drain()
    assert alive() is None


def test_a_dropped_stream_lasts_as_long_as_its_work(simt, streams):
    x, stream = settled(ramp()), ox.Stream()
    alive = weakref.ref(stream)
    with hold(streams[0]):
        simt.affine(x, 2, 0, stream=streams[0])
        simt.affine(x, 2, 0, stream=stream)
        del stream
        ox.reclaim.sweep()
        assert alive() is not None
    ox.reclaim.drain()
    assert alive() is None


def test_a_copy_between_overlapping_views_goes_through_a_temporary():
    """The simulator's own copy would get it right anyway, so the steps are counted too."""
    values = ramp(1 << 20)
    x = settled(values)
    with ox.trace() as trace:
        x[N:].copy_from(x[:-N])
    assert len(trace.submissions) == 2
    assert_array_equal(x[N:].to_host(), values[:-N])


def test_a_stream_that_is_current_at_a_use_is_ordered_with_it(simt, streams):
    theirs, ours, *_ = streams
    backing = settled(ramp())
    array = cupy_over(backing)
    imported = ox.asarray(array)
    with hold(theirs):
        with as_cupy_on(theirs):
            simt.affine(array, 0, 3)
        with active().make_current(theirs, 0):
            simt.affine(imported, 2, 0, stream=ours)
        assert not ours.query()
    assert_array_equal(backing.to_host(), 6)


def test_a_stream_that_one_array_was_seen_on_is_nothing_to_another(simt, streams):
    first, second = (ox.asarray(cupy_over(x, x)) for x in (settled(ramp()), settled(ramp())))
    with active().make_current(streams[0], 0):
        simt.affine(first, 2, 0)
    with ox.trace() as trace:
        simt.affine(second, 2, 0)
    assert trace.waits == []


def test_importing_a_known_array_again_notes_the_stream_that_cupy_is_on_now(simt, streams):
    theirs, ours, *_ = streams
    backing = settled(ramp())
    array = cupy_over(backing)
    first = ox.asarray(array)
    with hold(theirs):
        with as_cupy_on(theirs):
            simt.affine(backing, 0, 3)
        with active().make_current(theirs, 0):
            again = ox.asarray(array)
        simt.affine(again, 2, 0, stream=ours)
        assert not ours.query()
    assert_array_equal(first.to_host(), 6)


def test_memory_lent_for_good_outlasts_the_work_of_its_sharers(simt, streams):
    x, y = settled(ramp()), settled(0 * ramp())
    with active().make_current(streams[0], 0):
        pointer = ox.unsafe.pointer(x.storage.memptr.ptr)
    ox.synchronize()
    with hold(streams[0]):
        with as_cupy_on(streams[0]):
            simt.copy(pointer, y)
        del x
        assert ox.memory_stats().pending_bytes == 4 * N
    streams[0].synchronize()
    assert_array_equal(y.to_host(), ramp())


def test_work_in_a_borrow_comes_after_what_the_library_enqueued_before_it(simt, streams):
    theirs, ours, *_ = streams
    backing = settled(ramp())
    array = cupy_over(backing)
    with hold(theirs):
        with as_cupy_on(theirs):
            simt.affine(array, 0, 3)
        with active().make_current(theirs, 0), ox.borrow_mut(array) as lent:
            simt.affine(lent, 2, 0, stream=ours)
        assert not ours.query()
    assert_array_equal(backing.to_host(), 6)


def test_sharers_forget_old_streams_and_keep_their_order(simt):
    x = settled(0 * ramp())
    export = x.to_cupy()
    for _ in range(40):
        theirs = ox.Stream()
        with active().make_current(theirs, 0):
            simt.affine(export, 1, 1, stream=ox.Stream())
            with ox.unsafe.untracked():
                simt.affine(export, 1, 2, stream=theirs)
    assert len(x._block.sharers.streams) <= 17
    assert_array_equal(x.to_host(), 120)


def test_an_export_that_leaves_twice_takes_no_other_with_it():
    block = settled(ramp())._block
    for member in "first", "second", "third":
        block.join(member)
    assert block.leave("first") and block.leave("first")
    assert block.sharers.members == {"second", "third"}
    block.leave("second")
    assert block.leave("third", block.sharers.joins) and block.sharers is None


def test_ctrl_c_in_one_release_loses_none_of_the_other_finished_blocks(simt, streams, monkeypatch):
    """The simulator poisons a released block in Python, where a signal can land."""
    interrupts = [KeyboardInterrupt]

    def scrub(address, nbytes):
        if interrupts and threading.current_thread() is threading.main_thread():
            raise interrupts.pop()

    arrays = [settled(ramp()) for _ in range(3)]
    ox.reclaim.drain()
    with monkeypatch.context() as patch:
        patch.setattr(active(), "scrub", scrub)
        with hold(streams[0]):
            while arrays:
                simt.affine(arrays.pop(), 2, 0, stream=streams[0])
            assert ox.memory_stats().pending_bytes == 3 * 4 * N
        with contextlib.suppress(KeyboardInterrupt):
            ox.reclaim.drain()
    ox.reclaim.drain()
    assert ox.memory_stats().pending_bytes == 0


def test_a_dlpack_producer_needs_only_the_one_method():
    x = settled(ramp())
    producer = type("Producer", (), {"__dlpack__": lambda _, **asked: x.__dlpack__(**asked)})()
    assert ox.asarray(producer).ptr == x.ptr


def test_a_write_is_remembered_after_another_rectangle_spans_its_rows(streams):
    a, b, c, _ = streams
    grid, result = settled(ramp(32).reshape(4, 8)), settled(ramp(4).reshape(2, 2))
    with hold(a):
        grid[1:3, 4:6].fill(-1, stream=a)
        grid[:, :2].fill(-2, stream=b)  # starts before it and ends after it, in other columns
        result.copy_from(grid[1:3, 4:6], stream=c)
        b.synchronize()
        assert not c.query()
    assert (result.to_host() == -1).all()
