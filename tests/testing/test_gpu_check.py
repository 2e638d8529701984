"""`ox.testing.gpu_check`. On the simulator it is the `bounds` check, so most of this runs there."""

import re

import numpy as np
import pytest
from kernels import N, ramp, settled
from numpy.testing import assert_array_equal
from programs import ROOT, python
from stress import planted_bugs
from stress.planted_bugs import BUGS

import cuda_oxide_py as ox
from cuda_oxide_py.testing.gpu.checker import counts

pytestmark = pytest.mark.filterwarnings("ignore:the device is lost")
CODE = """#include <cooperative_groups.h>
__device__ int total, table[8];
__constant__ int factor;
struct Pair { const int* from; int* to; };
extern "C" {
__global__ void put(int* y, int at) { y[at] = 7; }
__global__ void pair(Pair p, int at) { p.to[0] = p.from[at]; }
__global__ void either(int* a, int* b, int which, int at) { (which ? a : b)[at] = 7; }
__global__ void variables(int* y, int at) { table[at] = factor; *y = total += table[at]; }
__global__ void locked(int* lock, int* y) {
    while (atomicCAS(lock, 0, 1)) {}
    y[blockIdx.x] += 1;
    __threadfence();
    atomicExch(lock, 0);
}
__global__ void barriers(int* y) {
    for (int round = 0; round < 4; ++round) {
        y[blockIdx.x * blockDim.x + threadIdx.x] = round;
        __syncthreads();
        cooperative_groups::this_grid().sync();
    }
}
__global__ void indexed(const int* x, int* y) {
    __shared__ int s[32];
    s[x[threadIdx.x]] = 1;
    *y = s[0];
}
}"""
module = ox.RawModule(CODE)


def run(name, *args, grid=1, block=1, **config):
    module.get_function(name).prepare(ox.LaunchConfig(grid, block, **config))(args)


def finding(call):
    with pytest.raises(ox.DeviceError, match="outside") as raised, ox.testing.gpu_check():
        call()
    ox.testing.reset()
    return str(raised.value)


def row(n=8):
    """It is in the middle of its allocation, so no access near it is a real fault."""
    return ox.zeros(3 * n, "i4")[n : 2 * n]


@pytest.mark.parametrize("name", [name for name, bug in BUGS.items() if bug.check == "bounds"])
def test_a_planted_bug_is_found_with_its_line_and_its_twin_is_clean(name):
    summary = finding(lambda: planted_bugs.launch(name, corrected=False)).splitlines()[0]
    # A GPU's compiler makes `memset` a loop, so there it is one element that is outside.
    assert re.search(BUGS[name].words + r"|`y\[256\]` is outside" * (name == "copy_bytes"), summary)
    lines = {int(number) for number in re.findall(r"line (\d+)", summary)}
    assert lines == planted_bugs.lines_to_blame(name), summary
    assert re.search(r"block \(.*thread \(.*launched at \S*planted_bugs.py:\d+", summary)
    with ox.testing.gpu_check():
        planted_bugs.launch(name, corrected=True)


@pytest.mark.gpu
def test_no_corrected_twin_of_any_kind_gives_a_finding():
    with ox.testing.gpu_check():
        for name in BUGS:
            planted_bugs.launch(name, corrected=True)


@pytest.mark.parametrize("at", [-1, 8, 1 << 28])
def test_a_bad_access_is_not_made_and_the_device_lives_on(at):
    whole = ox.zeros(24, "i4")
    ox.synchronize()
    assert f"`y[{at}]` is outside parameter 1" in finding(lambda: run("put", whole[8:16], at))
    with ox.testing.gpu_check():
        run("put", whole[8:16], 7)
    assert np.flatnonzero(whole.to_host()).tolist() == [15]


def test_the_fields_of_a_struct_and_a_choice_of_pointers_are_checked():
    a, b = row(), row(4)
    with ox.testing.gpu_check():
        run("pair", (a, b), 7)
        run("either", a, b, 1, 7)
        run("either", a, b, 0, 3)
    assert a.to_host()[7] == b.to_host()[3] == 7
    finding(lambda: run("pair", (a, b), 8))
    assert "`b[4]` is outside parameter 2" in finding(lambda: run("either", a, b, 0, 4))


