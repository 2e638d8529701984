"""Both kinds of kernel under PyTorch's compiler and graphs, and PyTorch under our blocks."""

import gc

import pytest
from kernels import N, ramp, settled
from numpy.testing import assert_array_equal
from programs import ROOT, python

import cuda_oxide_py as ox
from cuda_oxide_py.testing import hold

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.gpu


def on_device(host):
    return torch.from_numpy(host).cuda()


COLD = """
import cuda_oxide_py as ox
import torch
from kernels import simt_module, tile_affine

scale = ox.RawKernel(simt_module.code, "affine")

def f(x):
    y = x + 1
    scale((4,), (32,), (y, 2.0, 0.0, 128))
    tile_affine((4,), (y, 1.0, 1.0))
    return y * ox.full(128, 2, "f4").to_torch()
"""


def run_cold(code):
    return python("-c", COLD + code, cwd=ROOT / "tests").splitlines()[-1]


def test_a_compiled_function_launches_kernels_that_have_never_run():
    code = "print(torch.compile(f)(torch.ones(128, device='cuda')).unique().tolist())"
    assert run_cold(code) == "[10.0]"


def test_a_capture_can_be_where_the_runtime_and_the_kernels_first_run():
    code = """
x, graph = torch.ones(128, device="cuda"), torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    y = f(x)
x += 1
graph.replay()
print(y.unique().tolist())"""
    assert run_cold(code) == "[14.0]"


def test_pytorch_with_no_c_exchange_api_takes_the_same_path():
    code = """
del torch.Tensor.__dlpack_c_exchange_api__
x, graph = torch.ones(256, device="cuda"), torch.cuda.CUDAGraph()
assert ox.asarray(x[::2]).strides == (8,) and ox.asarray(x.bfloat16()).dtype == ox.dtypes.bf16
with ox.capture() as ours:
    tile_affine((4,), (x[128:], 1.0, 1.0))
ours.launch()
assert x._version > 0
z = torch.view_as_complex(x.reshape(-1, 2))
for refused in z.conj(), z.conj().imag, x.to_sparse():
    try:
        ox.asarray(refused)
    except ox.ArgumentError:
        continue
    raise AssertionError(refused)
print(f(x[128:]).unique().tolist())"""
    assert run_cold(code) == "[14.0]"


