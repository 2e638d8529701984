"""The package as a whole: its layers, its import, and its choice of backend."""

import re
from pathlib import Path

import pytest
from programs import finished

import cuda_oxide_py as ox
from cuda_oxide_py.backend import select

ROOT = Path(ox.__file__).parent
LAYERS = ["errors", "dtypes", "compiler", "backend", "runtime", "ops", "storage", "launch", "tools"]
IMPORT = re.compile(r"^\s*from (\.+|cuda_oxide_py\.?)([\w.]*) c?import \(?\s*(\w+)", re.MULTILINE)


def sources():
    return [path for suffix in ("py", "pyx", "pxd") for path in ROOT.rglob(f"*.{suffix}")]


def imported_layers(path):
    folders = list(path.relative_to(ROOT).parts[:-1])
    for start, module, name in IMPORT.findall(path.read_text()):
        base = folders[: len(folders) - len(start) + 1] if start[0] == "." else []
        yield [*base, *filter(None, module.split(".")), name][0]


def test_each_layer_imports_only_those_before_it():
    pairs = {
        (path.relative_to(ROOT).parts[0].removesuffix(".py"), layer)
        for path in sources()
        for layer in imported_layers(path)
    }
    assert {("launch", "storage"), ("runtime", "backend")} <= pairs
    order = {layer: index for index, layer in enumerate(LAYERS)}
    upward = {(a, b) for a, b in pairs if a in order and order.get(b, len(order) - 1) > order[a]}
    assert not upward


def test_one_module_reads_the_private_parts_of_cutile():
    readers = [
        path for path in sources() if re.search(r"cuda\.tile(\._| import _)", path.read_text())
    ]
    assert readers == [ROOT / "compiler" / "tile.py"]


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


def test_an_unknown_backend_is_refused():
    assert "must be auto, cuda or sim" in run("ox.Stream()", CUDA_OXIDE_BACKEND="gpu").stderr


@pytest.mark.skipif(select.driver_installed(), reason="needs a machine with no driver")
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
