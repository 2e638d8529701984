"""PyTorch tensors in and out: side streams, autograd, and the types that NumPy lacks."""

import numpy as np
import pytest
from kernels import TILE, N, ramp, settled, tile_copy
from numpy.testing import assert_array_equal
from programs import python

import cuda_oxide_py as ox
from cuda_oxide_py.testing import hold

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.gpu

NARROW = {
    "bfloat16": ox.dtypes.bf16,
    "float8_e4m3fn": ox.dtypes.f8e4m3fn,
    "float8_e5m2": ox.dtypes.f8e5m2,
}


@pytest.fixture(scope="module")
def theirs():
    """Two PyTorch streams, with every PyTorch kernel that runs under a hold loaded."""
    x = uploaded(ramp())
    x.add_(1).mul_(2).fill_(-1)
    torch.add(x, 1, out=torch.empty_like(x))
    torch.cuda.synchronize()
    return [torch.cuda.Stream() for _ in range(2)]


def uploaded(host):
    tensor = torch.from_numpy(host).cuda()
    torch.cuda.synchronize()
    return tensor


def fetched(tensor):
    torch.cuda.synchronize()
    return tensor.detach().cpu().numpy()


def test_an_import_shares_the_address_and_the_layout():
    data = ramp(48).reshape(6, 8)
    tensor = uploaded(data)[1:, 2::3].T
    x = ox.asarray(tensor)
    assert (x.ptr, x.shape, x.strides) == (tensor.data_ptr(), (2, 5), (12, 32))
    assert x.storage.ownership == "foreign"
    assert_array_equal(x.to_host(), data[1:, 2::3].T)


@pytest.mark.parametrize("way", ["bare", "asarray"])
def test_a_tensor_is_ordered_with_a_side_stream_before_and_after(kind, streams, theirs, way):
    tensor = uploaded(ramp())
    with torch.cuda.stream(theirs[0]), hold(theirs[0]):
        x = tensor if way == "bare" else ox.asarray(tensor)
        tensor.add_(1)
        kind.affine(x, 2, 0, stream=streams[0])
        assert not streams[0].query()
    assert_array_equal(fetched(tensor), 2 * (ramp() + 1))
    with torch.cuda.stream(theirs[0]), hold(streams[0]):
        kind.affine(x, 0, 3, stream=streams[0])
        tensor.mul_(2)
        assert not theirs[0].query()
    assert_array_equal(fetched(tensor), 6)


def test_a_launch_with_no_stream_goes_on_pytorchs_current_one(kind, theirs):
    tensor = uploaded(ramp())
    with ox.trace() as trace, torch.cuda.stream(theirs[0]):
        tensor.add_(1)
        kind.affine(tensor, 2, 0)
    assert trace.submissions[0].stream.ptr == theirs[0].cuda_stream
    assert not trace.waits
    assert_array_equal(fetched(tensor), 2 * (ramp() + 1))


def test_pytorchs_current_stream_is_left_as_it_was_found(kind, streams, theirs):
    """Case 8."""
    tensor = uploaded(ramp())
    with torch.cuda.stream(theirs[0]):
        kind.affine(tensor, 1, 1, stream=theirs[1])
        with streams[0]:
            assert torch.cuda.current_stream() == theirs[0]
            with ox.use(read=tensor):
                pass
        ox.zeros(N, "f4", stream=streams[1]).to_torch()
        assert torch.cuda.current_stream() == theirs[0]
    assert_array_equal(fetched(tensor), ramp() + 1)


def test_the_caching_allocator_does_not_get_a_block_that_we_still_read(kind, streams, theirs):
    """Case 3: the block is taken again on its own stream, which the launch never saw."""
    home, side = theirs
    y = settled(0 * ramp())
    with torch.cuda.stream(home):
        tensor = uploaded(ramp())
    address = tensor.data_ptr()
    with hold(streams[0]):
        with torch.cuda.stream(side):
            kind.copy(tensor, y, stream=streams[0])
        del tensor
        ox.reclaim.sweep()
        with torch.cuda.stream(home):
            others = [torch.empty(N, device="cuda").fill_(-1) for _ in range(8)]
        assert address not in [other.data_ptr() for other in others]
        active = torch.cuda.memory_stats()["active_bytes.all.current"]
    assert_array_equal(y.to_host(), ramp())
    ox.reclaim.drain()
    side.synchronize()
    torch.empty(1, device="cuda")  # The allocator looks at its events as it allocates.
    assert torch.cuda.memory_stats()["active_bytes.all.current"] <= active - 4 * N


