"""PyTorch traces a plain launch of either kind as an operator that writes what the kernel does."""

import numpy as np
import pytest
from kernels import TILE, tile_affine, tile_copy
from programs import python

import cuda_oxide_py as ox

torch = pytest.importorskip("torch")
pytestmark = [
    pytest.mark.skipif(ox.backend() != "cuda", reason="needs a GPU"),
    pytest.mark.timeout(300),
]
DEVICE = "cuda"

SOURCE = """
struct Step { float* from; float* to; };
__device__ int calls;
#define EACH int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n)
extern "C" {
__global__ void scale(float* x, float* y, float by, int n) { EACH y[i] = by * x[i]; }
__global__ void step(Step s, int n) { EACH s.to[i] = 3 * s.from[i]; }
__global__ void counted(float* x, float* y, int n) { EACH y[i] = 3 * x[i]; calls = n; }
}"""
module = ox.RawModule(SOURCE)
scale, step, counted = map(module.get_function, ("scale", "step", "counted"))


def by_simt(x):
    y, n = torch.empty_like(x), x.numel()
    scale((-(-n // TILE),), (TILE,), (x, y, 3.0, n))
    return y


def by_numpy_scalars(x):
    y = torch.empty_like(x)
    scale((4,), (TILE,), (x, y, np.float32(3), np.int32(x.numel())))
    return y


def by_struct(x):
    y = torch.empty_like(x)
    step(4, TILE, ((x, y), x.numel()))
    return y


def by_tile(x):
    y, grid = torch.empty_like(x), (-(-x.numel() // TILE),)
    tile_copy(grid, (x, y))
    tile_affine(grid, (y, 3.0, 0.0))
    return y


class Model(torch.nn.Module):
    def __init__(self, tripled):
        super().__init__()
        self.tripled = tripled

    def forward(self, x):
        return self.tripled(x + 1) - 2


def ramp(n=4 * TILE):
    return torch.arange(n, dtype=torch.float32, device=DEVICE)


@pytest.fixture(autouse=True)
def afresh():
    yield
    torch.compiler.reset()


@pytest.mark.parametrize("tripled", [by_simt, by_numpy_scalars, by_struct, by_tile])
def test_a_launch_compiles_with_no_break(tripled):
    compiled = torch.compile(Model(tripled), fullgraph=True, backend="aot_eager")
    for n in 4 * TILE, 3 * TILE, 2 * TILE:  # The second size makes the shapes symbolic.
        assert torch.equal(compiled(ramp(n)), 3 * ramp(n) + 1)


@pytest.mark.parametrize("tripled", [by_simt, by_tile])
@pytest.mark.parametrize("strict", [False, True])
def test_a_launch_is_exported(tripled, strict):
    sizes = {"x": {0: torch.export.Dim.AUTO}}
    program = torch.export.export(Model(tripled), (ramp(),), dynamic_shapes=sizes, strict=strict)
    assert torch.equal(program.module()(ramp(2 * TILE)), 3 * ramp(2 * TILE) + 1)


@pytest.mark.filterwarnings("ignore")
def test_the_old_tracer_records_a_launch():
    traced = torch.jit.trace(Model(by_simt), ramp())
    assert torch.equal(traced(2 * ramp()), 6 * ramp() + 1)


def test_fake_tensors_launch_nothing():
    with ox.trace() as trace, torch._subclasses.FakeTensorMode():
        assert by_simt(ramp()).shape == by_tile(ramp()).shape == (4 * TILE,)
        with pytest.raises(ox.ArgumentError, match="writes no module variable"):
            counted(1, 1, (ramp(), ramp(), 1))
    assert not trace.submissions


class Tripled(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return by_simt(x)

    @staticmethod
    def backward(ctx, dy):
        return by_simt(dy.contiguous())


def test_an_autograd_function_compiles_with_its_launches():
    x = ramp().requires_grad_()
    compiled = torch.compile(Model(lambda x: Tripled.apply(x)), fullgraph=True, backend="aot_eager")
    (compiled(x) * ramp()).sum().backward()
    assert torch.equal(x.grad, 3 * ramp())


@pytest.mark.parametrize("why", ["a variable", "an overlap", "a stream"])
def test_what_a_schema_cannot_say_breaks_the_graph(why):
    stream = ox.Stream()

    def tripled(x):
        y = x.clone()
        if why == "a variable":
            counted(4, TILE, (x, y, 4 * TILE))
        elif why == "an overlap":
            scale(4, TILE, (y, y, 3.0, 4 * TILE))
        else:
            scale(4, TILE, (x, y, 3.0, 4 * TILE), stream=stream)
        return y

    assert torch.equal(torch.compile(Model(tripled), backend="aot_eager")(ramp()), 3 * ramp() + 1)
    torch.compiler.reset()
    with pytest.raises(torch._dynamo.exc.Unsupported):
        torch.compile(Model(tripled), fullgraph=True, backend="aot_eager")(ramp())


def test_inductor_and_its_cuda_graphs_take_a_launch_also_from_a_warm_cache(tmp_path):
    script = f"""import torch, cuda_oxide_py as ox
from torch._dynamo.utils import counters
scale = ox.RawKernel({SOURCE!r}, "scale")
@torch.compile(fullgraph=True, mode="reduce-overhead")
def f(x):
    y = torch.empty_like(x)
    scale((1,), (8,), (x + 1, y, 3.0, 8))
    return y - 2
sums = [f(torch.full((8,), float(n), device="cuda")).sum().item() for n in range(4)]
print(sums, counters["inductor"]["fxgraph_cache_hit"], counters["inductor"]["cudagraph_skips"])"""
    settings = {"TORCHINDUCTOR_CACHE_DIR": str(tmp_path), "TORCHINDUCTOR_COMPILE_THREADS": "1"}
    for hits in 0, 1:
        assert python("-c", script, **settings).endswith(f"[8.0, 32.0, 56.0, 80.0] {hits} 0\n")


@pytest.mark.parametrize(
    ("launch", "cause"),
    [
        (lambda: by_simt(ramp().to("meta")), "meta"),
        (lambda: scale(1, 1, (ramp().to_sparse(), ramp(), 1.0, 1)), "sparse_coo"),
        (lambda: torch.vmap(by_simt)(ramp().reshape(4, TILE)), "vmap"),
    ],
)
def test_a_tensor_with_no_memory_is_refused_in_a_line(launch, cause):
    with pytest.raises(ox.ArgumentError, match=cause) as raised:
        launch()
    assert "\n" not in str(raised.value)


def test_a_subclass_that_wraps_other_tensors_is_refused():
    class Sharded(torch.Tensor):
        to_local = None

        @classmethod
        def __torch_dispatch__(cls, *_, **__):
            raise NotImplementedError

    wrapper = torch.Tensor._make_wrapper_subclass(Sharded, (4,), device=DEVICE)
    with pytest.raises(ox.ArgumentError, match=r"wraps other tensors; pass its \.to_local"):
        scale(1, 1, (wrapper, ramp(), 1.0, 1))
