"""Programs written against commit 36f913f still run, and what they stored still opens."""

import asyncio
import json
import operator
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from programs import python
from record_release import TILE_EXAMPLE, fill_41, surface

import cuda_oxide_py as ox
from cuda_oxide_py.compiler.tile import TileProgram

RECORDED = Path(__file__).with_name("36f913f")


def stored():
    return pickle.loads((RECORDED / "values.pickle").read_bytes())


def takes_the_same_calls(old, new):
    """Whether the old parameters are all there, in order, and any new one is optional."""
    added = [each for each in new if each not in old]
    positional = [each for each in old if "POSITIONAL" in each]
    return (
        set(old) <= set(new)
        and new[: len(positional)] == positional
        and all(len(each.split()) > 2 or " VAR_" in each for each in added)
    )


def test_every_public_name_is_there_with_its_parameters():
    released, now = json.loads((RECORDED / "api.json").read_text()), surface()
    assert not released.keys() - now.keys()
    # The constructors of these were never documented, and users are handed the objects.
    made_for_users = {"AsyncKernelLaunch", "DeviceFuture", "DeviceOp", "Graph", "Launch", "Trace"}
    changed = {
        name: (old, now[name])
        for name, old in released.items()
        if old and name not in made_for_users and not takes_the_same_calls(old, now[name] or [])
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


def test_compiled_calls_take_their_arguments_by_name():
    """They have no signature that could be recorded."""
    x, options = ox.full(32, 1, "f4"), {"stream": None, "read": (), "write": ()}
    kernel = stored()["kernel"]
    kernel(grid=(1,), block=(32,), args=(x,), shared_mem=0, **options)
    kernel.prepare(ox.LaunchConfig(1, 32))(args=(x,), **options)
    assert_array_equal(x.to_host(), 4)
    ox.TileKernel(fill_41)(grid=(1,), args=(x,), **options)
    assert_array_equal(x.to_host(), 41)


def test_users_can_keep_their_own_attributes_on_our_objects():
    kernel = stored()["kernel"]
    for thing in ox.Stream(), ox.current_context(), kernel, kernel.prepare(ox.LaunchConfig(1, 1)):
        thing.label = "mine"
        assert vars(thing).pop("label") == "mine"


def test_pickled_arrays_and_code_open():
    values = stored()
    assert_array_equal(values["tensor"].to_host(), np.arange(6).reshape(2, 3))
    assert values["buffer"].to_host().tolist() == [(1, 2.5)]
    assert values["pinned"].to_host().tolist() == [7, 7, 7]
    x = ox.full(4, 3, "f4")
    values["kernel"]((1,), (4,), (x,))
    values["module"].get_function("twice")((1,), (4,), (x,))
    assert_array_equal(x.to_host(), 12)


def test_pickled_plain_values_open():
    values = stored()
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
    assert values["span"] == ox.Span(4096, (2,), "f4")
    assert (values["pointer"].address, values["bytes"].data) == (4096, b"abc")
    assert values["op"].sync() == (3, "a")
    assert (type(values["error"]), str(values["error"])) == (ox.LaunchError, "too many threads")
    assert isinstance(values["cancellation"], asyncio.CancelledError)
    event = values["event"]
    assert event.query()
    assert ox.Stream().record(event).elapsed_ms(event) == 0


def test_functions_and_classes_that_were_pickled_by_name_open():
    for name, thing in stored()["by name"].items():
        assert thing is operator.attrgetter(name)(ox)


def test_an_old_module_name_is_found_before_the_package_has_been_imported():
    by_name = b"ccuda_oxide_py.backend.interface\nDeviceProperties\n."
    script = f"import pickle; print(pickle.loads({by_name!r}).__name__)"
    assert python("-c", script + "; import cuda_oxide_py as ox; print(ox.backend())").split() == [
        "DeviceProperties",
        ox.backend(),
    ]


def test_a_shipped_tile_file_is_found_and_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_OXIDE_CACHE_DIR", str(tmp_path / "empty"))
    monkeypatch.setattr(TileProgram, "_export", lambda *_: pytest.fail("compiled again"))
    kernel = ox.TileKernel(fill_41, precompiled=RECORDED)
    kernel.compile(TILE_EXAMPLE)
    [(program, _)] = kernel._programs.values()  # The simulator runs its IR, and not the file.
    assert program.cubin("sm_90", RECORDED).startswith(b"\x7fELF")
    if ox.Device(0).compute_capability == (9, 0):
        x = ox.zeros(32, "f4")
        kernel((1,), (x,))
        assert_array_equal(x.to_host(), 41)
