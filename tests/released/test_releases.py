"""Each recorded release: its documented names are still there, and what it stored still opens."""

import asyncio
import json
import operator
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from programs import python
from record_release import TILE_EXAMPLE, fill_41, surface

import cuda_oxide_py as ox

HERE = Path(__file__).parent


@pytest.fixture(params=sorted(path.parent.name for path in HERE.glob("*/api.json")))
def release(request):
    return HERE / request.param


@pytest.fixture
def values(release):
    return pickle.loads((release / "values.pickle").read_bytes())


def takes_the_same_calls(old, new):
    """Whether the old parameters are all there, in order, and any new one is optional."""
    added = [each for each in new if each not in old]
    positional = [each for each in old if "POSITIONAL" in each]
    return (
        set(old) <= set(new)
        and new[: len(positional)] == positional
        and all(len(each.split()) > 2 or " VAR_" in each for each in added)
    )


def test_every_public_name_is_there_with_its_parameters(release):
    released, now = json.loads((release / "api.json").read_text()), surface()
    assert not released.keys() - now.keys()
    # The constructors of these were never documented, and users are handed the objects.
    made_for_users = {"AsyncKernelLaunch", "DeviceFuture", "DeviceOp", "Graph", "Launch", "Trace"}
    made_for_users.add("TracedSubmission")
    # CHANGELOG.md has the upgrade steps for these.
    listed_breaks = {"batch", "capture", "empty_like", "zeros_like"}
    changed = {
        name: (old, now[name])
        for name, old in released.items()
        if old
        and name not in made_for_users | listed_breaks
        and not takes_the_same_calls(old, now[name] or [])
    }
    assert not changed


@pytest.mark.parametrize(
    "new",
    [
        ["b POSITIONAL_OR_KEYWORD"],
        ["a POSITIONAL_OR_KEYWORD", "b KEYWORD_ONLY"],
        ["b POSITIONAL_OR_KEYWORD 0", "a POSITIONAL_OR_KEYWORD"],
    ],
    ids=["renamed", "newly required", "moved"],
)
def test_a_changed_parameter_is_noticed(new):
    assert not takes_the_same_calls(["a POSITIONAL_OR_KEYWORD"], new)


def test_compiled_calls_take_their_arguments_by_name(values):
    """They have no signature that could be recorded."""
    x, options = ox.full(32, 1, "f4"), {"stream": None, "read": (), "write": ()}
    kernel = values["kernel"]
    kernel(grid=(1,), block=(32,), args=(x,), shared_mem=0, **options)
    kernel.prepare(ox.LaunchConfig(1, 32))(args=(x,), **options)
    assert_array_equal(x.to_host(), 4)
    ox.TileKernel(fill_41)(grid=(1,), args=(x,), **options)
    assert_array_equal(x.to_host(), 41)


def test_pickled_arrays_and_code_open(values):
    assert_array_equal(values["tensor"].to_host(), np.arange(6).reshape(2, 3))
    assert values["buffer"].to_host().tolist() == [(1, 2.5)]
    assert values["pinned"].to_host().tolist() == [7, 7, 7]
    x = ox.full(4, 3, "f4")
    values["kernel"]((1,), (4,), (x,))
    values["module"].get_function("twice")((1,), (4,), (x,))
    assert_array_equal(x.to_host(), 12)


def test_pickled_plain_values_open(values):
    assert values["config"] == ox.LaunchConfig((2, 3), 64, 16, cluster=2)
    assert values["contract"] == ox.LaunchContract(rank=1, block=(64,), shared_mem=(0, 32))
    assert values["device"] == ox.Device(0)
    assert type(values["properties"]) is ox.DeviceProperties
    assert values["properties"].warp_size == 32
    assert values["stats"] == ox.MemoryStats(1, 2, 3, 4)
    assert type(values["report"]) is ox.MemoryReport
    assert "1 Tensor" in repr(values["report"])
    assert (type(values["node"]), values["node"].kind) == (ox.GraphNode, "fill")
    assert (values["access"].end, values["access"].mode) == (16, "write")
    assert (values["node"].body, values["access"].name) == ((), None)
    assert values["span"] == ox.Span(4096, (2,), "f4")
    assert (values["pointer"].address, values["bytes"].data) == (4096, b"abc")
    assert values["op"].sync() == (3, "a")
    assert (type(values["error"]), str(values["error"])) == (ox.LaunchError, "too many threads")
    assert isinstance(values["cancellation"], asyncio.CancelledError)
    event = values["event"]
    assert event.query()
    assert ox.Stream().record(event).elapsed_ms(event) == 0


def test_functions_and_classes_that_were_pickled_by_name_open(values):
    named = values["by name"]
    assert len(named) > 80
    for name, thing in named.items():
        # Pickle stores a type alias by its parts, which change with NumPy.
        assert name.startswith("typing.") or thing is operator.attrgetter(name)(ox)


@pytest.mark.parametrize(
    "path",
    [
        "backend.interface.DeviceProperties",
        "launch.config.LaunchContract",
        "ops.graph.GraphNode",
        "runtime.report.StorageEntry",
        "storage.pinned.HostAccess",
        "storage.third_party.Span",
        "tools.trace.Access",
    ],
)
def test_the_class_of_a_stored_value_is_found_before_the_package_has_been_imported(path):
    module, _, name = path.rpartition(".")
    stored = f"ccuda_oxide_py.{module}\n{name}\n.".encode()
    script = f"import pickle; found = pickle.loads({stored!r}); import cuda_oxide_py as ox\n"
    assert python("-c", script + f"print(found is ox.{name}, ox.backend())").split() == [
        "True",
        ox.backend(),
    ]


def test_an_empty_trace_of_36f913f_opens():
    """A trace with any work in it holds streams, and could never be pickled."""
    stored = (
        b"\x80\x02ccuda_oxide_py.tools.trace\nTrace\n)\x81}"
        b"(X\x0b\0\0\0submissions]X\x05\0\0\0waits]X\x03\0\0\0_at}ub."
    )
    trace = pickle.loads(stored)
    assert (type(trace), trace.host_waits) == (ox.Trace, [])
    assert repr(trace) == "0 submissions on 0 streams, 0 waits"


@pytest.fixture
def no_tile_compiles(monkeypatch):
    monkeypatch.setattr(
        "cuda.tile.compilation.export_kernel", lambda *_, **__: pytest.fail("compiled again")
    )


def test_a_stored_tile_file_is_found_and_read(release, no_tile_compiles, tmp_path, monkeypatch):
    """The cache holds the same files as `precompiled`, and reading it needs no GPU."""
    [stored] = release.glob("*.bin")
    monkeypatch.setenv("CUDA_OXIDE_CACHE_DIR", str(tmp_path))
    shutil.copy(stored, tmp_path)
    copied = ox.TileKernel(fill_41).compile(TILE_EXAMPLE, arch="sm_90", into=tmp_path / "out")
    assert (copied.name, copied.read_bytes()) == (stored.name, stored.read_bytes())


@pytest.mark.gpu
def test_a_shipped_tile_file_runs(release, no_tile_compiles, tmp_path, monkeypatch):
    if ox.Device(0).compute_capability != (9, 0):
        pytest.skip("the file is for sm_90")
    monkeypatch.setenv("CUDA_OXIDE_CACHE_DIR", str(tmp_path))
    x = ox.zeros(32, "f4")
    ox.TileKernel(fill_41, precompiled=release)((1,), (x,))
    assert_array_equal(x.to_host(), 41)
