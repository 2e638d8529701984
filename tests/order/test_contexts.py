"""Devices, contexts on them, and who may use whose memory."""

import asyncio

import numpy as np
import pytest
from kernels import N, ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.testing import hold

WHICH_SM = """
extern "C" __global__ void which_sm(unsigned* out) {
    unsigned sm;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
    out[blockIdx.x] = sm;
}
"""


@pytest.fixture
def primary():
    return ox.Device(0).primary_context()


@pytest.fixture(scope="module")
def _green():
    return ox.Device(0).create_context(sms=8)


@pytest.fixture
def green(_green, primary):
    yield _green
    _green.disable_peer(primary)
    primary.disable_peer(_green)


@pytest.fixture
def far(primary):
    """The primary context of a second device."""
    context = ox.Device(1).primary_context()
    yield context
    context.disable_peer(primary)
    primary.disable_peer(context)


def test_a_device_is_its_ordinal_and_has_one_primary_context(primary):
    assert len({ox.Device(), ox.Device(0), primary.device}) == 1
    assert primary is ox.Device(0).primary_context() is ox.current_context()
    assert primary.is_primary
    assert primary.sms == primary.device.properties.multiprocessors
    for ordinal in -1, ox.Device.count():
        with pytest.raises(ox.DeviceError, match=f"no device {ordinal}; this machine has"):
            ox.Device(ordinal)
    with pytest.raises(TypeError, match="primary_context"):
        ox.Context()


@pytest.mark.gpu
def test_the_properties_are_the_ones_that_cupy_reports():
    import cupy

    device, theirs = ox.Device(0), cupy.cuda.runtime.getDeviceProperties(0)
    ours = device.properties
    assert device.name == theirs["name"].decode()
    assert device.compute_capability == (theirs["major"], theirs["minor"])
    assert device.total_memory == theirs["totalGlobalMem"]
    assert ours.multiprocessors == theirs["multiProcessorCount"]
    assert ours.max_shared_mem == theirs["sharedMemPerBlockOptin"]
    assert ours.max_grid == tuple(theirs["maxGridSize"])


def test_a_second_context_is_another_identity_on_the_same_device(green, primary):
    assert green != primary
    assert green.device == primary.device
    assert not green.is_primary
    assert 8 <= green.sms < primary.sms
    for sms in 0, primary.sms + 1:
        with pytest.raises(ox.ArgumentError, match=f"from 1 to {primary.sms} .* got {sms}"):
            primary.device.create_context(sms)


def test_a_kernel_runs_in_any_context_on_that_contexts_storage(kind, green):
    with green:
        x = ox.asarray(ramp())
        with ox.trace() as trace:
            kind.affine(x, 2, 1)
    assert x.storage.context is trace.submissions[0].stream.context is green
    assert_array_equal(x.to_host(), 2 * ramp() + 1)


def test_a_context_with_no_limit_has_every_multiprocessor(simt, primary):
    with primary.device.create_context() as whole:
        x = ox.asarray(ramp())
        simt.affine(x, 2, 0)
    assert whole.sms == primary.sms
    assert_array_equal(x.to_host(), 2 * ramp())


@pytest.mark.gpu
def test_a_green_contexts_kernels_keep_to_its_multiprocessors(green, primary):
    kernel, used = ox.RawKernel(WHICH_SM, "which_sm"), {}
    for context in green, primary:
        with context:
            out = ox.zeros(4096, "u4")
            kernel((4096,), (1024,), (out,))
        used[context] = len(np.unique(out.to_host()))
    assert used[green] <= green.sms < used[primary]


@pytest.mark.gpu
def test_cupy_works_in_a_green_context_and_keeps_its_own_stream(simt, green):
    import cupy

    before, x = cupy.cuda.get_current_stream(), cupy.asarray(ramp())
    with green:
        y = ox.zeros(N, "f4")
        simt.copy(x, y)
        x += 1
        assert cupy.cuda.get_current_stream() == before
    assert_array_equal(y.to_host(), ramp())
    assert_array_equal(x.get(), ramp() + 1)


def test_a_cooperative_grid_must_fit_the_context_that_it_is_launched_in(simt, green, primary):
    kernel = simt.kernels["affine"]
    most = kernel.active_blocks(1024) * green.sms
    launch = kernel.prepare(ox.LaunchConfig(most + 1, 1024, cooperative=True))
    stream = ox.Stream(context=green)
    with pytest.raises(ox.LaunchError, match=f"{most + 1} blocks, and {most} fit"):
        launch((ox.empty(N, "f4", stream=stream), 1.0, 0.0, N), stream)


def test_storage_of_another_context_is_refused_until_it_is_a_peer_one_way(kind, green, primary):
    stream = ox.Stream(context=green)
    ours, theirs = settled(ramp()), ox.asarray(ramp(), stream=stream)
    both = "affine: the storage belongs to <Context primary.*stream is in <Context 0x.*enable_peer"
    with ox.trace() as trace, pytest.raises(ox.ContextMismatchError, match=both):
        kind.affine(ours, 2, 0, stream=stream)
    assert not trace.submissions
    green.enable_peer(primary)
    green.enable_peer(primary)
    kind.affine(ours, 2, 0, stream=stream)
    with pytest.raises(ox.ContextMismatchError):
        kind.affine(theirs, 2, 0)
    green.disable_peer(primary)
    with pytest.raises(ox.ContextMismatchError):
        ours.fill(0, stream=stream)
    assert_array_equal(ours.to_host(), 2 * ramp())
    assert_array_equal(theirs.to_host(), ramp())