def test_checked_and_plain_launches_share_the_modules_variables():
    y = row()
    module.get_global("total", "i4").fill(0)
    for factor in 2, 3:
        module.get_global("factor", "i4").fill(factor)
        run("variables", y, 0)
        with ox.testing.gpu_check():
            run("variables", y, 7)
    assert y.to_host()[0] == module.get_global("total", "i4").item() == 10


@pytest.mark.gpu
def test_a_variable_a_null_pointer_and_a_graphs_replay_are_checked():
    y = row()
    assert "`table[8]` is outside" in finding(lambda: run("variables", y, 8))
    assert "which has 0 elements" in finding(lambda: run("put", None, 0))
    with ox.testing.gpu_check(), ox.capture() as graph:
        run("put", y, 8)
    for _ in range(2):
        graph.launch()
        with pytest.raises(ox.DeviceError, match=r"`y\[8\]`"):
            y.to_host()


def test_no_thread_is_left_at_a_lock_or_a_barrier():
    finding(lambda: run("locked", row(), row(), grid=64))
    finding(lambda: run("barriers", row(200), grid=4, block=64, cooperative=True))
    lock, y = row(), row(64)
    with ox.testing.gpu_check():
        run("locked", lock, y, grid=64)
    assert_array_equal(y.to_host(), 1)


def test_what_a_refused_load_leaves_is_not_used_as_an_address():
    assert "`x[" in finding(lambda: run("indexed", row(), row(), block=32))


def test_a_kernel_can_be_excepted():
    whole = ox.zeros(24, "i4")
    with ox.testing.gpu_check(), ox.testing.unchecked("put", "bounds"):
        run("put", whole[8:16], 8)
    assert whole.to_host()[16] == 7


@pytest.mark.gpu
def test_what_is_not_checked_is_counted(kind):
    x, before = settled(ramp()), counts()
    with ox.testing.gpu_check():
        kind.affine(x, 2, 0)
        run("put", ox.arg(ox.zeros((4, 4), "i4")[:, 0], strided=True), 1)
    new = counts() - before
    assert sum(count for what, count in new.items() if "gaps" in what) == 1
    assert new["launches"] + sum(count for what, count in new.items() if "Tile" in what) == 2
    assert_array_equal(x.to_host(), 2 * ramp(N))


TESTS = """
import cuda_oxide_py as ox
put = ox.RawKernel('extern "C" __global__ void put(int* y, int at) { y[at] = 7; }', "put")

def test_that_never_waits():
    put(1, 1, (ox.zeros(16, "i4")[:8], 8))

def test_the_next():
    y = ox.zeros(8, "i4")
    put(1, 1, (y, 7))
    assert y.to_host()[7] == 7
"""


def test_under_pytest_a_finding_fails_its_own_test_alone(tmp_path):
    (tmp_path / "test_it.py").write_text(TESTS)
    code = (
        "import pytest; pytest.main(['-p', 'cuda_oxide_py.tools.pytest_plugin', '--ox-gpu-check'])"
    )
    output = python("-c", code, cwd=tmp_path)
    assert "FAILED test_it.py::test_that_never_waits" in output and "1 failed, 1 passed" in output
    assert ("checked on the GPU in 2 launches" in output) == (ox.backend() == "cuda")


def test_the_variable_checks_a_whole_program():
    code = TESTS + "test_that_never_waits()\ntry: ox.synchronize()\nexcept Exception as e: print(e)"
    assert "`y[8]` is outside" in python("-c", code, cwd=ROOT, CUDA_OXIDE_GPU_CHECK="1")


@pytest.mark.gpu
@pytest.mark.parametrize("part", ["signal", "interpolate"])
def test_cupyxs_kernels_give_the_same_bytes(part, tmp_path):
    results = []
    for setting in "01":
        script, file = ROOT / "tests/testing/scipy_kernels.py", tmp_path / f"{setting}.npz"
        python("-m", "cuda_oxide_py", "run", script, part, file, CUDA_OXIDE_GPU_CHECK=setting)
        results.append({name: each.tobytes() for name, each in np.load(file).items()})
    assert results[0] == results[1] != {}
