"""Copies and fills of every layout, by the kernels that a GPU runs and by their NumPy twins."""

from importlib.resources import files

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.simulator import builtin
from cuda_oxide_py.simulator.function import functions

DTYPES = ["u1", "i2", "f4", "c16", [("a", "u1", 3)], [("a", "i4", 3)], [("a", "i8", 70)]]


@pytest.fixture(params=["as the backend has them", pytest.param("compiled", marks=pytest.mark.sim)])
def kernels(request, monkeypatch):
    """The simulator can build the real kernels too, which shows that they take these parameters."""
    if request.param == "compiled":
        code = files("cuda_oxide_py.driver.cuda").joinpath("builtin.cu").read_text()
        module = ox.RawModule(code.partition("// Gives up after")[0])
        ox.current_context()
        for handle, twin in list(functions.items()):
            if isinstance(twin, builtin.CopyKernel | builtin.FillKernel):
                real = module.get_function(twin.name)._loaded(ox.current_context()).function
                assert real.sizes == twin.sizes
                monkeypatch.setitem(functions, handle, real)


def random_bytes(rng, shape, dtype):
    return rng.integers(1, 100, (*shape, dtype.itemsize), "u1").view(dtype)[..., 0]


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_a_run_of_any_element_is_filled_and_copied_whole(kernels, dtype):
    rng, dtype = np.random.default_rng(0), np.dtype(dtype)
    host, other = (random_bytes(rng, (24,), dtype) for _ in range(2))
    target, source = map(ox.DeviceBuffer.from_host, (host, other))
    for block in ox.batch(), ox.Stream():
        with block:
            for key in slice(1, 9), slice(22, 3, -3), slice(16, None):
                value = random_bytes(rng, (1,), dtype)[0]
                source[key].fill(value)
                other[key] = value
                target[key].copy_from(source[: len(host[key])])
                host[key] = other[: len(host[key])]
        assert target.to_host().tobytes() == host.tobytes()
        assert source.to_host().tobytes() == other.tobytes()


def test_any_two_views_of_one_shape_are_copied_as_numpy_copies_them(kernels):
    rng = np.random.default_rng(1)
    host, other = (random_bytes(rng, (4, 6, 6, 8), np.dtype("i2")) for _ in range(2))
    target, source = ox.asarray(host), ox.asarray(other)

    def view(shape):
        steps = rng.choice([1, 1, 1, -1, 2], 4)
        turn = (0, 2, 1, 3) if rng.random() < 0.3 else (0, 1, 2, 3)
        first = tuple(slice(None, None, step) for step in steps)
        second = tuple(slice(-length, None) for length in shape)
        return lambda array: array.transpose(turn)[first][second]

    with ox.batch():
        for value in range(30):
            shape = rng.integers(1, [3, 4, 4, 5])
            one, two = view(shape), view(shape)
            one(target).copy_from(two(source))
            two(source).fill(value)
            one(host)[...] = two(other)
            two(other)[...] = value
    assert_array_equal([target.to_host(), source.to_host()], [host, other])
