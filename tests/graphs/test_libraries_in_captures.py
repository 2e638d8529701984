"""What CuPy and PyTorch need in order to be captured rightly, and in little memory."""

import gc

import numpy as np
import pytest
from kernels import N, ramp, settled
from numpy.testing import assert_allclose, assert_array_equal
from programs import ROOT, python

import cuda_oxide_py as ox
from cuda_oxide_py.testing import hold

cupy = pytest.importorskip("cupy")
pytestmark = pytest.mark.gpu
MIB = 1 << 20


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch")
    torch.cuda.init()
    return torch


def live_bytes():
    gc.collect()
    ox.reclaim.drain()
    return ox.memory_stats().live_bytes


def test_cupys_own_fork_keeps_its_order(simt):
    x, side = cupy.asarray(ramp()), cupy.cuda.Stream(non_blocking=True)
    with ox.capture(write=x) as graph:
        main = cupy.cuda.get_current_stream()
        side.wait_event(main.record())
        with side:
            y = x + 1
            for _ in range(20):
                y = y + 1
            simt.affine(y, 2, 0)
            y += 1
        main.wait_event(side.record())
        x[...] = y
    graph.launch()
    assert_array_equal(x.get(), 2 * (ramp() + 21) + 1)


def test_a_replay_on_cupys_stream_waits_for_no_other(simt):
    x = cupy.asarray(ramp())
    with ox.capture(read=x) as graph:
        y = x + 1
        simt.affine(y, 2, 0)
    with ox.trace() as trace:
        graph.launch()
    assert not trace.waits
    assert_array_equal(y.get(), 2 * (ramp() + 1))


def test_pytorchs_own_fork_keeps_its_order_and_its_memory(simt, torch):
    x, side = torch.zeros(N, device="cuda"), torch.cuda.Stream()
    with ox.capture() as graph:
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            y = (x + 1) * 3
            simt.affine(y, 2, 0)
            x += y
        torch.cuda.current_stream().wait_stream(side)
    del y
    with torch.cuda.stream(side):
        others = [torch.full((N,), -1.0, device="cuda") for _ in range(8)]
    torch.cuda.synchronize()
    graph.launch()
    assert x.tolist() == [6] * N
    assert_array_equal(torch.stack(others).cpu(), -1)


def test_cupys_work_on_a_stream_that_is_outside_the_capture_is_refused():
    x = cupy.ones(N, "f4")
    with pytest.raises(ox.CaptureError, match="outside"), ox.capture(), cupy.cuda.Stream():
        x + 1


def test_a_graph_keeps_its_fft_plans():
    from cupyx.scipy.fft import fft  # It takes the same plan in a capture and outside one.

    x = cupy.asarray(np.random.default_rng(0).random((8, 10007)), "c16")
    expected = fft(x).get()
    with ox.capture(read=x) as graph:
        y = fft(x)
    for length in range(100, 120):
        cupy.fft.fft(cupy.ones(length, "c16"))
    cupy.fft.config.clear_plan_cache()
    cupy.get_default_memory_pool().free_all_blocks()
    graph.launch()
    assert_array_equal(y.get(), expected)


def test_dense_and_sparse_algebra_is_recorded():
    from cupyx.scipy import sparse

    a, b = cupy.asarray(np.eye(16) * 4 + 1), cupy.ones(16)
    s = sparse.csr_matrix(a)

    def algebra():
        return a @ a, s @ b, cupy.linalg.solve(a, b), cupy.linalg.cholesky(a), b @ b

    algebra()
    with ox.capture(read=(a, b)) as graph:
        found = algebra()
    a *= 2
    b += 1
    graph.launch()
    for ours, theirs in zip(found, algebra(), strict=True):
        assert_allclose(ours.get(), theirs.get())
    with cupy.cuda.Stream() as stream, pytest.raises(NotImplementedError):
        stream.begin_capture()
        try:
            a @ a  # CuPy's own captures are as they were.
        finally:
            stream.end_capture()


