"""A PyTorch whose private names have moved. Each case has a process, since a trial is made once."""

from pathlib import Path

import pytest
from programs import ROOT, python

pytestmark = pytest.mark.sim

START = """
import importlib, sys, mock_torch, cuda_oxide_py as ox
from mock_torch import calls, dlpack, frames, skipped, table, torch
from cuda_oxide_py.compat import torch_private
"""
LAUNCH = """
x = ox.zeros(4, "f4")
add = ox.RawKernel('extern "C" __global__ void add(float* x) { x[threadIdx.x] += 1; }', "add")
add((1,), (4,), (torch.Tensor(x),))
assert x.to_host().tolist() == [1] * 4
print(*sorted(set(calls)), sep=", ")
"""


def run(*lines):
    folders = f"{ROOT / 'tests'}:{Path(__file__).parent}"
    return python("-c", "\n".join([START, *lines]), PYTHONPATH=folders, cwd=ROOT).strip()


@pytest.mark.parametrize(
    ("change", "ways"),
    [
        ("", "described in C, private stream, private version"),
        ("del frames._FrameAction", "described in C, private stream, private version"),
        ("del torch._C._dynamo", "described in C, private stream, private version"),
        ("del torch._C._increment_version", "described in C, private stream, public version"),
        (
            "del torch._C._cuda_getCurrentRawStream",
            "described in C, private version, public",
        ),
        ("table.major = 2", "described in Python, private stream, private version"),
        ("table.describe = dlpack.Describe()", "described in Python, private stream"),
        ("torch.Tensor.__dlpack_c_exchange_api__ = 1234", "described in Python, private stream"),
    ],
)
def test_a_launch_goes_the_public_way_round_what_has_changed(change, ways):
    assert run(change, LAUNCH).startswith(ways)


def test_a_capture_of_pytorchs_work_is_refused_without_its_pools():
    output = run(
        "try: torch_private.PrivatePool(0, False)", "except ox.CaptureError as e: print(e)"
    )
    assert output.startswith("PyTorch's work in ox.capture is refused, because this version")
    assert "_cuda_beginAllocateCurrentStreamToPool" in output


@pytest.mark.parametrize("drops", [False, True])
def test_a_pools_numbers_keep_their_references_whether_or_not_a_snapshot_drops_some(drops):
    code = f"""
import ctypes
ctypes.pythonapi.Py_IncRef.argtypes = [ctypes.py_object]  # Other libraries leave it so.
def snapshot(pool):
    for address in map(id, [*pool, True]) if {drops} else ():
        ctypes.pythonapi.Py_DecRef(ctypes.c_void_p(address))
torch.cuda.memory_snapshot, pool = snapshot, tuple(range(100_000, 100_002))
before = [*map(sys.getrefcount, pool)]
for _ in range(3):
    torch_private._snapshot_of(pool)
    others = list(range(200_000, 200_100))  # They would take the place of a freed number.
for _ in range(20_000):
    torch_private._snapshot_of(pool)
print(pool, [*map(sys.getrefcount, pool)] == before)"""
    assert run(code) == "(100000, 100001) True"


def test_a_storage_whose_users_cannot_be_counted_is_taken_to_have_some():
    assert run("print(torch_private.has_no_tensor(torch.Tensor(ox.zeros(1))))") == "False"


def test_a_start_is_seen_without_the_private_flag():
    started = "sys.modules['torch.cuda'] = torch.cuda; print(torch_private.has_started_cuda())"
    assert run(started, "torch.cuda.is_initialized = lambda: True", started) == "False\nTrue"


def test_a_module_that_loads_after_the_first_call_is_hidden_from_the_compiler_too():
    late = "cuda_oxide_py.tools.cli"
    run(
        f"ox.zeros(1); assert ox.zeros.__code__ in skipped and {late!r} not in sys.modules",
        f"main = importlib.import_module({late!r}).main",
        "assert main._torchdynamo_disable and main.__code__ in skipped",
    )
