"""Loops of other libraries' temporaries take the memory that they would take without us."""

import contextlib
import gc
import weakref

import numpy as np
import pytest
from kernels import N, cupy_over, ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.backends import active
from cuda_oxide_py.order.sweeper import sweeper
from cuda_oxide_py.testing import hold

cupy = pytest.importorskip("cupy")
MIB = 1 << 20


class Owner:
    """Stands for whatever frees some foreign memory."""


@contextlib.contextmanager
def limited_pool(mebibytes):
    ox.reclaim.drain()
    pool = cupy.cuda.MemoryPool()
    pool.set_limit(mebibytes * MIB)
    with cupy.cuda.using_allocator(pool.malloc):
        yield pool
        ox.reclaim.drain()


def test_a_launch_waits_once_more_than_two_dropped_arrays_and_128_mib_are_held(simt, streams):
    backing, peak = ox.empty(12 * MIB, "f4"), 0
    for _ in range(12):
        simt.affine(cupy_over(backing, Owner()), 0, 1, n=N, stream=streams[0])
        peak = max(peak, ox.memory_stats().pending_bytes)
    assert peak <= 3 * backing.nbytes


@pytest.mark.parametrize("short", [False, True], ids=["room to spare", "short of room"])
def test_a_full_collection_waits_only_if_memory_is_short_and_never_behind_a_hold(
    simt, streams, monkeypatch, short
):
    monkeypatch.setattr(active(), "room", lambda device: 0 if short else 1 << 40)
    waited, x = [], settled(ramp())
    monkeypatch.setattr(active(), "check_deadlock", waited.append)
    # A slow collection would look like an idle program, whose work the sweeper finishes.
    with sweeper.compiling():
        with hold(streams[0]):
            simt.affine(x, 2, 0, stream=streams[0])
            del x
            gc.collect()
            assert not waited and ox.memory_stats().pending_bytes == 4 * N
        gc.collect()
        pending = not short and ox.backend() == "sim"  # A GPU may well have finished by now.
        if short or pending:
            assert ox.memory_stats().pending_bytes == pending * 4 * N


def test_a_free_that_would_stall_other_launches_waits_for_an_idle_moment(
    simt, streams, monkeypatch
):
    allocate, owners = active().allocate, []

    def unpooled(nbytes, device):
        owner = Owner()
        address, owner.memory, _ = allocate(nbytes, device)
        owners.append((weakref.ref(owner), nbytes))
        return address, owner, False

    x = settled(ramp())
    ox.reclaim.drain()
    with monkeypatch.context() as patch:
        patch.setattr(active(), "allocate", unpooled)
        dropped = ox.empty(100, "f4")
    [(owner, asked)] = owners
    assert asked == 400  # With no pool to round it up, a sanitizer sees the true end.
    with hold(streams[0]):
        simt.affine(x, 2, 0, stream=streams[0])
        del dropped
        ox.reclaim.sweep()
        sweeper.await_empty_trash()
        assert owner() is not None
    ox.reclaim.drain()
    assert owner() is None


@pytest.mark.gpu
@pytest.mark.parametrize("where", ["default", "current"])
def test_a_chain_of_cupy_temporaries_needs_only_two(kind, where):
    current = cupy.cuda.Stream(non_blocking=True) if where == "current" else cupy.cuda.Stream.null
    with limited_pool(1024) as pool, current:
        x = cupy.full(16 * MIB, 3, "f4")
        with hold(current):
            for _ in range(32):
                y = cupy.empty_like(x)
                kind.copy(x[:N], y[:N])
                x = y
        assert pool.total_bytes() == 128 * MIB
        assert_array_equal(x[:N].get(), 3)
        del x, y


@pytest.mark.gpu
@pytest.mark.parametrize("maker", ["cupy", "cupy, on another stream", "ox"])
def test_cupy_gets_back_what_we_hold_before_it_runs_out(simt, streams, maker):
    home = cupy.cuda.Stream(non_blocking=True)
    with limited_pool(1024), home:
        for _ in range(4):
            x = (ox if maker == "ox" else cupy).empty(150 * MIB, np.float32)
            simt.affine(x, 0, 1, stream=None if maker == "cupy" else streams[0])
            del x
            cupy.empty(150 * MIB, np.float32).fill(0)
        home.synchronize()


@pytest.mark.gpu
@pytest.mark.parametrize("where", ["default", "current"])
def test_a_chain_of_pytorch_temporaries_needs_only_two(kind, where):
    torch = pytest.importorskip("torch")
    current = torch.cuda.Stream() if where == "current" else torch.cuda.default_stream()
    with torch.cuda.stream(current):
        x, addresses = torch.full((16 * MIB,), 3.0, device="cuda"), set()
        with hold(current):
            for _ in range(32):
                y = torch.empty_like(x)
                kind.copy(x[:N], y[:N])
                x = y
                addresses.add(x.data_ptr())
        assert len(addresses) == 2
        assert_array_equal(x[:N].cpu(), 3)


@pytest.mark.gpu
def test_a_tensor_on_an_external_stream_is_held_since_that_stream_may_go(simt):
    torch = pytest.importorskip("torch")
    stream = cupy.cuda.Stream(non_blocking=True)
    with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)), hold(stream):
        simt.affine(torch.empty(N, device="cuda"), 0, 1)
        assert ox.memory_stats().pending_bytes == 4 * N