def test_uses_are_ordered_across_contexts(kind, green, primary, streams):
    green.enable_peer(primary)
    stream = ox.Stream(context=green)
    x, y = settled(ramp()), settled(ramp())
    kind.copy(x, y, stream=stream)
    stream.synchronize()
    with hold(streams[0]):
        kind.affine(x, 2, 0, stream=streams[0])
        kind.copy(x, y, stream=stream)
        assert not stream.query()
    assert_array_equal(y.to_host(), 2 * ramp())


def test_contexts_nest_and_entering_one_again_keeps_its_stream(simt, green, primary):
    with green, ox.Stream() as stream, ox.trace() as trace:
        x = ox.empty(N, "f4")
        with green:
            x.fill(1)
        with pytest.raises(KeyError), primary:
            assert ox.current_context() is ox.Stream().context is primary
            raise KeyError
        assert ox.current_context() is green
        simt.affine(x, 1, 1)
    assert [each.stream for each in trace.submissions] == [stream, stream]
    assert ox.current_context() is primary


def test_the_current_context_follows_its_task(green, primary):
    async def stay_in(context):
        with context:
            await asyncio.sleep(0)
            return ox.current_context()

    async def both():
        return await asyncio.gather(stay_in(green), stay_in(primary))

    assert asyncio.run(both()) == [green, primary]


def test_a_priority_reads_back_and_one_out_of_range_is_refused(green, primary):
    allowed = primary.device.properties.stream_priorities
    assert ox.Stream().priority == allowed[-1] == 0
    for context in primary, green:
        assert ox.Stream(allowed[0], context).priority == allowed[0]
    for priority in allowed[0] - 1, 1:
        with pytest.raises(ox.ArgumentError, match=f"from {allowed[0]} .* to 0; got {priority}"):
            ox.Stream(priority)


def test_a_limit_is_shared_by_the_contexts_of_a_device(green, primary):
    before = primary.get_limit("stack_size")
    try:
        green.set_limit("stack_size", before + 256)
        assert primary.get_limit("stack_size") == before + 256
    finally:
        primary.set_limit("stack_size", before)
    assert min(map(primary.get_limit, ["printf_fifo_size", "malloc_heap_size"])) > 0
    with pytest.raises(ox.ArgumentError, match="no limit 'stack'; the limits are stack_size, "):
        primary.get_limit("stack")
    with pytest.raises(ox.ArgumentError, match=r"stack_size must be from 0 .* got -1"):
        primary.set_limit("stack_size", -1)


def test_devices_and_contexts_are_not_taken_for_each_other(primary):
    with pytest.raises(ox.ArgumentError, match="needs a Context; got Device"):
        primary.enable_peer(primary.device)
    with pytest.raises(ox.ArgumentError, match="needs a Device; got Context"):
        primary.device.can_access_peer(primary)


@pytest.mark.sim
def test_a_kernel_reads_another_devices_memory_only_as_a_peer(kind, far, primary):
    x = settled(ramp())
    with far:
        y = ox.zeros(N, "f4")
        with pytest.raises(ox.ContextMismatchError, match=r"on device 0.*on device 1"):
            kind.copy(x, y)
        far.enable_peer(primary)
        kind.copy(x, y)
    assert y.storage.context.device == ox.Device(1)
    assert_array_equal(y.to_host(), ramp())


@pytest.mark.sim
def test_devices_that_cannot_reach_each_other_cannot_be_peers(far, primary, monkeypatch):
    monkeypatch.setattr(ox.Device, "can_access_peer", lambda *_: False)
    with pytest.raises(ox.DeviceError, match=r"Device\(1\) cannot reach .* Device\(0\)"):
        far.enable_peer(primary)


@pytest.mark.sim
@pytest.mark.parametrize("source", [np.s_[:64], np.s_[::2]])
@pytest.mark.parametrize("target", [np.s_[:64], np.s_[::2]])
@pytest.mark.parametrize("on", ["default", "source", "target"])
def test_a_copy_between_devices_needs_no_peer_and_is_ordered(
    simt, far, streams, source, target, on
):
    x, expected = settled(ramp()), np.zeros(N, "f4")
    with far:
        y = ox.zeros(N, "f4")
    stream = {"default": None, "source": streams[1], "target": ox.Stream(context=far)}[on]
    with hold(streams[0]):
        simt.affine(x, 2, 0, stream=streams[0])
        y[target].copy_from(x[source], stream=stream)
        x.fill(0, stream=streams[2])
    expected[target] = 2 * ramp()[source]
    assert_array_equal(y.to_host(), expected)


@pytest.mark.sim
def test_each_device_has_its_own_globals(far):
    module = ox.RawModule('__device__ int n; extern "C" __global__ void bump() { n++; }')
    bump = module.get_function("bump")
    bump((1,), (1,), ())
    with far:
        bump((1,), (1,), ())
        bump((1,), (1,), ())
        assert module.get_global("n", "i4").to_host() == 2
    assert module.get_global("n", "i4").to_host() == 1


def test_a_stream_says_which_context_a_capture_is_in(simt):
    stream = ox.Stream(context=ox.Device(0).create_context(8))
    x, pinned = ox.zeros(N, "f4", stream=stream), ox.PinnedHostBuffer(N, "f4", stream=stream)
    with ox.capture(stream=stream) as graph:
        simt.affine(x, 1, 2)
        pinned.copy_from(x)
    graph.launch(stream)
    assert_array_equal(pinned.to_host(), 2)
