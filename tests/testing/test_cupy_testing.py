"""`cupy.testing` passes and fails what CuPy's does. On a GPU, CuPy itself passes these tests."""

import contextlib
import importlib
import os
import random
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from programs import ROOT, python

from cuda_oxide_py.testing import patch_cupy


@pytest.fixture
def testing():
    with patch_cupy():
        yield importlib.import_module("cupy.testing")


@pytest.mark.parametrize("dtype", ["?", "u1", "i4", "f2", "f8", "c8"])
def test_inputs_have_the_values_of_cupys(dtype):
    def inputs(module):
        return [
            module.shaped_arange((2, 3), np, dtype, "F"),
            module.shaped_reverse_arange((2, 3), np, dtype),
            module.shaped_random((2, 3), np, dtype, 7, 3),
            module.shaped_linspace(-2, 9, (2, 3), np, dtype),
        ]

    theirs = inputs(pytest.importorskip("cupy.testing"))
    ours = inputs(importlib.import_module("cuda_oxide_py.testing.simulated_cupy.testing.inputs"))
    for a, b in zip(ours, theirs, strict=True):
        assert_array_equal(a, b, strict=True)
        assert a.strides == b.strides


def test_a_generated_matrix_has_its_singular_values(testing):
    a = testing.generate_matrix((2, 3, 2), dtype="c16", singular_values=[5, 2])
    assert_allclose(np.linalg.svd(a.get()).S, [[5, 2], [5, 2]])


def on(xp, with_numpy, with_cupy):
    return with_numpy if xp is np else with_cupy


@pytest.mark.parametrize(
    ("passes", "settings", "test"),
    [
        (True, {}, lambda xp: (xp.arange(3.0), xp.ones(2).sum(), 4)),
        (False, {}, lambda xp: (xp.ones(1), xp.full(1, on(xp, 1, 1.1)) * 1.0)),
        (True, {"rtol": {np.float64: 0.2, "default": 0}}, lambda xp: xp.ones(1) * on(xp, 1, 1.1)),
        (False, {}, lambda xp: xp.ones(2, on(xp, "f4", "f8"))),
        (True, {"type_check": False}, lambda xp: xp.ones(2, on(xp, "f4", "f8"))),
        (False, {}, lambda xp: xp.ones(on(xp, (1, 2), 2))),
        (False, {}, lambda xp: xp.ones((2, 2), order=on(xp, "C", "F"))),
        (False, {}, lambda xp: np.ones(2)),
        (False, {}, lambda xp: xp.ones(2).reshape(3)),
        (True, {"accept_error": ValueError}, lambda xp: xp.ones(2).reshape(3)),
        (False, {"accept_error": TypeError}, lambda xp: xp.ones(2).reshape(3)),
        (False, {"accept_error": True}, lambda xp: xp.ones(2).reshape(on(xp, 2, 3))),
        (
            False,
            {"accept_error": True},
            lambda xp: xp.ones(2).reshape(2)[5] if xp is np else int(""),
        ),
        (True, {"sp_name": "sp"}, lambda xp, sp: sp.eye(2, format="csr")),
        (False, {"sp_name": "sp"}, lambda xp, sp: sp.eye(2, format=on(xp, "csr", "coo"))),
    ],
)
def test_a_comparison_with_numpy_fails_for_each_kind_of_difference(testing, passes, settings, test):
    with contextlib.nullcontext() if passes else pytest.raises(AssertionError):
        testing.numpy_cupy_allclose(**settings)(test)()


def test_a_negative_number_in_an_unsigned_type_is_not_compared(testing):
    @testing.numpy_cupy_array_equal()
    def cast(xp, source, target):
        return xp.array([-1, last[xp is np]], source).astype(target)

    last = [2, 2]
    cast(source=np.float32, target=np.uint8)
    last = [2, 3]
    with pytest.raises(AssertionError):
        cast(source=np.float32, target=np.uint8)


@pytest.mark.sim
def test_what_the_stand_in_lacks_is_never_an_accepted_error(testing):
    @testing.numpy_cupy_allclose(accept_error=True)
    def test(xp):
        xp.poly1d([1])
        raise NotImplementedError

    with pytest.raises(NotImplementedError, match="stand-in"):
        test()


def test_loops_supply_every_value(testing):
    def runs(decorator, **given):
        seen = []
        decorator(lambda self, **keywords: seen.append(keywords))(None, **given)
        return seen

    assert (
        "".join(np.dtype(it["dtype"]).char for it in runs(testing.for_all_dtypes()))
        == "dfebhilqBHILQ?FD"
    )
    assert [it["order"] for it in runs(testing.for_CF_orders())] == [None, "C", "F", "c", "f"]
    axes = runs(testing.for_contiguous_axes(), shape=(2, 2), order="F")
    assert [it["axis"] for it in axes] == [(0,), (0, 1)]
    assert len(runs(testing.for_signed_dtypes_combination("ab", full=True))) == 25
    some = runs(testing.for_signed_dtypes_combination("ab", full=False))
    assert len(some) <= 10 and len({it["b"] for it in some}) == 5


def test_fixed_seeds_hold_for_the_test_alone(testing, pytestconfig):
    import cupy

    pytestconfig.addinivalue_line("markers", "thread_unsafe")  # CuPy's decorator applies it.
    drawn = []

    @testing.fix_random()
    def test_draw(self):
        drawn.append((random.random(), testing.generate_seed(), float(cupy.random.rand())))

    before = random.getstate()
    test_draw(None)
    test_draw(None)
    assert drawn[0] == drawn[1] and random.getstate() == before
    assert drawn[0][1] == np.random.RandomState(100).randint(2**31 - 1)


SUITE = """
import unittest
from cupy import testing

@testing.parameterize(*testing.product({"n": [1, 2], "f": [lambda x: x]}))
class TestPlain:
    @testing.for_float_dtypes()
    @testing.numpy_cupy_array_equal()
    def test_it(self, xp, dtype, tmp_path):
        return self.f(testing.shaped_arange((self.n,), xp, dtype))

@testing.parameterize({"n": 1, "f": lambda x: x}, {"n": 2, "f": lambda x: x})
class TestUnit(unittest.TestCase):
    def test_it(self):
        assert self.f(self.n) == 1

@testing.with_requires("numpy<1")
def test_old():
    raise AssertionError

@testing.with_requires("numpy>=2")
def test_new():
    pass
"""


def test_a_suite_that_is_written_with_the_decorators_keeps_its_tests(tmp_path):
    (tmp_path / "test_suite.py").write_text(SUITE)
    command = "-m", "pytest", "-p", "cuda_oxide_py.tools.pytest_plugin", "--ox-cupy", "-v"
    output = python(
        *command, cwd=tmp_path, status=1, PYTHONPATH=os.pathsep.join([str(ROOT), *sys.path])
    )
    assert "1 failed, 4 passed, 1 skipped" in output
    assert "TestUnit_param_1_{f=<lambda>, n=2}::test_it FAILED" in output
