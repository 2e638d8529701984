"""Code that names `cupy.RawKernel` is checked as it stands, and none of its bugs is hidden."""

import contextlib
import re
import subprocess
import sys

import numpy as np
import pytest
from kernels import settled
from numpy.testing import assert_array_equal
from programs import ROOT, finished, python

import cuda_oxide_py as ox
from cuda_oxide_py.testing import hold, patch_cupy

cupy = pytest.importorskip("cupy")
pytestmark = pytest.mark.filterwarnings("error::cuda_oxide_py.LaunchWarning")

ADD = 'extern "C" __global__ void add(float* x, float by) { x[threadIdx.x] += by; }'
ONE = np.float32(1)


def zeros(dtype="f4"):
    return settled(np.zeros(4, dtype)).to_cupy()


def values(array):
    return ox.asarray(array).to_host()


@pytest.fixture(params=[False, True], ids=["warning", "strict"])
def patched(request):
    """The kernel under the patch, and a way to expect one report of it."""

    def reported(error, words):
        kind = (pytest.raises, error) if request.param else (pytest.warns, ox.LaunchWarning)
        return kind[0](kind[1], match=words)

    with patch_cupy(request.param):
        kernel = cupy.RawModule(code=ADD).get_function("add")
        yield kernel, reported, request.param


def test_the_patch_nests_and_ends_with_its_block():
    before = cupy.RawKernel, cupy._core.RawModule
    with patch_cupy():
        with patch_cupy(strict=True):
            strict = cupy.RawKernel
        assert issubclass(cupy.RawKernel, ox.RawKernel) and cupy.RawKernel is not strict
        assert isinstance(cupy._core.RawModule(code=ADD).get_function("add"), cupy.RawKernel)
    assert (cupy.RawKernel, cupy._core.RawModule) == before


def test_shapes_are_read_as_cupy_reads_them_and_a_wrong_count_always_raises(patched):
    kernel, x = patched[0], zeros()
    kernel((1, 0, -1, 9), (4, 0), (x, ONE))
    kernel((1,), (4,), (x, 0.0))  # Its first four bytes are the same either way.
    assert_array_equal(values(x), 1)
    with pytest.raises(ox.ArgumentError, match="takes 2 arguments"):
        kernel((1,), (4,), (x,))


def test_a_scalar_that_we_would_convert_is_reported_and_goes_as_in_cupy(patched):
    (kernel, reported, _), x = patched, zeros()
    with reported(ox.ArgumentError, "parameter 2.*pass a float32") as caught:
        kernel((1,), (4,), (x, 2.0))
    assert_array_equal(values(x), 0)  # The low half of the double 2.0 is zero.
    assert all(warning.filename == __file__ for warning in getattr(caught, "list", ()))


def test_a_launch_that_we_would_refuse_is_reported_and_goes_as_in_cupy(patched):
    (kernel, reported, strict), x = patched, zeros("i4")
    with reported(ox.ArgumentError, "an array of float32 is needed"):
        kernel((1,), (4,), (x, ONE))
    assert_array_equal(values(x), 0 if strict else ONE.view("i4"))


@pytest.mark.parametrize("ordered", [False, True])
def test_a_race_is_reported_unless_the_program_orders_the_streams(patched, streams, ordered):
    (kernel, reported, _), x, (a, b, *_) = patched, zeros(), streams
    ox.synchronize()
    with hold(a):
        kernel((1,), (4,), (x, ONE), stream=a)
        if ordered:
            b.wait(a)
        with contextlib.nullcontext() if ordered else reported(ox.LaunchError, "races"):
            kernel((1,), (4,), (x, ONE), stream=b)


def test_no_wait_is_added_between_cupys_own_stream_and_a_launch(patched, streams):
    kernel, x = patched[0], zeros()
    with ox.trace() as trace:
        kernel((1,), (4,), (x, ONE), stream=streams[0])
    assert len(trace.submissions) == 1 and "party" not in [wait.hazard for wait in trace.waits]


@pytest.mark.gpu
def test_code_that_needs_jitify_is_left_to_cupy():
    original = cupy.RawKernel
    with patch_cupy(), pytest.warns(Warning) as caught:
        assert type(cupy.RawKernel(ADD, "add", jitify=True)) is original
    assert any("cannot be checked" in str(warning.message) for warning in caught)


LIBRARY = f"""
import sys
import cupy
import cuda_oxide_py as ox

add = cupy.RawKernel({ADD!r}, "add")

def test_add():
    add((1,), (4,), (ox.zeros(4, "f4").to_cupy(), 2.0))

if __name__ == "__main__":
    test_add()
    print(sys.argv[1:])
"""


def test_the_command_runs_a_script_under_the_patch(tmp_path):
    (tmp_path / "solver.py").write_text(LIBRARY)
    run = "-m", "cuda_oxide_py", "run"
    output = python(*run, "solver.py", "--strict", "x", cwd=tmp_path)
    assert "solver.py:9: LaunchWarning" in output and "['--strict', 'x']" in output
    assert "ArgumentError" in python(*run, "--strict", "solver.py", cwd=tmp_path, status=1)
    assert "no such file" in python(*run, "absent.py", cwd=tmp_path, status=2)


@pytest.mark.parametrize(
    ("option", "verdict"), [("--ox-cupy", "1 passed, 1 warning"), ("--ox-cupy=strict", "1 failed")]
)
def test_pytest_patches_before_a_conftest_imports_the_library(tmp_path, option, verdict):
    (tmp_path / "test_solver.py").write_text(LIBRARY)
    (tmp_path / "conftest.py").write_text("import test_solver")
    plugin = "-p", "cuda_oxide_py.tools.pytest_plugin"
    result = finished("-m", "pytest", *plugin, option, "test_solver.py", cwd=tmp_path)
    assert verdict in result.stdout, result.stdout + result.stderr


@pytest.mark.gpu
@pytest.mark.parametrize("part", ["signal", "interpolate", "ndimage"])
def test_cupyx_scipy_gives_the_same_results_under_the_patch(tmp_path, part):
    script = ROOT / "tests/testing/scipy_kernels.py"
    runs = [
        subprocess.Popen([sys.executable, *patch, script, part, tmp_path / name], stderr=-1)
        for name, patch in [("bare", ()), ("patched", ("-m", "cuda_oxide_py", "run"))]
    ]
    errors = [run.communicate()[1].decode() for run in runs]
    print(errors[1])
    if runs[0].returncode and (missing := re.search(r"libcu\w+\.so|nvmath", errors[0])):
        pytest.skip(f"CuPy itself needs {missing[0]}, which is not installed")
    assert [run.returncode for run in runs] == [0, 0], errors
    bare, patched = (np.load(tmp_path / f"{name}.npz") for name in ("bare", "patched"))
    assert bare["launches"] == 0 < patched["launches"]
    for name in set(bare) - {"launches"}:
        np.testing.assert_allclose(patched[name], bare[name], rtol=1e-10, atol=1e-12, err_msg=name)
