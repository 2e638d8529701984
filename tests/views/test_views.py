"""Views against NumPy's, and their overlap against brute force."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, basic_indices
from kernels import N, ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.testing import hold

ELEMENTS = st.sampled_from(["u1", "i2", "f4", "f8", "c16"])


@st.composite
def layouts(draw):
    """A host array, and a function that takes the same view of it or of its upload."""
    shape = draw(array_shapes(min_dims=0, max_dims=4, min_side=1, max_side=6))
    host = np.arange(np.prod(shape, dtype=int)).astype(draw(ELEMENTS)).reshape(shape)
    key = draw(basic_indices(shape, allow_newaxis=True))
    key = key if isinstance(key, tuple) else (key,)
    key += () if ... in key else (...,)  # or NumPy gives a scalar, not a view
    order = draw(st.permutations(range(host[key].ndim)))
    return host, lambda array: array[key].transpose(order)


def steps(array):
    return [step for n, step in zip(array.shape, array.strides, strict=True) if n > 1]


@given(layouts())
def test_indexing_and_transposing_give_numpys_view(layout):
    host, take = layout
    x = ox.asarray(host)
    view, expected = take(x), take(host)
    assert (view.shape, view.nbytes, view.storage) == (expected.shape, expected.nbytes, x.storage)
    assert view.is_contiguous == expected.flags.c_contiguous
    assert view.ptr == view.storage.ptr + view.offset
    if expected.size:
        assert steps(view) == steps(expected)
        assert view.offset == expected.ctypes.data - host.ctypes.data
    assert_array_equal(view.to_host(), expected, strict=True)


@given(layouts())
def test_fills_and_copies_touch_the_view_and_nothing_else(layout):
    host, take = layout
    x, expected = ox.asarray(host), host.copy()
    take(x).fill(77)
    take(expected)[...] = 77
    assert_array_equal(x.to_host(), expected)
    take(x).copy_from(take(host) + 1)
    take(expected)[...] = take(host) + 1
    assert_array_equal(x.to_host(), expected)
    take(x).copy_from(ox.asarray(take(host).T.copy()).T)
    assert_array_equal(x.to_host(), host)


@settings(max_examples=150)
@given(layouts(), st.data())
def test_reshape_is_a_view_whenever_numpys_is_and_never_copies(layout, data):
    host, take = layout
    view, left, shape = take(ox.asarray(host)), take(host).size, []
    while left > 1 and len(shape) < 4:
        shape.append(data.draw(st.sampled_from([n for n in range(1, left + 1) if left % n == 0])))
        left //= shape[-1]
    expected = take(host).reshape(*shape, -1)
    if expected.size and not np.shares_memory(expected, host):
        with pytest.raises(ox.ArgumentError, match="without a copy"):
            view.reshape(*shape, -1)
    else:
        assert view.reshape(*shape, -1).ptr == view.ptr
        assert_array_equal(view.reshape(expected.shape).to_host(), expected, strict=True)


@pytest.mark.parametrize(
    ("target", "source"),
    [
        (np.s_[1:], np.s_[:-1]),
        (np.s_[:, :-2], np.s_[:, 2:]),
        (np.s_[::-1], np.s_[:]),
        (np.s_[::2], np.s_[1::2]),
        (np.s_[0], np.s_[:, 0]),
    ],
    ids=str,
)
def test_a_copy_within_one_array_reads_before_it_writes(target, source):
    host = ramp(64 * 64).reshape(64, 64)
    x = ox.asarray(host)
    x[target].copy_from(x[source])
    host[target] = host[source].copy()
    assert_array_equal(x.to_host(), host)


@pytest.mark.parametrize("size", [3, 24, 300])
def test_a_fill_repeats_an_element_of_any_size(size):
    pattern = np.arange(size).astype("u1")
    buffer = ox.DeviceBuffer.zeros(6, ("u1", (size,)))
    buffer[1::2].fill(pattern)
    buffer[:1].fill(pattern)
    assert_array_equal(buffer.to_host(), np.outer([1, 1, 0, 1, 0, 1], pattern))


def test_a_buffer_splits_into_views():
    buffer = ox.DeviceBuffer.from_host(ramp(10).reshape(2, 5))
    head, tail = buffer.split_at(4)
    assert (len(head), len(tail), tail.offset) == (4, 6, 16)
    assert [len(each) for each in buffer.split_at(10)] == [10, 0]
    chunks = buffer.chunks(4)
    for value, chunk in enumerate(chunks):
        chunk.fill(value)
    assert [len(chunk) for chunk in chunks] == [4, 4, 2]
    assert_array_equal(buffer.tensor((2, 5)).buffer().to_host(), np.arange(10) // 4)
    assert {each.storage for each in (head, tail, *chunks)} == {buffer.storage}


def test_a_buffer_matches_any_shape_of_its_size_in_a_copy():
    buffer, x = ox.DeviceBuffer.empty(6, "f4"), ox.empty((3, 2), "f4")
    buffer.copy_from(ramp(6).reshape(2, 3))
    x.T.copy_from(buffer)
    assert_array_equal(x.to_host(), ramp(6).reshape(2, 3).T)


def test_casts_share_the_bytes():
    host = ramp(24).reshape(4, 6)
    x = ox.asarray(host)
    for cast, expected in (
        (x.reinterpret("u1"), host.view("u1")),
        (x.reinterpret("c8"), host.view("c8")),
        (x.reinterpret("u2", (2, -1)), host.view("u2").reshape(2, -1)),
        (x[::2, ::3].reinterpret("i4"), host[::2, ::3].view("i4")),
        (x.buffer().cast_elem("u4"), host.ravel().view("u4")),
        (x.buffer().cast_chunks(("f4", (4,))), host.reshape(6, 4)),
    ):
        assert (cast.ptr, cast.storage) == (x.ptr, x.storage)
        assert_array_equal(cast.to_host(), expected, strict=True)


def packed_pairs(x):
    return ox.unsafe.from_raw_parts(x.ptr, 3, "c8", [12], owner=x)


@pytest.mark.parametrize(
    ("error", "cause", "call"),
    [
        (ox.CastError, "size 4 and alignment 4", lambda x: x.buffer().cast_elem("f8")),
        (ox.CastError, "has 4 and 1", lambda x: x.buffer().cast_elem(("u1", (4,)))),
        (ox.CastError, "12 bytes do not divide", lambda x: x.buffer()[:3].cast_chunks("f8")),
        (ox.CastError, "aligned to 8", lambda x: x.buffer()[1:3].cast_chunks("f8")),
        (ox.CastError, "strides aligned to 8", lambda x: packed_pairs(x).reinterpret("f8")),
        (ox.CastError, "contiguous", lambda x: x.T.reinterpret("u1")),
        (ox.CastError, "96 bytes are not", lambda x: x.reinterpret("f8", (5,))),
        (ox.ArgumentError, "24 elements", lambda x: x.reshape(5, -1)),
        (ox.ArgumentError, "24 elements", lambda x: x.reshape(-1, -1)),
        (ox.ArgumentError, "integers", lambda x: x.reshape(2.0, 12)),
        (ox.ArgumentError, "without a copy", lambda x: x.T.buffer()),
        (ox.ArgumentError, "order of 2 axes", lambda x: x.transpose(0, 0)),
        (ox.ArgumentError, "Other indexing copies", lambda x: x[[0, 1]]),
        (ox.ArgumentError, "takes a slice", lambda x: x.buffer()[0]),
        (ox.ArgumentError, "at least one", lambda x: x.buffer().chunks(0)),
        (ox.ArgumentError, "float64", lambda x: x.copy_from(np.zeros((4, 6)))),
        (ox.ArgumentError, r"shape \(6, 4\)", lambda x: x.copy_from(x.T)),
        (ox.ArgumentError, "out has", lambda x: x.to_host(np.empty(24, "f4"))),
        (ox.ArgumentError, "to_host", np.asarray),
        (IndexError, "out of range", lambda x: x[4]),
        (IndexError, "too many", lambda x: x[0, 0, 0]),
        (IndexError, "24 elements", lambda x: x.buffer().split_at(25)),
    ],
)
def test_a_bad_request_names_its_cause_and_enqueues_nothing(error, cause, call):
    x = settled(ramp(24).reshape(4, 6))
    with ox.trace() as trace, pytest.raises(error, match=cause):
        call(x)
    assert not trace.submissions


@pytest.mark.parametrize("shape", [-1, (2, -3), 1 << 62, 1 << 70, (1 << 32, 1 << 32), (1,) * 40])
def test_an_impossible_shape_is_refused(shape):
    with pytest.raises(ox.ArgumentError):
        ox.empty(shape, "f4")


def test_a_closed_view_refuses_every_use_and_its_siblings_live_on(kind):
    x = settled(ramp())
    closed = x[:]
    closed.close()
    closed.close()
    with ox.trace() as trace:
        for use in (
            closed.to_host,
            closed.__dlpack__,
            lambda: closed.ptr,
            lambda: closed[1:],
            lambda: closed.fill(0),
            lambda: x.copy_from(closed),
            lambda: ox.asarray(closed),
            lambda: ox.borrow(closed).__enter__(),
            lambda: kind.affine(closed, 1, 1, n=N),
        ):
            with pytest.raises(ox.ClosedError):
                use()
    assert not trace.submissions
    assert "closed" in repr(closed)
    assert_array_equal(x.to_host(), ramp())


def orders(first, second, streams):
    """Whether a write of the second view waits for one of the first."""
    with ox.trace() as trace, hold(streams[0]):
        first.fill(1, stream=streams[0])
        second.fill(2, stream=streams[1])
    ox.synchronize()
    return bool(trace.waits)


@pytest.mark.parametrize("shape", [(6, 7), (5, 4, 3), (6, 3, 4, 3)])
def test_boxes_wait_for_each_other_exactly_when_they_overlap(streams, shape):
    rng, host = np.random.default_rng(0), np.empty(shape, "i2")
    grid, verdicts = settled(host), []

    def box():
        key = tuple(slice(*sorted(rng.choice(n + 1, 2, replace=False))) for n in host.shape)
        flip = tuple(slice(None, None, step) for step in rng.choice([1, -1], host.ndim))
        turn = rng.permutation(host.ndim)
        return lambda array: array[key][flip].transpose(turn)

    for _ in range(300):
        one, two = box(), box()
        verdicts.append(np.shares_memory(one(host), two(host)))
        assert orders(one(grid), two(grid), streams) == verdicts[-1], (one(grid), two(grid))
    assert 20 < sum(verdicts) < 250


@pytest.mark.parametrize(
    ("first", "second"), [(slice(5, 16, 5), slice(2, 19, 4)), (slice(5, 26, 5), slice(3, 28, 4))]
)
def test_unrelated_steps_that_meet_only_in_the_middle_are_ordered(streams, first, second):
    x = settled(np.zeros(32, "f4"))
    assert orders(x[first], x[second], streams)


def test_no_overlap_of_any_two_views_is_missed(streams):
    rng, host = np.random.default_rng(1), np.empty((4, 5, 6), "u1")
    grid = settled(host)

    def key():
        return tuple(slice(rng.integers(n), None, rng.choice([-2, -1, 1, 2, 3])) for n in (4, 5, 6))

    for _ in range(300):
        one, two = key(), key()
        if np.shares_memory(host[one], host[two]):
            assert orders(grid[one], grid[two], streams), (one, two)
        elif not np.may_share_memory(host[one], host[two]):
            assert not orders(grid[one], grid[two], streams), (one, two)


@pytest.mark.parametrize("axes", [2, 3, 4])
def test_the_faces_and_the_interior_of_a_grid_do_not_wait_for_each_other(streams, axes):
    grid, inner = settled(np.zeros((8,) * axes, "f4")), (slice(1, -1),) * axes
    parts = [grid[(*inner[:axis], side)] for axis in range(axes) for side in (0, -1)]
    parts.append(grid[inner])
    for first, second in itertools.permutations(parts, 2):
        assert not orders(first, second, streams)
    assert all(orders(part, grid, streams) for part in parts)
