"""A launch that goes as a rewritten graph does all that a plain one does, and nothing else."""

import contextlib

import numpy as np
import pytest
from kernels import N, ramp, settled
from numpy.testing import assert_array_equal
from programs import python

import cuda_oxide_py as ox
from cuda_oxide_py.backends import active
from cuda_oxide_py.driver import work
from cuda_oxide_py.submit import graph_cache, route
from cuda_oxide_py.testing import hold

module = ox.RawModule(
    """extern "C" {
__global__ void note(int* log, int at) {
    extern __shared__ int scratch[];
    scratch[threadIdx.x] = 100 * gridDim.x + blockDim.x;
    if (blockIdx.x + threadIdx.x == 0) log[at] = scratch[0];
}
__global__ void nothing() {}
}"""
)


@pytest.fixture(autouse=True)
def by_graph():
    route.configure("graph")
    yield
    route.configure()


def test_queued_launches_each_keep_their_own_arguments(kind, streams):
    x, expected = settled(0 * ramp()), 0 * ramp()
    with hold(streams[0]):
        for step in range(100):
            kind.affine(x[32 * (step % 4) :][:32], -1, step, stream=streams[0])
            part = expected[32 * (step % 4) :][:32]
            part[:] = step - part
    assert graph_cache.cached_graphs() == 1
    assert_array_equal(x.to_host(), expected)


def test_a_node_is_rewritten_for_any_change_after_equal_launches(streams):
    note, log = module.get_function("note"), settled(np.zeros(2, "i4"))
    for blocks, at in [(1, 0), (1, 0), (1, 1), (1, 1), (2, 1), (1, 0)]:
        log.fill(0)
        note((blocks,), (3,), (log, at), shared_mem=16, stream=streams[0])
        assert log.to_host()[at] == 100 * blocks + 3


def test_one_kernel_on_two_streams_does_not_take_turns(kind, streams):
    x, y = settled(ramp()), settled(ramp())
    with hold(streams[0]):
        kind.affine(x, 2, 0, stream=streams[0])
        kind.affine(y, 3, 0, stream=streams[1])
        assert_array_equal(y.to_host(), 3 * ramp())
    assert graph_cache.cached_graphs() == 2


def test_the_cache_is_bounded_and_a_graph_that_leaves_it_still_runs(streams):
    note, log = module.get_function("note"), settled(np.zeros(300, "i4"))
    for at in range(300):
        note((at + 1,), (at % 7 + 1,), (log, at), shared_mem=32 + at, stream=streams[0])
    assert graph_cache.cached_graphs() == 128
    assert log.to_host().tolist() == [100 * (at + 1) + at % 7 + 1 for at in range(300)]


@pytest.mark.sim
def test_launches_that_a_node_may_not_honour_go_the_plain_way(monkeypatch):
    made, nothing = [], module.get_function("nothing")
    engine, rewrite = active().engine, active().engine.rewrite_node
    monkeypatch.setattr(engine, "rewrite_node", lambda *node: made.append(node) or rewrite(*node))
    nothing.prepare(ox.LaunchConfig(2, 1, cooperative=True))(())
    nothing.prepare(ox.LaunchConfig(2, 1, cluster=2))(())
    nothing((1,), (1,), (), stream=ox.Stream(priority=-1))
    nothing((1,), (1,), (), stream=ox.Stream(context=ox.Device(0).create_context(sms=8)))
    with ox.capture():
        nothing((1,), (1,), ())
    assert made == []
    nothing((1,), (1,), ())
    assert len(made) == 1


@pytest.mark.gpu
def test_pytorchs_profiler_names_the_kernel(simt):
    torch = pytest.importorskip("torch")
    x = torch.zeros(N, device="cuda")
    simt.affine(x, 1, 1)
    with torch.profiler.profile() as profile:
        simt.affine(x, 1, 1)
        torch.cuda.synchronize()
    assert graph_cache.cached_graphs() == 1 and "affine" in [
        event.name for event in profile.events()
    ]


LOOP = """
import cuda_oxide_py as ox
from cuda_oxide_py.submit import graph_cache
count, x = ox.RawKernel('extern "C" __global__ void k(int* x) { *x += 1; }', "k"), ox.zeros(1, "i4")
for step in range(400):
    count((1,), (1,), (x,))
    ox.synchronize()
print(x.to_host()[0], graph_cache.cached_graphs() > 0)
"""


@pytest.mark.parametrize(
    ("settings", "graphs"),
    [
        ({"CUDA_OXIDE_LAUNCH": "auto"}, ox.backend() == "cuda"),
        ({"CUDA_OXIDE_LAUNCH": "auto", "NV_EXAMPLE_INJECTION_PORT": "1"}, False),
    ],
    ids=["alone", "under a tool"],
)
def test_a_kernel_gets_a_graph_by_itself_unless_a_tool_is_watching(settings, graphs):
    assert python("-c", LOOP, **settings) == f"400 {graphs}\n"