@pytest.mark.parametrize("way", ["bare", "asarray"])
def test_a_write_bumps_the_version_and_a_read_does_not(kind, way):
    leaf = uploaded(ramp() / N).requires_grad_()
    saved, y = leaf.exp(), settled(ramp())
    x = saved if way == "bare" else ox.asarray(saved)
    kind.copy(x, y)
    saved.sum().backward(retain_graph=True)
    assert_array_equal(fetched(leaf.grad), y.to_host())
    kind.affine(x, 2, 0)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        saved.sum().backward()


def test_fills_copies_and_use_blocks_bump_the_version():
    tensor = uploaded(ramp())
    versions = [tensor._version]
    ox.asarray(tensor)[3:].fill(1)
    versions.append(tensor._version)
    ox.asarray(tensor).copy_from(ramp())
    versions.append(tensor._version)
    with ox.use(write=tensor):
        pass
    versions.append(tensor._version)
    assert (np.diff(versions) > 0).all()


def test_parameters_and_inference_tensors_are_arrays_too(kind):
    parameter = torch.nn.Parameter(uploaded(ramp()))
    with torch.inference_mode():
        out = torch.empty(N, device="cuda")
        kind.copy(parameter, out)
    assert_array_equal(fetched(out), ramp())


@pytest.mark.parametrize("name", NARROW)
def test_narrow_floats_keep_their_type_both_ways(name):
    """Case 17."""
    values = np.tile(np.float32([0, 0.5, -1.5, 6]), N // 4)
    host = torch.from_numpy(values).to(getattr(torch, name))
    x = ox.asarray(host.cuda())
    assert x.dtype == NARROW[name] == ox.asarray(host).dtype == ox.empty(1, host.dtype).dtype
    assert_array_equal(ox.dtypes.to_floats(x.to_host()), values)
    ours = ox.asarray(values, NARROW[name])
    for back in ours.to_torch(), torch.from_dlpack(ours):
        assert (back.dtype, back.data_ptr()) == (host.dtype, ours.ptr)
        assert_array_equal(back.cpu().float().numpy(), values)


def test_both_kinds_of_kernel_take_bfloat16_tensors():
    negate = ox.RawKernel(
        """#include <cuda_bf16.h>
        extern "C" __global__ void negate(__nv_bfloat16* x) {
            x[threadIdx.x] = __float2bfloat16(-__bfloat162float(x[threadIdx.x]));
        }""",
        "negate",
    )
    source = torch.from_numpy(ramp()).bfloat16().cuda()
    target = torch.empty_like(source)
    tile_copy((N // TILE,), (source, target))
    negate((1,), (N,), (target,))
    assert_array_equal(target.cpu().float().numpy(), -ramp())


@pytest.mark.parametrize("way", ["to_torch", "from_dlpack"])
def test_an_export_is_ordered_at_birth_in_life_and_at_death(kind, streams, theirs, way):
    """Case 15."""
    a, b, *_ = streams
    x, seen = settled(ramp()), uploaded(ramp())
    with torch.cuda.stream(theirs[0]), hold(a):
        kind.affine(x, 0, 3, stream=a)
        tensor = x.to_torch() if way == "to_torch" else torch.from_dlpack(x)
        tensor.add_(1)
        kind.affine(x, 2, 0, stream=b)
        tensor.add_(1)
    assert_array_equal(fetched(tensor), 9)
    with hold(theirs[0]):
        with torch.cuda.stream(theirs[0]):
            torch.add(tensor, 1, out=seen)
        del tensor
        kind.affine(x, 0, -1, stream=b)
    assert_array_equal(fetched(seen), 10)
    assert_array_equal(x.to_host(), -1)


def test_an_exported_tensor_comes_back_as_the_same_storage(kind):
    x = ox.asarray(ramp())
    tensor = x.to_torch()
    with ox.trace() as trace:
        kind.affine(tensor[64:], 0, 1)
    [use] = trace.submissions[0].uses
    assert (use.storage, use.start, use.end) == (x.storage.id, 256, 512)
    del x
    ox.reclaim.drain()
    assert_array_equal(fetched(tensor), np.r_[ramp(64), np.ones(64)])


def test_a_tensor_known_only_by_dlpack_is_ordered_after_its_stream(kind, streams, theirs):
    """Case 13."""

    class Opaque:
        def __init__(self, tensor):
            self.__dlpack__, self.__dlpack_device__ = tensor.__dlpack__, tensor.__dlpack_device__

    tensor, y = uploaded(ramp()), settled(ramp())
    with torch.cuda.stream(theirs[0]), hold(theirs[0]):
        tensor.add_(1)
        kind.copy(Opaque(tensor), y, stream=streams[0])
        del tensor
    assert_array_equal(y.to_host(), ramp() + 1)


def test_importing_a_tensor_leaves_a_capture_intact(kind):
    """Case 16."""
    tensor = uploaded(ramp())
    with ox.capture() as graph:
        kind.affine(ox.asarray(tensor), 1, 1)
        kind.affine(tensor, 2, 0)
    graph.launch()
    assert_array_equal(fetched(tensor), 2 * (ramp() + 1))


def test_a_host_tensor_is_uploaded_by_asarray_and_refused_by_a_kernel(kind):
    host = torch.from_numpy(ramp()).reshape(8, 16).T
    assert_array_equal(ox.asarray(host).to_host(), host.numpy())
    assert_array_equal(ox.asarray(torch.tensor([1 + 2j]).conj()).to_host(), [1 - 2j])
    with pytest.raises(ox.ArgumentError, match="device array is needed"):
        kind.affine(torch.from_numpy(ramp()), 1, 1)


def test_tensors_whose_memory_is_not_their_value_are_refused():
    z = uploaded(ramp().view(np.complex64))
    with pytest.raises(ox.ArgumentError, match="resolve_conj"):
        ox.asarray(z.conj())
    with pytest.raises(ox.ArgumentError, match="resolve_neg"):
        ox.asarray(z.conj().imag)


def test_what_pytorch_cannot_hold_is_refused():
    with pytest.raises(ox.ArgumentError, match="negative strides"):
        settled(ramp())[::-1].to_torch()
    with pytest.raises(BufferError, match="tf32"):
        ox.zeros(4, ox.dtypes.tf32).to_torch()


def test_a_cpu_tensor_of_no_axes_is_a_scalar(kind):
    x = torch.ones(128, device="cuda")
    args = x, torch.tensor(3.0), torch.tensor(1.0)
    is_simt = type(kind).__name__ == "Simt"
    kind.kernels["affine"](*[(4,), (32,), (*args, 128)] if is_simt else [(4,), args])
    assert (x == 4).all()


def test_pytorch_may_not_write_a_borrowed_tensor(simt):
    x = torch.ones(128, device="cuda")
    with ox.borrow_mut(x) as lent:
        simt.affine(lent, 2, 0)
    with pytest.raises(ox.BorrowError, match="PyTorch wrote the tensor"), ox.borrow(x):
        x += 1
    with ox.borrow(x[:64]):
        x[64:] += 1


def test_under_the_patch_data_ptr_remembers_its_tensor():
    script = """import pickle, warnings, cuda_oxide_py as ox
ox.testing.patch_cupy(strict=True)
import cupy, torch
k = cupy.RawKernel('extern "C" __global__ void k(float* x) { x[threadIdx.x] += 1; }', "k")
x = torch.zeros(4, 4, device="cuda")
k((1,), (4,), (x.T.data_ptr(),))
k((1,), (4,), (x[1:].data_ptr() + 16,))
print(x.sum(1).tolist(), x._version, type(pickle.loads(pickle.dumps(x.data_ptr()))))
half = x.half()
try:
    k((1,), (4,), (half.data_ptr(),))
except ox.ArgumentError as error:
    print("float16" in str(error))"""
    assert python("-c", script).endswith("[4.0, 0.0, 4.0, 0.0] 0 <class 'int'>\nTrue\n")


def test_an_allocator_that_insists_on_pytorchs_stream_does_not_stop_ours():
    cupy = pytest.importorskip("cupy")

    def insisting(nbytes):
        raise RuntimeError("The current stream set in PyTorch and CuPy must be same")

    with cupy.cuda.using_allocator(insisting):
        assert not ox.zeros(5 << 20, "u1").to_host().any()


def test_memory_that_is_kept_for_the_current_stream_comes_to_need_no_record_stream(
    simt, monkeypatch
):
    calls, record = [], torch.Tensor.record_stream
    monkeypatch.setattr(torch.Tensor, "record_stream", lambda *a: calls.append(record(*a)))
    x = torch.zeros(128, device="cuda")
    for rounds in range(1, 200):
        calls.clear()
        for _ in range(100):
            simt.affine(x, 1, 1)
        if not calls:
            assert (x == 100 * rounds).all()
            return
    pytest.fail("every launch still calls record_stream")
