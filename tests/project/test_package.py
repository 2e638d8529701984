"""The package as a whole: its names, its import, and its choice of backend."""

import importlib
import inspect
import operator
import pkgutil
import re

import pytest
from programs import finished

import cuda_oxide_py as ox
from cuda_oxide_py import backends


def run(code, **variables):
    return finished("-c", f"import cuda_oxide_py as ox\n{code}", **variables)


def test_importing_and_defining_kernels_start_nothing():
    result = run(
        "import sys, threading\n"
        "ox.RawKernel('not compiled yet', 'k'); ox.synchronize(); ox.reclaim.drain()\n"
        "print(threading.active_count(), ox.memory_stats().live_bytes,"
        " {'cupy', 'torch', 'cuda.tile', 'cuda.bindings'} & set(sys.modules),"
        " 'libcuda' in open('/proc/self/maps').read())"
    )
    assert (result.stdout, result.stderr) == ("1 0 set() False\n", "")


def test_public_classes_and_functions_report_a_public_module():
    for module in ox, ox.reclaim, ox.scheduling, ox.testing, ox.unsafe, ox.vmm:
        things = [getattr(module, name) for name in module.__all__]
        assert {each.__module__ for each in things if callable(each)} == {module.__name__}
    assert repr(ox.Context) == "<class 'cuda_oxide_py.Context'>"
    assert "def empty(" in inspect.getsource(ox.empty)


def test_the_cuda_backend_imports_with_no_gpu_and_names_only_what_its_libraries_have():
    libraries = {"cupy": pytest.importorskip("cupy")}
    libraries["driver"] = libraries["cu"] = pytest.importorskip("cuda.bindings.driver")
    for module in pkgutil.walk_packages(ox.__path__, "cuda_oxide_py."):
        if module.name.startswith("cuda_oxide_py.driver.cuda."):
            source = inspect.getsource(importlib.import_module(module.name))
            for library, path in re.findall(
                r"(?<![\w.`/])(cupy|driver|cu)\.(\w+(?:\.\w+)*)", source
            ):
                operator.attrgetter(path)(libraries[library])


def test_an_unknown_backend_is_refused():
    assert "must be auto, cuda or sim" in run("ox.Stream()", CUDA_OXIDE_BACKEND="gpu").stderr


@pytest.mark.skipif(backends.driver_installed(), reason="needs a machine with no driver")
def test_with_no_driver_auto_warns_once_and_cuda_says_what_to_do():
    result = run("ox.zeros(1); ox.Stream(); print(ox.backend())", CUDA_OXIDE_BACKEND="auto")
    assert (result.stdout, result.stderr.count("No NVIDIA driver is installed")) == ("sim\n", 1)
    refused = run("ox.Stream()", CUDA_OXIDE_BACKEND="cuda").stderr
    assert re.search("DeviceError: the NVIDIA driver did not load.*CUDA_OXIDE_BACKEND=sim", refused)


def test_a_broken_driver_never_falls_back_to_the_simulator(tmp_path):
    (tmp_path / "libcuda.so.1").write_text("not a library")
    result = run("ox.Stream()", CUDA_OXIDE_BACKEND="auto", LD_LIBRARY_PATH=str(tmp_path))
    assert "DeviceError: the NVIDIA driver did not load" in result.stderr


@pytest.mark.gpu
def test_a_gpu_with_no_cupy_says_which_extra_to_install():
    result = run("import sys; sys.modules['cupy'] = None; ox.Stream()", CUDA_OXIDE_BACKEND="auto")
    assert re.search(r"DeviceError: a GPU is present.*cu1[23] extra", result.stderr)
