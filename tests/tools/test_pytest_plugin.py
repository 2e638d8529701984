"""The plugin, in test runs of a user's own. They use the simulator, even where there is a GPU."""

import re
import shlex

import pytest
from programs import python

pytestmark = pytest.mark.sim

PLUGIN = "cuda_oxide_py.tools.pytest_plugin"
PRELUDE = """
import pytest
import cuda_oxide_py as ox

stamp = ox.RawKernel("__global__ void stamp(int* x, int at, int v) { x[at] = v; }", "stamp")
"""


def run(folder, tests, *options, status, **environment):
    (folder / "test_user.py").write_text(PRELUDE + tests)
    environment = {"CUDA_OXIDE_SIM_SEED": "0", "COLUMNS": "200"} | environment
    arguments = "-m", "pytest", "-p", PLUGIN, "-rA", "--strict-markers", *options
    return python(*arguments, cwd=folder, status=status, **environment)


def verdicts(output):
    """The last verdict on each test, with its message."""
    found = re.findall(r"^([A-Z]+) test_user.py::test_(\S+)(.*)", output, re.MULTILINE)
    return {name: verdict + message for verdict, name, message in found}


def test_the_plugin_starts_nothing_and_leaves_a_projects_own_gpu_marker_alone(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\nmarkers = gpu: draws on the screen")
    tests = """
@pytest.mark.gpu
def test_first(): pass

def test_second():
    import sys, threading
    from cuda_oxide_py import backends
    assert backends.started() is None and threading.active_count() == 1
    assert not {"cupy", "cuda.tile", "IPython"} & sys.modules.keys()
"""
    assert "2 passed in" in run(tmp_path, tests, status=0)


def test_a_run_that_does_not_use_us_loads_none_of_the_runtime(tmp_path):
    (tmp_path / "test_other.py").write_text("""
import sys, pytest

@pytest.mark.gpu
def test_first(): pass

def test_second():
    assert not {"numpy", "cuda_oxide_py.backends", "cuda_oxide_py.errors"} & sys.modules.keys()
""")
    alone = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}  # Another plugin may import NumPy.
    assert "2 passed" in python("-m", "pytest", "-p", PLUGIN, cwd=tmp_path, **alone)


def test_a_fault_fails_a_test_that_is_the_first_to_import_us(tmp_path):
    (tmp_path / "library.py").write_text(PRELUDE + "stamp((1,), (1,), (ox.zeros(4, 'i4'), 4, 1))")
    (tmp_path / "test_user.py").write_text("def test_it(): import library")
    output = python("-m", "pytest", "-p", PLUGIN, cwd=tmp_path, status=1, COLUMNS="200")
    assert re.match("FAILED .*DeviceError.*stamp", verdicts(output)["it"]), output


@pytest.mark.parametrize("options", [(), ("-W", "error")], ids=["plain", "warnings as errors"])
def test_a_fault_fails_its_own_test_by_kernel_name_and_later_tests_work(tmp_path, options):
    tests = """
pytestmark = pytest.mark.usefixtures("ox_no_leaks")

def overrun(stream=None):
    x = ox.zeros(4, "int32")
    stamp((1,), (1,), (x, 4, 1), stream=stream)
    return x

@pytest.fixture
def bad_setup(): overrun().to_host()

@pytest.fixture
def bad_teardown():
    yield
    overrun()

def test_waits(ox_stream): overrun(ox_stream).to_host()
def test_never_waits(): overrun()
def test_fails_first(): assert overrun() is None
def test_setup(bad_setup): pass
def test_teardown(bad_teardown): pass

@pytest.mark.xfail(raises=ox.DeviceError, strict=True)
def test_expected(): overrun()

@pytest.mark.gpu
def test_on_a_gpu(): assert False

def test_later(ox_context, ox_streams):
    x = ox.zeros(2, "int32")
    for value, stream in enumerate(ox_streams):
        assert stream.context is ox_context
        stamp((1,), (1,), (x, 1, value), stream=stream)
    assert x.to_host().tolist() == [0, 3]
"""
    output = run(tmp_path, tests, *options, status=1)
    results = verdicts(output)
    for name in "waits", "never_waits", "fails_first", "setup", "teardown":
        assert re.match(r"(FAILED|ERROR) .*stamp", results[name]), output
    assert (results["later"], results["expected"]) == ("PASSED", "XFAIL"), output
    assert "needs a real GPU" in output


