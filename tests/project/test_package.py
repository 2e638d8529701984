"""The package as a whole: its names, its import, and its choice of backend."""

import importlib
import inspect
import operator
import pickle
import pickletools
import pkgutil
import pydoc
import re
import traceback
import typing

import pytest
from programs import ROOT, finished, python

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


def loaded_by(code):
    """The folders and modules that are loaded from files, below the package."""
    listing = "print(*[n for n, each in [*sys.modules.items()] if '__file__' in vars(each)])"
    names = python("-c", f"import sys, cuda_oxide_py as ox\n{code}\n{listing}").split()
    return {name.removeprefix("cuda_oxide_py.") for name in names}


def simulator_or_testing(names):
    return {name for name in names if name.startswith(("simulator", "testing."))}


def test_the_import_alone_loads_no_runtime_and_still_lists_every_name():
    loaded = loaded_by("assert {*ox.__all__} <= {*dir(ox)} and not hasattr(ox, 'emty')")
    assert not {"numpy", "backends", "_api"} & loaded


def test_the_runtime_loads_no_simulator_and_nothing_for_tests():
    loaded = loaded_by("from cuda_oxide_py import *; RawKernel('', 'k'); vmm.create")
    assert "backends" in loaded and not simulator_or_testing(loaded)


@pytest.mark.parametrize("name", ["hold", "reset", "patch_cupy"])
def test_a_testing_function_loads_neither_the_simulator_nor_the_stand_in(name):
    loaded = simulator_or_testing(loaded_by(f"ox.testing.{name}"))
    assert loaded and not [each for each in loaded if "simulat" in each]


@pytest.mark.gpu
def test_a_program_on_a_gpu_never_loads_the_simulator():
    program = "ox.testing.patch_cupy()\nwith ox.testing.hold(ox.Stream()): pass\nox.zeros(1).item()"
    assert not [each for each in loaded_by(program) if "simulat" in each]


def test_after_the_first_use_the_package_is_an_ordinary_module():
    script = "ox.empty; print({*ox.__all__} - {*vars(ox)}, '__getattr__' in vars(ox))"
    assert run(script).stdout == "set() False\n"


@pytest.mark.parametrize(
    "start",
    [
        "ox.zeros(1)",
        "from cuda_oxide_py.vmm import granularity; granularity()",
        "ox.testing.patch_cupy(); import cupy; cupy.zeros(1)",
        "from cuda_oxide_py import backends; backends.active(); ox.RawKernel",
    ],
)
def test_the_variable_for_checks_is_read_however_the_simulator_starts(start):
    result = run(start, CUDA_OXIDE_BACKEND="sim", CUDA_OXIDE_SIM_CHECK="racez")
    assert "DeviceError: CUDA_OXIDE_SIM_CHECK: 'racez' is no check" in result.stderr


EXTENSION_TYPES = {"Argument", "Context", "Launch", "Storage"}
PUBLIC = [
    (module.__name__, thing)
    for module in (ox, ox.reclaim, ox.scheduling, ox.testing, ox.unsafe, ox.vmm)
    for name in module.__all__
    if callable(thing := getattr(module, name)) and name not in EXTENSION_TYPES
]


@pytest.mark.parametrize("protocol", [0, 2, pickle.HIGHEST_PROTOCOL])
def test_public_classes_and_functions_are_pickled_by_their_public_names(protocol):
    for module, thing in PUBLIC:
        if hasattr(thing, "__dlpack__"):
            continue
        data = pickle.dumps(thing, protocol)
        words = [word for _, text, _ in pickletools.genops(data) for word in str(text).split()]
        assert {word for word in words if word.startswith(ox.__name__)} == {module}
        assert pickle.loads(data) is thing


def test_a_name_that_was_imported_from_its_own_namespace_is_public_too():
    script = "from cuda_oxide_py.unsafe import Bytes; print(Bytes)"
    assert python("-c", script) == "<class 'cuda_oxide_py.unsafe.Bytes'>\n"


def test_reprs_and_tracebacks_show_public_names():
    assert repr(ox.RawKernel) == "<class 'cuda_oxide_py.RawKernel'>"
    assert traceback.format_exception(ox.CastError("no")) == ["cuda_oxide_py.CastError: no\n"]


def test_an_arrays_module_is_a_plain_string_as_compiled_consumers_demand():
    for kind in ox.Tensor, ox.DeviceBuffer, ox.DeviceBox:
        assert type(kind.__module__) is str


def test_the_source_of_all_that_is_written_in_python_is_found():
    found = set()
    for _, thing in PUBLIC:
        plain = inspect.unwrap(thing)
        if inspect.isfunction(plain) or (
            inspect.isclass(plain) and not inspect.getfile(plain).endswith(".so")
        ):
            assert re.search(rf"(?m)^(class|def) {thing.__name__}\b", inspect.getsource(thing))
            found.add(thing)
    assert {ox.Tensor, ox.RawKernel, ox.LaunchError, ox.vmm.Mapping, ox.empty, ox.trace} <= found
    assert typing.get_type_hints(ox.Trace)["waits"] == list[ox.TracedWait]


@pytest.mark.parametrize(
    "method", [ox.Stream.wait, ox.Device.create_context, ox.Context.set_limit, ox.Launch.op]
)
def test_a_compiled_method_shows_its_types_and_its_docstring_to_help_and_to_editors(method):
    signature = inspect.signature(method)
    assert signature.return_annotation is not signature.empty
    summary = method.__doc__.splitlines()[0]
    assert summary in pydoc.render_doc(method)
    assert summary in (ROOT / method.__code__.co_filename).with_suffix(".pyi").read_text()


def test_the_changelog_begins_with_this_version():
    headings = re.findall(r"(?m)^## (\S+)", (ROOT / "CHANGELOG.md").read_text())
    assert headings[0] == ox.__version__


def test_the_cuda_backend_imports_with_no_gpu_and_names_only_what_its_libraries_have():
    libraries = {"cupy": pytest.importorskip("cupy")}
    libraries["driver"] = libraries["cu"] = pytest.importorskip("cuda.bindings.driver")
    for module in pkgutil.walk_packages(ox.__path__, "cuda_oxide_py."):
        if module.name.startswith("cuda_oxide_py.driver.cuda."):
            loaded = importlib.import_module(module.name)
            source = inspect.getsource(loaded) if loaded.__file__.endswith(".py") else ""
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


def test_simt_kernels_work_beside_a_newer_cutile():
    code = """
import cuda.tile
cuda.tile.__version__ = "2.0.0"
import cuda_oxide_py as ox
x = ox.zeros(1, "i4")
ox.RawKernel('extern "C" __global__ void k(int* x) { *x = 7; }', "k")(1, 1, (x,))
print(x.item())
try:
    ox.TileKernel(cuda.tile.kernel(lambda x: None))
except ox.CompileError as error:
    print(error)
from cuda_oxide_py.tools.doctor import _check_running
print({each.subject: each.verdict for each in _check_running(None, wants_tiles=False)})"""
    output = python("-c", code)
    assert output.startswith("7\nTile kernels need cuda-tile 1.9, and 2.0.0")
    assert "'SIMT kernel': 'ok', 'Tile kernel': 'note'" in output
