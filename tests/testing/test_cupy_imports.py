"""Imports never hide tests: under the patch they succeed exactly where they do with CuPy."""

import importlib
import importlib.util
import os
import sys
import textwrap

import pytest
from programs import ROOT, python

from cuda_oxide_py.testing import patch_cupy
from cuda_oxide_py.testing.simulated_cupy import catalogue
from cuda_oxide_py.testing.simulated_cupy.namespaces import MEMBERS

ADD = 'extern "C" __global__ void add(float* x, float by) { x[threadIdx.x] += by; }'


@pytest.fixture
def cp():
    with patch_cupy():
        yield importlib.import_module("cupy")


def every_module(name):
    yield name
    for child in catalogue.submodules(name):
        yield from every_module(f"{name}.{child}")


@pytest.mark.sim
def test_every_recorded_module_and_name_can_be_imported(cp):
    modules = [each for top in ("cupy", "cupyx", "cupy_backends") for each in every_module(top)]
    assert len(modules) > 400
    for module in modules:
        assert importlib.import_module(module).__spec__.origin == "simulated"
        for name in catalogue.names(module):
            exec(f"from {module} import {name}", {})


def test_the_record_has_the_public_names_of_the_installed_cupy():
    if not pytest.importorskip("cupy").__version__.startswith("14.3."):
        pytest.skip("the record is of another version")
    for module in "cupy", "cupy.cuda.runtime", "cupy.testing", "cupyx.scipy.ndimage":
        real = vars(importlib.import_module(module))
        callables = {name for name in real if callable(real[name]) and name[0] != "_"}
        assert callables <= catalogue.names(module).keys() <= real.keys()


def test_the_stand_in_defines_nothing_that_cupy_lacks():
    assert all(map(catalogue.has_module, MEMBERS))
    extra = {name for it in MEMBERS for name in MEMBERS[it] if not catalogue.has_name(it, name)}
    assert extra == {"__version__", "is_simulated"}


@pytest.mark.parametrize(
    "statement",
    [
        "import cupy.cuda.cudnn",
        "import cupyx.scipy.optimize",
        "from cupy import cudnn",
        "from cupy import matrix",
        "from cupy.random import get_state",
        "from cupyx.scipy.ndimage import watershed_ift",
        "from cupyx.scipy.sparse import lil_matrix",
    ],
)
def test_what_cupy_lacks_cannot_be_imported(cp, statement):
    with pytest.raises(ImportError):
        exec(statement, {})


def test_a_library_can_ask_whether_a_module_exists(cp):
    assert importlib.util.find_spec("cupy.cuda.cudnn") is None
    assert importlib.util.find_spec("cupy.cublas") is not None


def test_a_name_is_one_object_in_every_module_and_constants_have_their_values(cp):
    from cupy._core.core import ndarray
    from cupy_backends.cuda.api import driver, runtime

    assert ndarray is cp.ndarray and driver is cp.cuda.driver
    assert runtime.CUDARuntimeError is cp.cuda.runtime.CUDARuntimeError
    assert (runtime.memcpyDeviceToHost, runtime.is_hip) == (2, False)


@pytest.mark.sim
@pytest.mark.parametrize(
    ("on_import", "use", "name"),
    [
        ("from cupy.cublas import gemm", "gemm('N', 'N', 1, 2)", "cupy.cublas.gemm"),
        ("class Hook(cp.cuda.MemoryHook): pass", "Hook()", "cupy.cuda.MemoryHook"),
        ("def f(x: cp.poly1d | None): return cp.poly1d(x)", "f(1)", "cupy.poly1d"),
        ("f = cp.vectorize(abs)", "f(cp.ones(1))", "cupy.vectorize"),
        ("from cupyx import jit; f = jit.rawkernel()(abs)", "f[1, 1]()", "cupyx.jit.rawkernel"),
        ("from cupy.cuda.cufft import CUFFT_C2C as kind", "int(kind)", "cupy.cuda.cufft.CUFFT_C2C"),
    ],
)
def test_what_is_lacking_is_refused_on_use_with_an_error_that_no_guard_of_an_import_takes(
    cp, on_import, use, name
):
    exec(on_import, names := {"cp": cp})
    with pytest.raises(NotImplementedError, match=f"stand-in for CuPy has no {name}$") as caught:
        exec(use, names)
    assert not isinstance(caught.value, ImportError | AttributeError)


