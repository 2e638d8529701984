"""What users of NumPy and CuPy expect of a tensor: assignment, numbers, copies and functions."""

import numpy as np
import pytest
from kernels import ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.testing import hold, patch_cupy

GRID = ramp(24).reshape(4, 6)


@pytest.mark.parametrize("upload", [False, True])
@pytest.mark.parametrize(
    ("key", "value"),
    [
        (1, 7),
        ((1, 2), np.float32(0.5)),
        (np.s_[:, ::2], [1, 2, 3]),
        (np.s_[1:3], [[1], [2]]),
        (np.s_[::-1, 0], np.arange(4)),
        (0, np.ones((1, 1, 6))),
        (..., GRID[::-1]),
        (np.s_[:0], [1]),
    ],
)
def test_assignment_broadcasts_as_numpy_does(key, value, upload):
    x, expected = ox.asarray(GRID), GRID.copy()
    x[key] = ox.asarray(value, "f4") if upload else value
    expected[key] = value
    assert_array_equal(x.to_host(), expected)


def test_assignment_reads_an_overlapping_source_first_and_does_not_wait(streams):
    x, expected = settled(GRID), GRID.copy()
    with hold(streams[0]), streams[0]:
        for array in x, expected:
            array[1:] = array[:-1]
            array[:] = array[2]
            array[0, 0] = 9
    assert_array_equal(x.to_host(), expected)


@pytest.mark.parametrize(
    ("dtype", "value", "message"),
    [
        ("i4", 1.5, "an integer is needed"),
        ("i4", [1.5, 2], "an integer is needed"),
        ("i4", [np.nan, np.nan], "an integer is needed"),
        ("u1", np.array([1, 256]), "holds 0 to 255"),
        ("?", [0, 2], "holds 0 to 1"),
        ("f2", [np.inf, 1e6], "out of range"),
        ("f4", [1j, 2], "a real number is needed"),
        ("f4", ["1", "2"], "a number is needed"),
        ("f4", None, "a number is needed"),
        ("f4", [1, 2, 3], r"shape \(3,\) cannot be broadcast to \(2,\)"),
        ("f4", [[1, 2], [3, 4]], "cannot be broadcast"),
    ],
)
def test_assignment_loses_nothing_in_silence(dtype, value, message):
    x = ox.zeros(2, dtype)
    with pytest.raises(ox.ArgumentError, match=message):
        x[:] = value
    assert not x.to_host().any()


def test_assignment_converts_no_device_array():
    with pytest.raises(ox.ArgumentError, match="float64"):
        ox.zeros((2, 2), "f4")[:] = ox.zeros(2, "f8")


def test_a_buffer_of_records_takes_one_or_several():
    points = ox.DeviceBuffer.zeros(3, [("id", "i4"), ("weight", "f4")])
    points[:1] = (7, 0.5)
    points[1:] = [(8, 1), (9, 2)]
    assert points.copy().to_host()["id"].tolist() == [7, 8, 9]
    assert points[:1].item() == (7, 0.5)


def test_one_element_is_a_python_number(kind, streams):
    x = ox.asarray(ramp())
    kind.affine(x, 0.5, 0, stream=streams[0])
    assert [x[3].item(), float(x[3:4]), int(x[3]), complex(x[3])] == [1.5, 1.5, 1, 1.5]
    assert ox.full(1, True).item() is True
    assert ox.full((1, 1), 1.5, ox.dtypes.bf16).item() == 1.5
    with pytest.raises(ox.ArgumentError, match=r"shape \(128,\), but one value is needed"):
        float(x)
    with pytest.raises(ox.ArgumentError, match="a number is needed"):
        x.fill(x[0])  # That would be a wait that the call does not show.


def test_a_flag_is_as_true_as_its_value(kind, streams):
    x = ox.asarray(ramp())
    kind.affine(x, 1, -3, stream=streams[0])
    assert [bool(x[i]) for i in (2, 3, 4)] == [True, False, True]
    with pytest.raises(ox.ArgumentError, match="one value is needed"):
        bool(x)


def test_a_comparison_of_values_raises_and_an_array_is_still_a_key():
    x, y = ox.zeros(2), ox.zeros(2)
    for compare in lambda: x[0] == 0, lambda: x != y, lambda: 0 in x, lambda: x == 1.5:
        with pytest.raises(ox.ArgumentError, match="has no comparisons"):
            compare()
    assert {x: 1, y: 2}[y] == 2 and x not in (None, "x", ())


@pytest.mark.parametrize("order", "CFKA")
def test_a_copy_is_new_memory_in_the_order_asked_for(order):
    x = ox.asarray(GRID)
    copied, expected = x.T.copy(order), GRID.T.copy(order)
    x.fill(0)
    assert_array_equal(copied.to_host(), expected)
    assert copied.strides == expected.strides


def test_reshape_takes_numpys_keywords():
    x = ox.asarray(GRID)
    assert_array_equal(x.T.reshape(3, -1, order="F").to_host(), GRID.T.reshape(3, -1, order="F"))
    assert_array_equal(x.T.reshape(-1, copy=True).to_host(), GRID.T.ravel())


@pytest.mark.parametrize("make", [ox.asarray, np.asarray])
def test_an_array_like_another(make):
    model = make(GRID).T
    like, kept = ox.empty_like(model, order="C"), ox.zeros_like(model, "i2")
    assert (like.shape, like.dtype, like.is_contiguous) == ((6, 4), np.float32, True)
    assert (kept.shape, kept.dtype, kept.strides) == ((6, 4), np.int16, (2, 12))
    assert not kept.to_host().any()


def test_tensors_are_inputs_to_cupys_functions_in_order(kind, streams):
    with patch_cupy():
        import cupy

        x, out = ox.asarray(ramp()), ox.empty(128, "f4")
        kind.affine(x, 2, 0, stream=streams[0])
        assert float(cupy.sum(x)) == float(x.sum()) == 2 * ramp().sum()
        assert int(cupy.argmax(x)) == 127
        assert cupy.asarray(x).data.ptr == x.ptr
        cupy.add(x, cupy.sqrt(x[:1]), out=out)
        kind.affine(x, 0, 0, stream=streams[1])
        kind.affine(out, 1, 1, stream=streams[2])
        assert_array_equal(out.to_host(), 2 * ramp() + 1)


@pytest.mark.gpu
def test_cupys_kernels_take_a_tensor_with_no_wait_on_the_host(streams):
    import cupy

    x = settled(ramp())
    cupy.count_nonzero(cupy.negative(x), axis=0), cupy.max(x)  # This loads the kernels.
    with hold(streams[0]):
        x.fill(3, stream=streams[0])
        negated, largest = cupy.negative(x), cupy.max(x)
        assert not streams[0].query()
    assert (float(negated[5]), float(largest)) == (-3, 3)


@pytest.mark.sim
def test_arithmetic_with_no_gpu_and_no_patch_names_the_patch():
    with pytest.raises(ox.DeviceError, match=r"sum is CuPy's arithmetic.*patch_cupy"):
        ox.zeros(3).sum()
