"""Private names of CuPy, cuTile and cuda.core that have moved, and what `doctor` says of them."""

import sys

import pytest
from programs import ROOT, python

import cuda_oxide_py as ox
from cuda_oxide_py.compat import cuda_core, cupy_private
from cuda_oxide_py.compat.feature import Feature
from cuda_oxide_py.tools import doctor

WITHOUT_A_NAME_OF_CUTILE = """
import cuda.tile as ct, cuda.tile._compile, cuda_oxide_py as ox
del ct._compile._find_compiler_bin
x = ox.zeros(1, "i4")
ox.RawKernel('extern "C" __global__ void k(int* x) { *x = 7; }', "k")((1,), (1,), (x,))
print(x.item())
for _ in range(2):
    try:
        ox.TileKernel(ct.kernel(lambda: None))
    except ox.CompileError as error:
        print(error)
"""


def moved(monkeypatch, module, name):
    """Put in a feature's place one whose trial fails."""
    feature = getattr(module, name)
    broken = Feature("sys", feature._loss, lambda library: library._moved)
    monkeypatch.setattr(module, name, broken)
    return broken


def test_a_trial_is_made_once_and_only_when_it_is_needed():
    tried = []
    feature = Feature("sys", "all is slower", lambda library: tried.append(library) or 1 / 0)
    assert not tried
    assert feature.found is None and feature.found is None and tried == [sys]
    with pytest.raises(ox.CaptureError, match=r"^all is slower, because .* sys .*division by zero"):
        feature.require(ox.CaptureError)


def test_a_moved_name_of_cutile_refuses_only_tile_kernels():
    result, *refusals = python("-c", WITHOUT_A_NAME_OF_CUTILE, cwd=ROOT).splitlines()
    assert result == "7" and len(refusals) == 2
    assert all(each.startswith("Tile kernels are refused") for each in refusals)
    assert "_find_compiler_bin" in refusals[0]


def test_a_kernel_of_cupy_is_refused_if_its_settings_cannot_be_read(monkeypatch):
    raw = pytest.importorskip("cupy").RawKernel(";", "k")
    moved(monkeypatch, cupy_private, "SETTINGS")
    with pytest.raises(ox.ArgumentError, match=r"RawKernel\.from_cupy is refused"):
        ox.RawKernel.from_cupy(raw)


def test_a_tensor_map_of_cuda_core_is_refused_if_it_cannot_be_packed(monkeypatch):
    moved(monkeypatch, cuda_core, "PACKER")
    descriptor = type("TensorMapDescriptor", (), {"__module__": "cuda.core.maps"})()
    with pytest.raises(ox.ArgumentError, match="tensor maps are refused"):
        cuda_core.tensor_map_bytes(descriptor, 128)


@pytest.mark.parametrize("module", [cupy_private, cuda_core], ids=["cupy", "cuda.core"])
def test_the_installed_version_has_every_name(module):
    features = [each for each in vars(module).values() if isinstance(each, Feature)]
    pytest.importorskip(features[0].library)
    # An earlier test may have tried these on the stand-in for CuPy.
    fresh = [Feature(each.library, each._loss, each._trial) for each in features]
    assert not [each.problem for each in fresh if each.found is None]


@pytest.mark.gpu
def test_every_trial_passes_on_a_gpu():
    ox.zeros(1)
    assert [finding.verdict for finding in doctor.check_private_names(has_gpu=True)] == ["ok"]


def test_doctor_notes_each_loss_and_skips_what_is_not_installed(monkeypatch):
    features = [
        Feature("sys", "it is slower", lambda library: library._moved, needs_gpu=False),
        Feature("sys", "it is refused", lambda library: library._moved),
        Feature("io", "unused", lambda library: library.StringIO, needs_gpu=False),
        Feature("not_installed", "unused", lambda library: library._moved, needs_gpu=False),
    ]
    monkeypatch.setattr(doctor, "FEATURES", features)
    for has_gpu, losses in (False, ["it is slower"]), (True, ["it is slower", "it is refused"]):
        *notes, rest = doctor.check_private_names(has_gpu)
        assert [(each.verdict, each.text.split(",")[0]) for each in notes] == [
            ("note", loss) for loss in losses
        ]
        assert (rest.verdict, rest.text) == ("ok", "those of io are as expected")


def test_a_python_with_the_gil_off_is_refused_at_the_import():
    code = """
import sys, types
flags = {name: getattr(sys.flags, name) for name in dir(sys.flags) if name[0] != "_"}
sys.flags = types.SimpleNamespace(**flags | {"gil": 0})
import cuda_oxide_py
cuda_oxide_py.zeros(1)
"""
    assert "ImportError: cuda-oxide-py needs the GIL" in python("-c", code, cwd=ROOT, status=1)