@pytest.mark.parametrize("name", ["gamma", "standard_normal", "dropout"])
def test_random_numbers_from_a_seed_on_the_host_are_refused(name, torch):
    x = torch.ones(N, device="cuda")
    draw = {
        "gamma": lambda: cupy.random.gamma(2.0, size=N),
        "standard_normal": lambda: cupy.random.standard_normal(N),
        "dropout": lambda: torch.nn.functional.dropout(x),
    }[name]
    draw()
    with pytest.raises(ox.CaptureError, match="seed on the host"), ox.capture():
        draw()
    draw()


@pytest.mark.parametrize("in_use_block", [False, True])
def test_a_host_function_runs_at_each_replay(in_use_block):
    calls = []
    with ox.capture() as graph, ox.use() if in_use_block else ox.current_context():
        cupy.cuda.get_current_stream().launch_host_func(lambda each: calls.append(each), 7)
    gc.collect()
    for _ in range(2):
        graph.launch()
    ox.synchronize()
    assert calls == [7, 7]


def test_cupys_temporaries_are_reused_at_any_size_that_fits(simt):
    x, before = cupy.ones(4 * MIB, "f4"), live_bytes()
    with ox.capture(read=x) as graph:
        y = x
        for _ in range(100):
            y = y[:-1024] + 1
            simt.affine(y, 1, 1)
    assert live_bytes() - before <= 32 * MIB
    graph.launch()
    assert float(y[0]) == 201


def test_pytorchs_temporaries_are_reused_and_dropped_graphs_are_freed(simt, torch):
    x, reserved = torch.zeros(4 * MIB, device="cuda"), []
    torch.cuda.empty_cache()
    before = torch.cuda.memory_reserved()
    for _ in range(8):
        with ox.capture() as graph:
            y = x
            for _ in range(64):
                y = y + 1
                simt.affine(y, 1, 1)
        graph.launch()
        assert y[0].item() == 128
        reserved.append(torch.cuda.memory_reserved() - before)
        del graph, y
        ox.reclaim.drain()
    assert max(reserved) <= 40 * MIB


def test_a_replay_is_the_writer_of_what_pytorch_allocated_in_it(simt, torch, streams):
    x, out, (a, b, *_) = torch.zeros(N, device="cuda"), settled(ramp()), streams
    with ox.capture() as graph:
        y = x + 1
    simt.copy(x, out)
    torch.cuda.synchronize()
    with hold(a):
        graph.launch(a)
        simt.copy(y, out, stream=b)
        assert not b.query()
    assert_array_equal(out.to_host(), 1)


def test_starting_pytorchs_cuda_inside_a_capture_is_refused(torch):
    code = """
import torch, cuda_oxide_py as ox
try:
    with ox.capture():
        torch.ones(4, device="cuda")
except ox.CaptureError as error:
    print(error)"""
    assert "PyTorch started CUDA" in python("-c", code, cwd=ROOT)


def test_pytorchs_stream_ordered_allocator_replays_again(torch):
    code = """
import os
os.environ["PYTORCH_CUDA_ALLOC_CONF"] = "backend:cudaMallocAsync"
import torch, cuda_oxide_py as ox
x = torch.zeros(4, device="cuda")
with ox.capture() as graph:
    y = x + 1
    x += y
for _ in range(3):
    graph.launch()
print(x.tolist(), y.tolist(), flush=True)"""
    assert python("-c", code, cwd=ROOT).splitlines()[0] == f"{[7.0] * 4} {[4.0] * 4}"


@pytest.mark.parametrize("owner", ["CuPy", "PyTorch"])
def test_another_librarys_graph_releases_our_arrays_after_its_last_replay(simt, torch, owner):
    from stress import other_libraries

    library, out, elsewhere = getattr(other_libraries, owner)(), settled(ramp()), ox.Stream()
    before = live_bytes()
    with library.capture() as replay:
        for value in 1, 2:
            simt.copy(ox.full(N, value, "f4"), out)
    assert live_bytes() == before + 8 * N
    current = elsewhere.to_cupy() if owner == "CuPy" else torch.cuda.stream(elsewhere.to_torch())
    with hold(elsewhere), current:
        replay()
        del replay
        gc.collect()
        for _ in range(4):
            ox.reclaim.sweep()
        assert ox.memory_stats().live_bytes == before + 8 * N
    elsewhere.synchronize()
    assert live_bytes() == before
    assert_array_equal(out.to_host(), 2)