@pytest.mark.gpu
def test_no_launch_makes_a_graph_since_that_can_wait_for_the_device(streams, monkeypatch):
    route.configure("auto")
    nothing = ox.RawKernel('extern "C" __global__ void fresh() {}', "fresh")
    nothing.compile()
    monkeypatch.setattr(active(), "create_kernel_graph", lambda _: pytest.fail("made a graph"))
    with hold(streams[0]):
        nothing((1,), (1,), (), stream=streams[0])
        for launch in range(200 * 40):
            nothing((1 + launch // 40,), (1,), (), stream=streams[1])
            if launch % 200 == 0:
                streams[1].synchronize()  # A stream that is behind the host gets no graphs.
    assert graph_cache.cached_graphs() > 0


def test_a_graph_is_not_reused_on_another_stream_while_its_replay_is_pending(streams):
    nothing, note = module.get_function("nothing"), module.get_function("note")
    log = settled(np.zeros(1, "i4"))
    with hold(streams[0]):
        nothing((1,), (1,), (), stream=streams[0])
        graph_cache.forget_graphs()
        note((2,), (3,), (log, 0), shared_mem=16, stream=streams[1])
        assert log.to_host() == 203


@pytest.mark.sim
def test_two_busy_streams_launch_different_graphs(streams, monkeypatch):
    """The simulator's replays never wait for each other, so the test above cannot fail there."""
    nothing, engine, launched = module.get_function("nothing"), active().engine, []
    launch = engine.launch_graph
    monkeypatch.setattr(engine, "launch_graph", lambda *it: launched.append(it[0]) or launch(*it))
    with hold(streams[0]):
        nothing((1,), (1,), (), stream=streams[0])
        graph_cache.forget_graphs()
        nothing((1,), (1,), (), stream=streams[1])
    assert len(set(launched)) == 2


def test_a_reused_graph_takes_a_kernel_with_a_large_stack():
    deep = ox.RawKernel(
        """extern "C" __global__ void deep(int* x) {
            volatile int local[8192];
            for (int i = 0; i < 8192; ++i) local[i] = i + threadIdx.x;
            x[threadIdx.x] = local[x[threadIdx.x]];
        }""",
        "deep",
    )
    x = settled(np.full(4, 8000, "i4"))
    module.get_function("nothing")((1,), (1,), ())
    graph_cache.forget_graphs()
    deep((1,), (4,), (x,))
    assert x.to_host().tolist() == [8000, 8001, 8002, 8003]


def test_an_unknown_setting_is_refused():
    with pytest.raises(ox.DeviceError, match="must be auto, plain or graph; got 'fast'"):
        route.configure("fast")


def on_a_gpu():
    cupy = pytest.importorskip("cupy")
    if ox.backend() != "cuda":
        pytest.skip("needs a GPU")
    return cupy


@pytest.mark.parametrize("where", ["", ", 0, cudaStreamTailLaunch"])
@pytest.mark.parametrize("block", [ox.batch, contextlib.nullcontext])
def test_a_kernel_that_launches_a_child_is_waited_for_with_it(where, block):
    on_a_gpu()
    code = f"""__global__ void child(int* n) {{ __nanosleep(20000); *n += 1; }}
        extern "C" __global__ void parent(int* n) {{ child<<<1, 1{where}>>>(n); }}"""
    parent, count = ox.RawKernel(code, "parent", ("-dc",)), ox.zeros(1, "i4")
    try:
        parent.compile()
    except ox.CompileError as error:
        if "libcudadevrt" not in str(error):
            raise
        pytest.skip("needs libcudadevrt")
    with block():
        for _ in range(150):
            parent(1, 1, (count,))
    assert count.item() == 150


def test_a_recursive_kernel_gets_the_stack_that_is_set_later():
    on_a_gpu()
    script = """import cupy, cuda_oxide_py as ox
k = ox.RawKernel('''__device__ __noinline__ int f(int n) {
    volatile int room[32]; room[n % 32] = n; return n ? f(n - 1) + room[n % 32] : 0; }
extern "C" __global__ void k(int* x, int n) { *x = f(n); }''', "k")
x = ox.zeros(1, "i4")
for _ in range(200): k(1, 1, (x, 1))
cupy.cuda.runtime.deviceSetLimit(cupy.cuda.runtime.cudaLimitStackSize, 16384)
k(1, 1, (x, 60))
print(x.item())"""
    assert python("-c", script, CUDA_OXIDE_LAUNCH="graph") == "1830\n"


def test_a_kernel_with_an_unknown_stack_gets_no_graph_and_no_group():
    code = """__device__ int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); }
        extern "C" __global__ void k(int* x) { *x = f(*x); }"""
    kernel, x = ox.RawKernel(code, "k"), settled(np.full(1, 5, "i4"))
    if kernel.ptx is None:
        pytest.skip("needs NVRTC")
    for _ in range(3):
        with ox.batch():
            for _ in range(8):
                kernel(1, 1, (x,))
    assert (x.item(), graph_cache.cached_graphs()) == (5, 0)


@pytest.mark.parametrize("block", [ox.batch, contextlib.nullcontext])
def test_a_stream_with_an_l2_window_gets_plain_launches(simt, block, monkeypatch):
    x, stream = settled(ramp()), ox.Stream()
    if ox.backend() == "cuda":
        from cuda.bindings import driver

        value, backing = driver.CUstreamAttrValue(), settled(ramp())
        window = value.accessPolicyWindow
        window.base_ptr, window.num_bytes, window.hitRatio = backing.ptr, backing.nbytes, 1
        key = driver.CUstreamAttrID.CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW
        assert not driver.cuStreamSetAttribute(stream.ptr, key, value)[0]
    else:
        monkeypatch.setattr(work, "has_attributes", lambda handle: handle == stream.ptr)

    def graphs_made(on):
        route.configure("graph")
        for _ in range(3):
            with block():
                for _ in range(8):
                    simt.affine(x, 1, 1, stream=on)
        ox.reclaim.drain()
        return graph_cache.cached_graphs()

    graphs_made(stream)  # The sweeper looks at the stream during these.
    assert graphs_made(stream) == 0 < graphs_made(ox.Stream())
    assert_array_equal(x.to_host(), ramp() + 72)
