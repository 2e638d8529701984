"""Virtual memory is ordinary storage, undone after its last use whatever the order of drops."""

import gc
import itertools

import numpy as np
import pytest
from kernels import N, ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py import backends, vmm
from cuda_oxide_py.testing import hold


@pytest.fixture
def unit():
    return vmm.granularity()


@pytest.fixture
def undone(monkeypatch):
    """The driver's undoing calls so far, by name."""
    driver, calls = backends.active().vmm, []

    def recorded(name, call):
        return lambda *args: (call(*args), calls.append(name))

    gc.collect()
    ox.reclaim.drain()
    for name in "unmap", "release", "free":
        monkeypatch.setattr(driver, name, recorded(name, getattr(driver, name)))
    return calls


def test_sizes_round_up_to_the_granularity(unit):
    assert [vmm.align_size(n) for n in (0, 1, unit, unit + 1)] == [0, unit, unit, 2 * unit]
    assert vmm.align_size(np.int32(2**31 - 1)) == 2**31


def test_mapped_memory_is_ordinary_storage(kind, unit, streams):
    a, b, *_ = streams
    reservation = vmm.reserve(2 * unit)
    buffer = reservation.map(vmm.create(unit), unit).grant().buffer("f4")
    assert (buffer.ptr, buffer.nbytes) == (reservation.ptr + unit, unit)
    x, y = buffer[-N:].copy_from(ramp()), settled(ramp())
    with hold(a):
        kind.affine(x, 2, 1, stream=a)
        kind.copy(x, y, stream=b)
        assert not b.query()
    assert_array_equal(y.to_host(), 2 * ramp() + 1)


def test_a_mapping_cannot_be_used_before_it_is_granted(simt, unit):
    mapping = vmm.reserve(unit).map(vmm.create(unit))
    x = mapping.buffer("f4")[:N]
    for use in x.to_host, lambda: x.fill(1), lambda: simt.affine(x, 1, 1):
        with pytest.raises(ox.ContextMismatchError, match="not been granted to device 0"):
            use()
    mapping.grant(ox.Device(0))
    assert_array_equal(x.fill(1).to_host(), 1)


@pytest.mark.parametrize("order", list(itertools.permutations(range(4))), ids=str)
def test_it_is_unmapped_after_its_last_use_in_any_order_of_drops(
    simt, unit, streams, undone, order
):
    parts = [vmm.reserve(unit), vmm.create(unit)]
    parts.append(parts[0].map(parts[1]).grant())
    parts.append(parts[2].buffer("f4")[:N].copy_from(ramp()))
    y = settled(0 * ramp())
    with hold(streams[0]):
        simt.copy(parts[3], y, stream=streams[0])
        for index in order:
            parts[index] = None
            ox.reclaim.sweep()
        assert not undone
        assert ox.memory_stats().pending_bytes >= unit
    assert_array_equal(y.to_host(), ramp())
    ox.reclaim.drain()
    assert undone in (["unmap", "release", "free"], ["unmap", "free", "release"])


def test_a_collected_cycle_is_undone_in_order_too(simt, unit, streams, undone):
    cycle = [vmm.reserve(unit), vmm.create(unit)]
    cycle += [cycle[0].map(cycle[1]).grant().buffer("f4")[:N].copy_from(ramp()), cycle]
    y = settled(0 * ramp())
    with hold(streams[0]):
        simt.copy(cycle[2], y, stream=streams[0])
        del cycle
        gc.collect()
        ox.reclaim.sweep()
        assert not undone
    assert_array_equal(y.to_host(), ramp())
    ox.reclaim.drain()
    assert undone in (["unmap", "release", "free"], ["unmap", "free", "release"])


def test_physical_memory_keeps_its_values_at_a_new_address(unit):
    reservation, physical = vmm.reserve(2 * unit), vmm.create(unit)
    first = reservation.map(physical).grant()
    first.buffer("f4")[:N].copy_from(ramp())
    with pytest.raises(ox.ArgumentError, match="still mapped elsewhere"):
        reservation.map(physical, unit)
    with pytest.raises(ox.ArgumentError, match=f"bytes 0:{unit} are still mapped"):
        reservation.map(vmm.create(unit))
    del first
    ox.reclaim.drain()
    assert_array_equal(reservation.map(physical, unit).grant().buffer("f4")[:N].to_host(), ramp())
    assert reservation.map(vmm.create(unit)).ptr == reservation.ptr


