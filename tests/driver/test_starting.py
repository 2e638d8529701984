"""Starting on machines that we do not have. A few lines of C stand for each one's driver."""

import subprocess

import pytest
from programs import ROOT, python

from cuda_oxide_py.driver import table

pytestmark = pytest.mark.sim

DRIVER = """
int cuInit(void) { return 0; }
int cuDriverGetVersion(int* out) { *out = VERSION; return 0; }
int cuDeviceGetCount(int* out) { *out = 1; return 0; }
int cuDeviceGet(int* out, int index) { *out = index; return 0; }
int cuDeviceGetAttribute(int* out, int which) { *out = which == 75 ? SM / 10 : SM % 10; return 0; }
// Its descriptor is the arguments that it was given.
int cuTensorMapEncodeTiled(long* map, int type, int rank, long address, long* shape, long* strides,
                           int* box, int* steps, int interleave, int swizzle, int l2, int nan) {
    long given[] = {type, rank, address, shape[1], *strides, box[1], steps[1], swizzle, l2, nan};
    __builtin_memcpy(map, given, sizeof(given));
    return (long)map % 64 != 0;
}
"""
ENCODE = """
import struct
from cuda_oxide_py.driver.cuda.tensor_map import TiledMap, encode_tensor_map
described = TiledMap("bfloat16", 1 << 40, (64, 100), (128,), (32, 16), 2, 1, True)
print(*struct.unpack_from("10q", encode_tensor_map(described)))
"""
START = """
import types, cupy, cuda_oxide_py as ox
from cuda_oxide_py import backends
cupy.cuda.driver.get_build_version = lambda: {build}
try:
    backend = backends.active()
    {then}
except ox.OxideError as error:
    print(type(error).__name__, error)
"""
LOAD_TILE = "backend.load_tile(types.SimpleNamespace(name='k'), types.SimpleNamespace({}), None)"


def machine(folder, version, sm):
    source = DRIVER + "".join(f"int {name}(void) {{ return 1; }}" for name in set(table.ENTRIES))
    command = ["gcc", "-shared", "-fPIC", "-xc", "-", f"-DVERSION={version}", f"-DSM={sm}"]
    subprocess.run([*command, "-o", folder / "libcuda.so.1"], input=source, text=True, check=True)
    return {"LD_LIBRARY_PATH": str(folder), "CUDA_OXIDE_BACKEND": "auto"}


@pytest.mark.parametrize(
    ("version", "sm", "extras"),
    [(13000, 90, "cu13 tile"), (13000, 75, "cu13"), (13000, 70, "cu12"), (12040, 90, "cu12")],
)
def test_make_is_told_the_extras_that_suit_the_machine(tmp_path, version, sm, extras):
    script = ROOT / "cuda_oxide_py/driver/cuda/machine.py"
    assert python("-I", script, **machine(tmp_path, version, sm)).strip() == extras


@pytest.mark.parametrize(
    ("version", "sm", "build", "then", "message"),
    [
        (12020, 90, 12090, "", "DeviceError the NVIDIA driver supports CUDA 12.2, and 12.4 is"),
        (12040, 90, 12090, "print(backend.name)", "cuda"),
        (12040, 90, 12090, "backend.create_context(0, 8)", "DeviceError a green context needs"),
        (12080, 90, 13000, "", "supports only CUDA 12.8. Uninstall cupy-cuda13x"),
        (13000, 70, 13000, "", "cannot compile for compute capability 7.0. Uninstall"),
        (13000, 75, 13000, LOAD_TILE.format("compute_capability=(7, 5)"), "this GPU has 7.5"),
        (12080, 90, 12090, LOAD_TILE.format("compute_capability=(9, 0)"), "need driver 580"),
    ],
)
def test_what_does_not_fit_is_refused_with_its_cause(tmp_path, version, sm, build, then, message):
    pytest.importorskip("cupy")
    code = START.format(build=build, then=then)
    assert message in python("-c", code, **machine(tmp_path, version, sm))


def test_cupy_13_is_refused_with_the_extra_to_install(tmp_path):
    (tmp_path / "cupy.py").write_text("__version__ = '13.6.0'")
    settings = machine(tmp_path, 13000, 90) | {"cwd": tmp_path, "PYTHONPATH": str(ROOT)}
    output = python("-c", "import cuda_oxide_py as ox; ox.zeros(1)", status=1, **settings)
    assert "(CuPy 13.6.0 is older than 14.2). Install this package with its cu13 extra" in output


GREEN_STREAM = """
from cuda.bindings import driver
from cuda_oxide_py.driver.cuda.device import Cuda
GREEN, PLAIN, NOT_SUPPORTED = 500, 600, 801
driver.cuStreamGetGreenCtx = lambda stream: (0, driver.CUgreenCtx(7 if stream == GREEN else 0))
driver.cuStreamGetCtx = lambda stream: (NOT_SUPPORTED, None) if stream == GREEN else (0, 10)
driver.cuCtxFromGreenCtx = lambda green: (0, 10 + int(green))
driver.cuCtxPushCurrent = driver.cuCtxPopCurrent = lambda *context: (0,)
driver.cuCtxGetDevice, driver.cuStreamGetPriority = lambda: (0, 1), lambda stream: (0, -2)
print(*(Cuda.describe_stream(None, stream) for stream in (GREEN, PLAIN)))
"""


def test_a_green_stream_is_described_as_drivers_for_cuda_12_allow():
    pytest.importorskip("cupy")
    assert python("-c", GREEN_STREAM).strip() == "(17, 1, -2) (10, 1, -2)"


def test_the_driver_gets_an_aligned_tensor_map_and_every_field(tmp_path):
    pytest.importorskip("cuda.bindings")
    printed = python("-c", ENCODE, **machine(tmp_path, 13000, 90))
    assert list(map(int, printed.split())) == [9, 2, 1 << 40, 100, 128, 16, 1, 2, 1, 1]
