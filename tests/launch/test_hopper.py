"""Tensor maps and programmatic dependent launches."""

import weakref

import pytest
from kernels import TILE, N, ramp, settled, tile_affine
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py import backends
from cuda_oxide_py.testing import hold

module = ox.RawModule("""
#include <cuda_device_runtime_api.h>
struct alignas(64) CUtensorMap { unsigned long long opaque[16]; };
extern "C" {
__global__ void mapped(const __grid_constant__ CUtensorMap map, unsigned long long* out) {
    if (out) *out = map.opaque[0];
}
__global__ void number(int n) {}
__global__ void doubled(float* x) {
    cudaGridDependencySynchronize();
    x[threadIdx.x] *= 2;
    cudaTriggerProgrammaticLaunchCompletion();
}
}""")
EARLY = {"programmatic_dependent_launch": True}


@pytest.fixture(scope="module")
def k():
    if ox.current_context().device.compute_capability < (9, 0):
        pytest.skip("needs Hopper")
    return {name: module.get_function(name) for name in ("mapped", "number", "doubled")}


def test_a_tensor_map_reaches_the_kernel_and_keeps_its_array(k):
    x, out = ox.zeros((8, 16), "f4"), ox.empty(1, "u8")
    address, described = x.ptr, ox.TensorMap(x, (4, 8))
    before = ox.memory_stats().live_bytes
    del x
    k["mapped"](1, 1, (described, out))
    assert out.item() == address  # Every known encoding begins with the address.
    assert ox.memory_stats().live_bytes >= before


def test_a_tensor_map_is_a_read_of_its_view_unless_it_is_marked(k, streams):
    a, b, c, _ = streams
    x = settled(ramp().reshape(8, 16))
    top = ox.TensorMap(x[:4], (4, 8))
    with hold(a):
        k["mapped"](1, 1, (top, None), stream=a)
        k["mapped"](1, 1, (top, None), stream=b)
        x[4:].fill(0, stream=b)
        b.synchronize()
        k["mapped"](1, 1, (ox.arg(top, "write"), None), stream=c)
        assert not c.query()
    with ox.borrow(x), pytest.raises(ox.BorrowError, match="cannot write bytes 0:256"):
        k["mapped"](1, 1, (ox.arg(top, "write"), None))


def test_the_driver_is_told_the_axes_in_reverse(k, monkeypatch):
    told, encode = [], backends.active().encode_tensor_map
    monkeypatch.setattr(
        backends.active(), "encode_tensor_map", lambda d: told.append(d) or encode(d)
    )
    x = ox.empty((3, 5, 24), "f2")[:, :, :20]
    ox.TensorMap(x, (1, 2, 16), swizzle=64, l2_promotion=256, nan_fill=True)
    ox.TensorMap(ox.empty((1, 7), "i2"), (1, 8))
    assert told[0] == ("float16", x.ptr, (20, 5, 3), (48, 240), (16, 2, 1), 2, 3, True)
    assert (told[1].element, told[1].strides) == ("uint16", (16,))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda x: ox.TensorMap(x.to_host(), (4, 4)), "upload it with ox.asarray"),
        (lambda x: ox.TensorMap(x[:0], (4, 4)), r"got shape \(0, 16\)"),
        (lambda x: ox.TensorMap(x[:, 1:], (4, 4)), "aligned to 16"),
        (lambda x: ox.TensorMap(x.T, (4, 4)), "the last axis must have no gaps"),
        (lambda x: ox.TensorMap(x[::-1], (4, 4)), "multiples of 16 bytes, from 0"),
        (lambda x: ox.TensorMap(x.reshape(-1, 2), (4, 4)), "multiples of 16 bytes"),
        (lambda x: ox.TensorMap(x, 4), "2 lengths of 1 to 256"),
        (lambda x: ox.TensorMap(x, (257, 4)), "2 lengths of 1 to 256"),
        (lambda x: ox.TensorMap(x, (4, 3)), "12 bytes, which is no multiple of 16"),
        (lambda x: ox.TensorMap(x, (4, 16), swizzle=32), "more than the swizzle of 32"),
        (lambda x: ox.TensorMap(x, (4, 4), swizzle=1), r"swizzle must be one of \(0, 32"),
        (lambda x: ox.TensorMap(x, (4, 4), l2_promotion=32), "l2_promotion must be one of"),
        (lambda x: ox.TensorMap(x.reinterpret("i4"), (4, 4), nan_fill=True), "got int32"),
        (lambda x: ox.TensorMap(x.reinterpret("c16"), (4, 4)), "complex128 has 16"),
    ],
)
def test_what_the_hardware_cannot_describe_is_refused_with_its_cause(k, make, message):
    with pytest.raises(ox.ArgumentError, match=f"TensorMap: .*{message}"):
        make(ox.zeros((8, 16), "f4"))


def test_a_box_has_to_fit_in_shared_memory(k):
    with pytest.raises(ox.ArgumentError, match="262144 bytes, but a block's shared memory"):
        ox.TensorMap(ox.empty((256, 256), "f4"), (256, 256))


