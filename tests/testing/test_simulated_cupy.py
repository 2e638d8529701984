"""What only the stand-in for CuPy does. `test_ordinary_cupy.py` has what it shares with CuPy."""

import importlib.util
import pickle
import sys

import cuda.tile as ct
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from programs import python

import cuda_oxide_py as ox
from cuda_oxide_py.testing import patch_cupy
from cuda_oxide_py.testing.simulated_cupy.shared_names import SHARED

pytestmark = [pytest.mark.sim, pytest.mark.filterwarnings("error::cuda_oxide_py.LaunchWarning")]

ADD = 'extern "C" __global__ void add(float* x, float by) { x[threadIdx.x] += by; }'
ONE = np.float32(1)
PYTEST = "-m", "pytest", "-q", "-p", "cuda_oxide_py.tools.pytest_plugin"


@pytest.fixture
def cp():
    with patch_cupy():
        import cupy

        yield cupy


def cupy_modules():
    return {name: each for name, each in sys.modules.items() if name.startswith("cupy")}


def test_cupy_is_put_back_as_it_was_and_arrays_of_both_stay_arguments():
    real = pytest.importorskip("cupy")
    add, theirs = ox.RawKernel(ADD, "add"), ox.zeros(4, "f4").to_cupy()
    before = cupy_modules(), dict(vars(real)), list(sys.meta_path)
    with patch_cupy():
        with patch_cupy(strict=True):
            import cupy
        ours = real.zeros(4, "f4")  # The module that was imported earlier shows the stand-in too.
        assert cupy is sys.modules["cupy"] is not real and type(ours) is cupy.ndarray
        add((1,), (4,), (theirs, 1))
        cupy.cuda.Stream().use()
        stored = pickle.dumps(ours)
    assert (cupy_modules(), vars(real), sys.meta_path) == before
    assert cupy.cuda.get_current_stream() == cupy.cuda.Stream.null
    add((1,), (4,), (ours, 1))
    assert_array_equal((ours + 1).get(), ox.asarray(theirs).to_host() + 1)
    assert b"cuda_oxide_py" not in stored


def test_it_needs_neither_cupy_nor_scipy(tmp_path):
    for name in "cupy", "cupyx", "scipy":
        (tmp_path / f"{name}.py").write_text(f"raise ModuleNotFoundError({name!r})")
    (tmp_path / "main.py").write_text(
        "from cupy import *\n"
        "import cupyx.scipy.ndimage\n"
        "x = arange(4, dtype=float32)\n"
        f"RawKernel({ADD!r}, 'add')((1,), (4,), (x, float32(1)))\n"
        "print(linalg.norm(x, 1))\n"
        "cupyx.scipy.ndimage.shift(x, 1)\n"
    )
    output = python("-m", "cuda_oxide_py", "run", "main.py", cwd=tmp_path, status=1)
    assert "10.0\n" in output and "ndimage.shift, because SciPy is not installed" in output


@pytest.mark.parametrize(
    ("statement", "name"),
    [
        ("cp.vectorize(abs)(1)", "cupy.vectorize"),
        ("cp.cuda.Stream().begin_capture()", "Stream.begin_capture"),
        ("cp.zeros(1).mdspan", "ndarray.mdspan"),
        ("cp.random.XORWOW()", "cupy.random.XORWOW"),
        ("from cupy import poly1d; poly1d([1])", "cupy.poly1d"),
    ],
)
def test_what_it_lacks_raises_with_the_name_when_it_is_used(cp, statement, name):
    with pytest.raises(NotImplementedError, match=f"stand-in for CuPy has no {name}$"):
        exec(statement, {"cp": cp})


def test_it_offers_no_name_of_numpy_that_cupy_lacks():
    real = pytest.importorskip("cupy", minversion="14.3")  # The stand-in has that version's names.
    pairs = [(np, real), (np.fft, real.fft), (np.linalg, real.linalg), (np.random, real.random)]
    absent = {
        theirs.__name__: {name for name in dir(ours) if not hasattr(theirs, name)}
        for ours, theirs in pairs
    }
    for module, names in SHARED.items():
        assert not {name for name in names if not hasattr(importlib.import_module(module), name)}
    with patch_cupy():
        assert importlib.util.find_spec("cupy") is not None
        for module, names in absent.items():
            offered = {name for name in names if hasattr(sys.modules[module], name)}
            assert not {name for name in offered if name[0] != "_"}, module


def test_it_does_not_grow_when_numpy_does(cp, monkeypatch):
    def newer(x):
        return x

    for module in np, np.linalg:
        monkeypatch.setattr(module, "newer", newer, raising=False)
        newer.__module__ = module.__name__
        assert not hasattr(sys.modules[module.__name__.replace("numpy", "cupy")], "newer")
        assert cp.ones(2).__array_function__(newer, (), (cp.ones(2),), {}) is NotImplemented
    with pytest.raises(TypeError, match="NotImplemented"):
        np.spacing(cp.ones(2))


def test_fortran_order_is_told_without_the_function_that_numpy_warns_of(cp, monkeypatch):
    monkeypatch.delattr(np, "isfortran", raising=False)
    host = np.ones((2, 3), "f4", order="F")
    assert ox.asarray(host, order="K").strides == host.strides
    assert cp.isfortran(cp.asarray(host)) and not cp.isfortran(cp.ones(3))