def test_bad_sizes_and_offsets_are_refused_with_the_numbers(unit):
    reservation, physical = vmm.reserve(unit), vmm.create(unit)
    for call, cause in [
        (lambda: vmm.reserve(0), f"reservation must be a multiple of {unit} .* got 0"),
        (lambda: vmm.create(unit + 1), f"got {unit + 1}. ox.vmm.align_size rounds up"),
        (lambda: reservation.map(physical, 8), "offset of a mapping .* got 8"),
        (lambda: reservation.map(physical, -unit), f"offset of a mapping .* got -{unit}"),
        (lambda: reservation.map(physical, unit), f"past a reservation of {unit}"),
        (lambda: reservation.map(unit), "needs what ox.vmm.create returns"),
        (lambda: vmm.GrowableBuffer(0, "f4"), "at least one element; got 0"),
    ]:
        with pytest.raises(ox.ArgumentError, match=cause):
            call()
    with pytest.raises(ox.OutOfMemoryError, match="physical bytes"):
        vmm.create(1 << 46)
    mapping = reservation.map(physical)
    with pytest.raises(ox.ArgumentError, match="grant takes devices"):
        mapping.grant(0)
    with pytest.raises(ox.CastError, match="holds bool"):
        mapping.buffer(bool)


def test_a_buffer_grows_in_place_and_keeps_its_values(kind, unit):
    per_unit = unit // 4
    growing = vmm.GrowableBuffer(64 * per_unit, "f4")
    assert len(growing.buffer()) == len(growing) == 0
    before = ox.memory_stats().live_bytes
    with ox.trace() as trace:
        small = growing.grow(N).fill(1)
        assert len(growing.grow(per_unit)) == per_unit
        assert ox.memory_stats().live_bytes == before + unit
        large = growing.grow(per_unit + N)
    assert [each.kind for each in trace.submissions] == ["fill"]
    assert small.ptr == large.ptr == growing.ptr
    assert ox.memory_stats().live_bytes == before + 2 * unit
    seam = large[per_unit - N : per_unit + N].copy_from(ramp(2 * N))
    kind.affine(seam, 2, 0)
    assert_array_equal(seam.to_host(), 2 * ramp(2 * N))
    assert_array_equal(large[:N].to_host(), 1)
    for n in per_unit, 64 * per_unit + 1:
        with pytest.raises(ox.ArgumentError, match=f"from {len(large)} to .*; got {n}"):
            growing.grow(n)


def test_views_from_before_and_after_growing_are_ordered_and_outlive_the_buffer(
    simt, unit, streams, undone
):
    a, b, *_ = streams
    growing = vmm.GrowableBuffer(unit, "f4")
    small, large = growing.grow(N).copy_from(ramp()), growing.grow(unit // 2)
    y = settled(ramp())
    with hold(a):
        simt.affine(small, 2, 0, stream=a)
        simt.copy(large[:N], y, stream=b)
        del growing, small, large
        ox.reclaim.sweep()
        assert not (undone or b.query())
    assert_array_equal(y.to_host(), 2 * ramp())
    ox.reclaim.drain()
    assert sorted(undone) == ["free", "release", "release", "unmap", "unmap"]


@pytest.mark.gpu
def test_cupy_computes_across_the_seam_of_a_grown_buffer(unit):
    growing = vmm.GrowableBuffer(unit, "i4")
    growing.grow(1)
    buffer = growing.grow(unit // 2).fill(2)
    assert int(buffer.to_cupy().sum()) == unit


@pytest.mark.sim
def test_another_device_needs_a_grant_and_to_be_a_peer(simt, unit):
    far, primary = ox.Device(1).primary_context(), ox.current_context()
    mapping = vmm.reserve(unit).map(vmm.create(unit)).grant()
    x = mapping.buffer("f4")[:N].copy_from(ramp())
    far.enable_peer(primary)
    with far:
        with pytest.raises(ox.ContextMismatchError, match="not been granted to device 1"):
            simt.affine(x, 2, 0)
        mapping.grant(far.device)
        simt.affine(x, 2, 0)
        far.disable_peer(primary)
        with pytest.raises(ox.ContextMismatchError, match="enable_peer"):
            simt.affine(x, 2, 0)
    assert_array_equal(x.to_host(), 2 * ramp())