def test_the_leak_check_names_the_line_and_spares_what_is_older_or_collectable(tmp_path):
    tests = """
kept = []

@pytest.fixture(scope="module")
def shared(): return ox.zeros(8)

@pytest.fixture
def fresh(): return ox.zeros(8)

def test_leaks(ox_no_leaks):
    kept.append(ox.zeros(100))

def test_clean(ox_no_leaks, shared, fresh):
    cycle = [ox.zeros(8)]
    cycle.append(cycle)

def test_swaps_one_leak_for_another(ox_no_leaks):
    kept[0] = ox.zeros(1)

def test_fails(ox_no_leaks):
    x = ox.zeros(8)
    assert x is None
"""
    output = run(tmp_path, tests, status=1)
    line = (PRELUDE + tests).splitlines().index("    kept.append(ox.zeros(100))") + 1
    assert re.search(rf"800 +live +device +1 Tensor +test_user.py:{line}\n", output), output
    assert {name: text.split()[0] for name, text in verdicts(output).items()} == {
        "leaks": "ERROR",
        "clean": "PASSED",
        "swaps_one_leak_for_another": "ERROR",
        "fails": "FAILED",
    }
    assert "1 failed, 3 passed, 2 errors" in output


def test_many_seeds_find_a_missing_dependency_and_the_printed_command_repeats_it(tmp_path):
    tests = """
def two_writes(streams, tracked):
    x = ox.zeros(1, "int32")
    ox.synchronize()
    for value, stream in enumerate(streams[:2]):
        stamp((1,), (1,), (x if tracked else ox.unsafe.pointer(x.ptr), 0, value), stream=stream)
    streams[0].wait(streams[1])
    streams[0].synchronize()
    assert x.to_host()[0] == 1

def test_ordered(ox_streams): two_writes(ox_streams, True)
def test_racy(ox_streams): two_writes(ox_streams, False)
"""
    output = run(tmp_path, tests, "--ox-seeds=12", status=1)
    results = verdicts(output)
    assert [results[f"ordered[seed={seed}]"] for seed in range(12)] == ["PASSED"] * 12
    failing = [seed for seed in range(12) if results[f"racy[seed={seed}]"] != "PASSED"]
    assert 0 < len(failing) < 12
    command = re.search(rf"failed under simulator seed {failing[-1]} -+\n(.*)", output)[1]
    setting, _, _, _, *options = shlex.split(command)
    again = run(tmp_path, tests, *options, status=1, **dict([setting.split("=")]))
    assert list(verdicts(again)) == [f"racy[seed={failing[-1]}]"]


def test_a_count_of_no_seeds_is_refused(tmp_path):
    assert "at least 1; got 0" in run(tmp_path, "", "--ox-seeds=0", status=4)


@pytest.mark.parametrize(
    ("library", "body", "verdict"),
    [
        ("", "pass", "1 failed"),
        ("import cuda_oxide_py", "pass", "1 skipped"),
        ("from cuda_oxide_py import RawKernel", "pass", "1 skipped"),
        ("from cuda_oxide_py import zeros", "pass", "1 skipped"),
        ("", "import cuda_oxide_py.testing", "1 skipped"),
    ],
)
def test_a_gpu_marker_skips_only_in_a_project_that_imports_us(tmp_path, library, body, verdict):
    (tmp_path / "library.py").write_text(library)
    test = f"import library, pytest\n@pytest.mark.gpu\ndef test_it():\n    {body}\n    assert False"
    (tmp_path / "test_other.py").write_text(test)
    status = int(verdict == "1 failed")
    assert verdict in python("-m", "pytest", "-p", PLUGIN, cwd=tmp_path, status=status)