def test_a_graphed_callable_has_our_kernels_in_both_directions(kind):
    class Double(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            y = torch.empty_like(x)
            kind.add(x, x, y)
            return y

        backward = staticmethod(lambda ctx, dy: Double.forward(ctx, dy.contiguous()))

    example = torch.zeros(N, device="cuda", requires_grad=True)
    graphed = torch.cuda.make_graphed_callables(lambda x: Double.apply(x * x), (example,))
    x = on_device(ramp()).requires_grad_()
    y = graphed(x)
    y.sum().backward()
    assert_array_equal(y.detach().cpu(), 2 * ramp() ** 2)
    assert_array_equal(x.grad.cpu(), 4 * ramp())


@pytest.fixture(scope="module")
def warm():
    """Loads what the tests run under a hold."""
    x = on_device(ramp())
    torch.mul(x, 2, out=x).add_(1)
    torch.cuda.synchronize()


def test_pytorch_works_on_the_stream_of_a_use_block(kind, streams, warm):
    x, y, (a, b, *_) = settled(ramp()), settled(ramp()), streams
    with hold(a):
        kind.affine(x, 0, 3, stream=a)
        with ox.use(read=x, write=y, stream=b):
            assert torch.cuda.current_stream().cuda_stream == b.ptr
            torch.mul(x.to_torch(), 2, out=y.to_torch())
        assert torch.cuda.current_stream() == torch.cuda.default_stream()
    assert_array_equal(y.to_host(), 6)


@pytest.mark.parametrize("held", ["theirs", "ours"])
@pytest.mark.parametrize("default", [False, True], ids=["side stream", "default stream"])
def test_tensors_that_a_use_block_does_not_name_keep_their_order(streams, warm, default, held):
    theirs, x = torch.cuda.default_stream() if default else torch.cuda.Stream(), on_device(ramp())
    torch.cuda.synchronize()
    with torch.cuda.stream(theirs), hold(theirs if held == "theirs" else streams[0]):
        x.add_(1)
        with ox.use(stream=streams[0]):
            torch.mul(x, 2, out=x)
        x.add_(1)
    torch.cuda.synchronize()
    assert_array_equal(x.cpu(), 2 * ramp() + 3)


def test_two_use_blocks_keep_the_order_of_a_tensor_that_neither_names(streams, warm):
    x = on_device(ramp())
    with hold(streams[0]):
        with ox.use(stream=streams[0]):
            x.add_(1)
        with ox.use(stream=streams[1]):
            torch.mul(x, 2, out=x)
        assert not streams[1].query()
    assert_array_equal(x.cpu(), 2 * ramp() + 2)


def test_autograd_can_return_to_a_stream_that_has_been_dropped():
    x, handles = on_device(ramp()).requires_grad_(), set()
    for _ in range(8):
        with ox.use(stream=ox.Stream()) as stream:
            handles.add(stream.ptr)
            loss = (x * 2).sum()
        del stream
        ox.reclaim.drain()
        loss.backward()
    assert len(handles) <= 2
    assert_array_equal(x.grad.cpu(), 16)


def doubled_by_triton(x):
    from triton_kernel import double

    y = torch.empty_like(x)
    double[(1,)](x, y, N)
    return y


@pytest.mark.parametrize("way", ["torch=True", "use"])
def test_a_capture_records_pytorch_cublas_and_triton_and_owns_their_memory(kind, streams, way):
    pytest.importorskip("triton")
    x, y, identity = settled(ramp()), settled(ramp()), torch.eye(N, device="cuda")
    with ox.capture(read=identity, torch=way != "use") as graph:
        kind.affine(x, 1, 1)
        with ox.use(read=x) if way == "use" else ox.current_context():
            result = doubled_by_triton((identity @ (x.to_torch() + 1)[:, None]).flatten())
        kind.copy(result, y)
    assert graph.edges == [(0, 1), (1, 2)]
    gc.collect()
    torch.cuda.empty_cache()
    others = [torch.full((N,), -1.0, device="cuda") for _ in range(32)]
    for replays in 1, 2:
        with hold(streams[0]) if replays == 2 else ox.current_context():
            graph.launch(streams[0])
            seen = result.clone()
        assert_array_equal(seen.cpu(), 2 * (ramp() + replays + 1))
    assert_array_equal(y.to_host(), 2 * (ramp() + 3))
    assert_array_equal(torch.stack(others).cpu(), -1)


def test_pytorch_code_is_recorded_unless_the_capture_says_not():
    x = on_device(ramp())
    with ox.capture() as graph:
        x.add_(1)
    assert [node.kind for node in graph.nodes] == ["foreign"]
    with ox.capture(torch=False) as graph:
        x.add_(1)
    assert graph.nodes == []
    assert_array_equal(x.cpu(), ramp() + 1)


@pytest.mark.parametrize("export", [ox.Tensor.to_torch, ox.Tensor.to_cupy])
def test_a_graph_over_an_export_of_a_slice_is_refused_only_after_a_resize(simt, export):
    tensor = torch.ones(2 * N, device="cuda")
    half = export(ox.asarray(tensor)[N:])
    with ox.capture() as graph:
        simt.add(half, half, half)
    graph.launch()
    assert tensor.tolist() == [1] * N + [2] * N
    tensor.resize_(1 << 20)
    with pytest.raises(ox.ArgumentError, match="resized"):
        graph.launch()


def test_a_resized_tensor_is_refused_by_its_views_and_graphs(simt):
    tensor = torch.zeros(256, device="cuda")
    view = ox.asarray(tensor)
    with ox.capture() as graph:
        simt.affine(tensor, 0, 1)
    tensor.resize_(1 << 20)
    successor = torch.full((256,), 7.0, device="cuda")
    calls = graph.launch, view.to_host, view.to_cupy, lambda: view[:4].fill(1), lambda: view.ptr
    for call in calls:
        with pytest.raises(ox.ArgumentError, match="resized"):
            call()
    simt.affine(tensor, 0, 2)
    assert (successor == 7).all() and (tensor == 2).all()


def test_a_graph_replays_a_tensor_that_came_to_it_through_cupy(simt):
    tensor = torch.zeros(N, device="cuda")
    array = ox.asarray(tensor).to_cupy()
    with ox.capture() as graph:
        simt.affine(array, 0, 1)
    graph.launch()
    assert (tensor == 1).all()


def test_streams_and_events_pass_both_ways(simt, streams):
    import cupy

    x, side = settled(ramp()), torch.cuda.Stream()
    assert streams[0].to_torch().cuda_stream == streams[0].to_cupy().ptr == streams[0].ptr
    with ox.use(stream=cupy.cuda.Stream.null) as legacy:
        assert legacy.to_torch() == torch.cuda.default_stream() and legacy.to_cupy().ptr == 0
    with torch.cuda.stream(side), ox.trace() as trace:
        simt.affine(x, 2, 0, stream=torch.accelerator.current_stream())
    assert trace.submissions[0].stream.ptr == side.cuda_stream
    for event in torch.Event("cuda"), torch.cuda.Event():
        streams[1].wait(event)  # It has not been recorded, so there is nothing to wait for.
        streams[1].synchronize()
        with hold(side):
            event.record(side)
            streams[1].wait(event)
            assert not streams[1].query()


def test_triton_takes_our_tensor(streams):
    kernel = pytest.importorskip("triton_kernel").double
    x, y = settled(ramp()), settled(ramp())
    kernel[(1,)](x, y, N)
    assert_array_equal(y.to_host(stream=streams[0]), 2 * ramp())


def test_a_process_survives_hundreds_of_captures_of_pytorchs_work():
    """PyTorch numbers its pools, and its `memory_snapshot` frees a number that is over 256."""
    code = """
x = torch.zeros(4, device="cuda")
for _ in range(200):
    with ox.capture(write=x) as graph:
        x += 1
    graph.launch()
del graph
ox.reclaim.drain()
print(x.tolist())"""
    output = python("-c", COLD + code, cwd=ROOT / "tests", PYTHONMALLOC="debug")
    assert output.splitlines() == [str([200.0] * 4)]


def test_a_graph_with_none_of_pytorchs_work_is_not_ordered_with_its_stream(kind, streams):
    x = settled(ramp())
    with ox.capture(torch=True) as graph:
        kind.affine(x, 2, 0)
    with ox.trace() as trace:
        graph.launch(streams[0])
    assert not trace.waits