def test_only_a_small_array_loses_the_bit_that_can_fault(k, monkeypatch):
    monkeypatch.setattr(backends.active(), "encode_tensor_map", lambda _: b"\xff" * 128)
    whole = ox.empty((512, 128), "f4")
    for view, word in (whole[:8, :16], ~(1 << 21)), (whole[:, :16], -1):
        assert (
            int.from_bytes(ox.TensorMap(view, (4, 8))._bytes[8:16], "little", signed=True) == word
        )


def test_a_tensor_map_fits_no_other_parameter(k):
    described = ox.TensorMap(ox.empty(64, "f4"), 4)
    for name, args in ("number", (described,)), ("doubled", (described,)):
        with pytest.raises(ox.ArgumentError, match="got a tensor map, which is for"):
            k[name](1, 1, args)


def test_a_descriptor_of_cuda_bindings_goes_as_its_bytes_and_keeps_its_place(k):
    driver = pytest.importorskip("cuda.bindings.driver")
    theirs, out, other = driver.CUtensorMap(), ox.empty(1, "u8"), ox.empty(1, "u8")
    theirs.opaque = [driver.cuuint64_t(42 + index) for index in range(16)]
    with ox.capture() as graph:
        other.fill(1)
        k["mapped"](1, 1, (theirs, out))
    graph.launch()
    assert (out.item(), graph.edges) == (42, [(0, 1)])


def test_a_batch_keeps_a_descriptor_until_its_launch_is_complete(k, streams):
    driver = pytest.importorskip("cuda.bindings.driver")
    theirs, x = type("Watched", (driver.CUtensorMap,), {})(), settled(ramp())
    alive = weakref.ref(theirs)
    with hold(streams[0]):
        with ox.batch():
            k["mapped"](1, 1, (theirs, None), read=x, stream=streams[0])
            del theirs
        ox.reclaim.sweep()
        assert alive() is not None
    ox.reclaim.drain()
    assert alive() is None


@pytest.mark.gpu
def test_a_descriptor_of_cuda_core_goes_as_its_bytes(k):
    utils = pytest.importorskip("cuda.core.utils")
    x, out = ox.zeros((8, 16), "f4"), ox.empty(1, "u8")
    theirs = utils.StridedMemoryView.from_any_interface(x, stream_ptr=-1).as_tensor_map((4, 8))
    k["mapped"](1, 1, (theirs, out), read=x)
    assert out.item() == x.ptr


def test_programmatic_launches_give_what_plain_ones_do(k, streams):
    x, prepared = settled(ramp()), k["doubled"].prepare(ox.LaunchConfig(1, N, **EARLY))

    def chain():
        k["doubled"](1, N, (x,), stream=streams[0], **EARLY)
        k["doubled"](1, N, (x,), stream=streams[1], **EARLY)
        prepared((x,))

    chain()
    with ox.batch():
        chain()
    with ox.capture() as graph:
        chain()
    graph.launch()
    assert_array_equal(x.to_host(), 512 * ramp())


def test_nvrtc_knows_the_early_start_functions_only_from_their_header():
    code = 'extern "C" __global__ void k() { cudaGridDependencySynchronize(); }'
    with pytest.raises(ox.CompileError, match="cudaGridDependencySynchronize"):
        ox.RawKernel(code, "k").compile()


@pytest.fixture
def started_early(monkeypatch):
    """For each launch that the simulator is given, whether it is a programmatic one."""
    from cuda_oxide_py.simulator.engine import Engine

    found, launch = [], Engine.launch

    def noting(self, stream, function, geometry, arguments):
        found.append(geometry.programmatic)
        return launch(self, stream, function, geometry, arguments)

    monkeypatch.setattr(Engine, "launch", noting)
    return found


@pytest.mark.sim
def test_both_kinds_of_call_and_a_config_ask_for_it(k, started_early):
    x, args = ox.asarray(ramp()), (1.0, 1.0)
    for keywords in {}, EARLY:
        k["doubled"](1, N, (x,), **keywords)
        tile_affine(N // TILE, (x, *args), **keywords)
        tile_affine.prepare(ox.LaunchConfig(N // TILE, **keywords))((x, *args))
    assert started_early == [False] * 3 + [True] * 3


@pytest.mark.sim
def test_in_a_capture_a_launch_overlaps_only_the_call_before_it(k, started_early):
    x, y = ox.asarray(ramp()), ox.asarray(ramp())
    with ox.capture():
        for array in x, x, y, x, x:
            k["doubled"](1, N, (array,), **EARLY)
    assert started_early == [False, True, False, False, True]


@pytest.mark.sim
def test_the_simulator_names_the_instruction_that_it_cannot_run():
    code = 'extern "C" __global__ void k() { asm volatile("cp.async.bulk.commit_group;"); }'
    with pytest.raises(ox.CompileError, match=r"cp\.async\.bulk"):
        ox.RawKernel(f"#include <cuda.h>\nCUtensorMap* unused();\n{code}", "k")(1, 1, ())