@ox.TileKernel
@ct.kernel
def double(x, y):
    ct.store(y, (0, 0), ct.load(x, (0, 0), (2, 2)) * 2)


def test_its_arrays_are_ordered_with_the_runtimes_work_on_any_stream(cp, streams):
    x, y = cp.arange(4.0).reshape(2, 2), ox.empty((2, 2))
    double((1,), (x.T, y), stream=streams[0])
    shared = y.to_cupy()
    shared += x
    ox.asarray(x).fill(5, stream=streams[1])
    assert type(shared) is cp.ndarray and cp.asarray(y).data.ptr == shared.data.ptr
    assert_array_equal(y.to_host(), [[0, 5], [4, 9]])
    assert (x + y).sum() == cp.from_dlpack(x).sum() + 18 == 38
    with ox.use(write=y, stream=streams[2]) as stream:
        assert cp.cuda.get_current_stream().ptr == stream.ptr
        y.to_cupy().fill(1)
    assert_array_equal(y.to_host(), 1)


def test_a_capture_refuses_operations_that_it_could_not_record(cp):
    x = cp.zeros(4)
    with pytest.raises(ox.CaptureError, match="stand-in"), ox.capture():
        x.sum()


def test_a_kernel_of_the_patch_converts_to_ours(cp):
    x = cp.zeros(4, "f4")
    ox.RawKernel.from_cupy(cp.RawKernel(ADD, "add", jitify=True))((1,), (4,), (x, 2))
    ox.RawModule.from_cupy(cp.RawModule(code=ADD)).get_function("add")((1,), (4,), (x, 2))
    assert x.tolist() == [4] * 4


def test_an_operation_that_races_with_a_launch_is_reported_and_a_view_is_not(cp):
    x, add = cp.zeros(8, "f4"), cp.RawKernel(ADD, "add")
    with cp.cuda.Stream(non_blocking=True):
        add((1,), (4,), (x[:4], ONE))
    assert x.reshape(2, 4)[1].sum() == 0
    with patch_cupy(strict=True), pytest.raises(ox.LaunchError, match=r"cupy\.add races"):
        x + 1
    with pytest.warns(ox.LaunchWarning, match=r"ndarray\.sum races") as caught:
        assert x.sum() == 4
    assert caught[0].filename == __file__


def test_a_launch_that_we_would_refuse_goes_ahead_with_cupys_bytes(cp):
    x, add = cp.zeros((2, 2), "f4"), cp.RawKernel(ADD, "add")
    with pytest.warns(ox.LaunchWarning, match="C-contiguous"):
        add((1,), (2,), (x.T, ONE))
    add((1,), (1,), (x.data.ptr, ONE))
    assert x.tolist() == [[2, 1], [0, 0]]
    with pytest.warns(ox.LaunchWarning), pytest.raises(ox.ArgumentError):
        add((1,), (2,), (np.zeros(2, "f4"), ONE))


def test_no_array_reaches_outside_its_allocation(cp):
    x = cp.zeros(4)
    with pytest.raises(ox.ArgumentError, match="past its allocation"):
        cp.lib.stride_tricks.as_strided(x, (5,), (8,))
    with pytest.raises(ox.ArgumentError, match="past its allocation"):
        cp.ndarray(5, float, x.data)
    with pytest.raises(cp.cuda.memory.OutOfMemoryError):
        cp.empty(1 << 40)


def test_dropped_arrays_give_their_memory_back(cp):
    add = cp.RawKernel(ADD, "add")
    before = cp.cuda.Device().mem_info[0]
    for _ in range(3):
        add((1,), (4,), (cp.ones(1000, "f4")[1:], ONE))
    cp.cuda.Device().synchronize()
    ox.reclaim.drain()
    cp.get_default_memory_pool().free_all_blocks()
    assert cp.cuda.Device().mem_info[0] >= before


def test_each_device_has_its_own_arrays(cp):
    x = cp.arange(3)
    with cp.cuda.Device(1):
        y = cp.asarray(x)
    assert (x.device.id, y.device.id, y[1:].device.id, y.tolist()) == (0, 1, 1, [0, 1, 2])


def test_the_stand_in_may_not_write_a_borrowed_array(cp):
    x = cp.zeros(4, "f4")
    with ox.borrow(x):
        assert x.sum() == 0
        with pytest.raises(ox.BorrowError, match="held by the borrow"):
            x[0] = 1


@pytest.mark.sim
@pytest.mark.parametrize("wait", ["none", "event", "host"])
def test_a_launch_that_meets_an_operation_of_another_stream_is_reported(cp, wait, recwarn):
    add = ox.RawKernel(ADD, "add")
    add.compile()
    a, b = (cp.cuda.Stream(non_blocking=True) for _ in range(2))
    with a:
        x = cp.zeros(4, "f4")
        x += 1
    if wait == "event":
        b.wait_event(a.record())
    elif wait == "host":
        a.synchronize()
    with b:
        add((1,), (4,), (x, ONE))
    found = [each for each in recwarn if "races with CuPy's" in str(each.message)]
    assert len(found) == (wait == "none")
