"""Errors lead with their cause, and say which kernel and argument they are about."""

import pickle
import traceback

import cuda.tile as ct
import pytest
from kernels import simt_module, tile_add

import cuda_oxide_py as ox
from cuda_oxide_py.testing import patch_cupy

TYPO = 'extern "C" __global__ void k(float* x) { x[0] = missing; }'


@ox.TileKernel
@ct.kernel
def typo(x):
    ct.store(x, (0,), ct.missing(x))


@pytest.mark.parametrize(
    "call",
    [
        lambda x: ox.RawKernel(TYPO, "k")(1, 1, (x,)),
        lambda x: ox.RawKernel(TYPO, "k").compile(),
        lambda x: ox.RawKernel(TYPO, "k").prepare(ox.LaunchConfig(1, 1)),
        lambda x: ox.RawKernel(TYPO, "k").signature,
        lambda x: ox.RawModule(TYPO).get_function("k"),
        lambda x: ox.RawModule(TYPO).get_global("g"),
        lambda x: typo(1, (x,)),
        lambda x: typo.prepare(ox.LaunchConfig(1))((x,)),
        lambda x: typo.compile((x,)),
    ],
)
def test_a_compile_error_shows_the_compilers_lines_and_the_users_call(call):
    with pytest.raises(ox.CompileError, match="missing") as caught:
        call(ox.zeros(4, "f4"))
    frames = traceback.extract_tb(caught.tb)
    assert len([frame for frame in frames if frame.filename != __file__]) <= 1
    assert len("".join(traceback.format_exception(caught.value)).splitlines()) < 25


def test_an_error_names_its_kernel_and_argument_as_fields():
    x, add = ox.zeros(32, "f4"), simt_module.get_function("add")
    for call, kernel, parameter in [
        (lambda: add(1, 32, (x, ox.zeros(32, "f8"), x, 32)), "add", 1),
        (lambda: add(1, 32, (x, x, x)), "add", None),
        (lambda: add(1, 5000, (x, x, x, 32)), "add", None),
        (lambda: add.prepare(ox.LaunchConfig(1, 5000)), "add", None),
        (lambda: tile_add(1, (x, x, x[::-1])), "tile_add", 2),
        (lambda: tile_add(1, ((x, x), (x, None), x)), "tile_add", 1),
        (lambda: ox.RawModule(TYPO).get_function("k"), "k", None),
        (lambda: ox.empty(-1), None, None),
    ]:
        with pytest.raises(ox.OxideError) as caught:
            call()
        for error in caught.value, pickle.loads(pickle.dumps(caught.value)):
            assert (error.kernel, error.parameter) == (kernel, parameter)


def test_an_argument_is_called_by_the_type_that_was_passed():
    add = simt_module.get_function("add")
    with patch_cupy():
        import cupy

        x = cupy.zeros(32, "f8")
        with pytest.raises(ox.ArgumentError, match=r"got a cupy\.ndarray of float64 with shape"):
            add(1, 32, (x, x, x, 32))