@pytest.mark.sim
def test_a_lacking_exception_can_be_named_by_an_except_clause(cp):
    from cupyx import DeviceSynchronized

    with pytest.raises(KeyError):
        try:
            raise KeyError
        except (DeviceSynchronized, cp.cuda.cufft.CuFFTError):
            pass


def run(folder, text, *options, status=0):
    (folder / "main.py").write_text(textwrap.dedent(text))
    path = os.pathsep.join(map(str, [folder, ROOT, *sys.path]))
    command = "-m", "cuda_oxide_py", "run", *options, "main.py"
    return python(*command, cwd=folder, status=status, PYTHONPATH=path)


@pytest.mark.sim
def test_the_imports_need_neither_cupy_nor_scipy(tmp_path):
    for name in "cupy", "cupyx", "cupy_backends", "scipy":
        (tmp_path / f"{name}.py").write_text(f"raise ModuleNotFoundError({name!r})")
    text = """
        import cupy.cublas, cupy_backends.cuda.libs.cusolver
        from cupyx.scipy.signal import fftconvolve
        from cupyx.scipy.sparse import csr_matrix
        print("imported")
        csr_matrix((2, 2))
    """
    output = run(tmp_path, text, status=1)
    assert "imported\n" in output and "sparse, because SciPy is not installed" in output


@pytest.mark.parametrize("first_import", ["cupy", "cupyx.scipy.special"])
def test_children_and_their_children_inherit_a_strict_patch(tmp_path, first_import):
    (tmp_path / "child.py").write_text(
        f"import {first_import}, cupy\n"
        f"cupy.RawKernel({ADD!r}, 'add')((1,), (4,), (cupy.zeros(4, 'f4'), 1.5))\n"
    )
    text = """
        import multiprocessing, subprocess, sys
        if __name__ == "__main__":
            context = multiprocessing.get_context("spawn")
            process = context.Process(target=subprocess.run, args=([sys.executable, "child.py"],))
            process.start()
            process.join()
    """
    assert "ArgumentError: " in run(tmp_path, text, "--strict")


def test_a_child_that_has_no_use_for_cupy_loads_nothing_and_keeps_its_own_customizing(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.customized = True")
    text = """
        import subprocess, sys
        code = "import sys; print(sys.customized, {'numpy', 'cuda_oxide_py'} & set(sys.modules))"
        subprocess.run([sys.executable, "-c", code])
    """
    assert "True set()" in run(tmp_path, text)


def test_the_environment_is_put_back_with_the_patch(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", "mine")
    monkeypatch.delenv("CUDA_OXIDE_PATCH_CUPY", raising=False)
    with patch_cupy():
        with patch_cupy(strict=True):
            pass
        assert os.environ["CUDA_OXIDE_PATCH_CUPY"] == "warn" and os.environ["PYTHONPATH"] != "mine"
    assert os.environ["PYTHONPATH"] == "mine" and "CUDA_OXIDE_PATCH_CUPY" not in os.environ


@pytest.mark.parametrize(
    "use",
    ["cupy.empty(1)", "cupy.RawKernel('extern \"C\" __global__ void k() {}', 'k')((1,), (1,), ())"],
)
def test_an_array_or_a_launch_counts_as_use_and_an_import_does_not(tmp_path, use):
    text = f"""
        import cupy, cupyx.scipy.special
        from cuda_oxide_py.testing.cupy_patch import was_used
        cupy.cuda.runtime.getDeviceCount()
        before = was_used()
        {use}
        cupy.get_default_memory_pool().free_all_blocks()
        print(before, was_used())
    """
    assert "False True" in run(tmp_path, text)
