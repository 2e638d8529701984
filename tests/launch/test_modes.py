"""A launch reads and writes what its compiled code does, whatever is declared `const`."""

import numpy as np
import pytest
from kernels import is_opaque, settled
from programs import python

import cuda_oxide_py as ox
from cuda_oxide_py.testing import hold

HELPERS = """
#include <oxide.cuh>
struct Two { int* in; int* out; };
struct Item { int* in; long n; int* out; };
struct Rows { int* in[3]; int* out[3]; };
__device__ int* kept;
__device__ __noinline__ void put(int* p, int v) { *p = v; }
__device__ __noinline__ int take(int* p) { return *p; }
__device__ __noinline__ int* after(int* p) { return p + 1; }
__device__ __noinline__ void move(Two t) { *t.out = *t.in; }
"""
# The modes of `a`, `b` and `c`, and "!" if the launch is opaque.
BODIES = {
    "": "rrr",
    "b[n] = a[n];": "rwr",
    "*(int*)c = 1;": "rrw",
    "atomicAdd(a, *b);": "wrr",
    "*(n ? a : b) = *c;": "wwr",
    "int* p = n ? a : nullptr; if (p) p[n] = *b;": "wrr",
    "b[a[n]] = 1;": "rwr",
    "*(int*)((char*)b + *(long*)a) = 1;": "rwr",
    "put(b, take(a));": "rwr",
    "*after(b) = *a;": "rwr",
    "move(Two{a, b});": "rwr",
    "int* p[] = {a, a + 1, b}; *p[n] = *c;": "wwr",
    "__shared__ int* p; if (!threadIdx.x) p = b; __syncthreads(); p[threadIdx.x] = *a;": "rwr",
    "int* p = a; while (p < a + n && *p) ++p; *b = p - a;": "rwr",
    "*(int*)((size_t)(b + 3) & ~size_t(15)) = (size_t)a % 16;": "rwr",
    "b[a - b] = 1;": "w.r",
    'if (n > 9) printf("%p", a); *b = 1;': "rwr",
    "kept = a;": "wrr!",
    "*(const int**)a = c;": "wrr!",
    "if (n > 9) *kept = *a;": "rrr!",
    "if (n > 9) **(int**)a = 1;": "rrr!",
    "*(n > 9 ? (int*)((size_t)a[1] << 32 | (unsigned)a[0]) : b) = 1;": "rwr!",
    "if (n > 9) *(int*)0x7f0000000000 = *a;": "rrr!",
}
module = ox.RawModule(
    HELPERS
    + "".join(
        f'extern "C" __global__ void k{index}(int* a, int* b, const int* c, int n) {{ {body} }}\n'
        for index, body in enumerate(BODIES)
    )
    + """extern "C" {
__global__ void fields(Two t) { *t.out = *t.in; }
__global__ void items(const Item* each) { *each[blockIdx.x].out = *each[blockIdx.x].in; }
__global__ void tables(int** in, int** out) { *out[blockIdx.x] = *in[blockIdx.x]; }
__global__ void fixed(Rows r) { *r.out[1] = *r.in[2]; }
__global__ void indexed(Rows r) { *r.out[blockIdx.x] = *r.in[blockIdx.x]; }
__global__ void spans(ox::Span<int> in, ox::Span<int> out) { out[in.size - 1] = in[0]; }
__global__ void referred(const int& n, int& out) { out = n + 1; }
}"""
)


@pytest.fixture(autouse=True)
def needs_nvrtc():
    if module.get_function("k0").ptx is None:
        pytest.skip("needs NVRTC")


def ones():
    return settled(np.ones(8, "i4"))


def written(kernel, args, *arrays):
    with ox.trace() as trace:
        kernel(1, 1, args)
    modes = {use.storage: use.mode for use in trace.submissions[-1].uses}
    return [modes[each.storage.id] == "write" for each in arrays]


@pytest.mark.parametrize(("index", "body"), list(enumerate(BODIES)))
def test_modes_come_from_the_code(index, body):
    kernel, expected = module.get_function(f"k{index}"), BODIES[body]
    assert kernel.modes[3] is None
    assert all(
        want in (".", mode[0]) for mode, want in zip(kernel.modes, expected[:3], strict=False)
    )
    with ox.capture():  # Nothing runs, so the arguments need not suit the code.
        assert is_opaque(kernel, ox.empty(8, "i4"), ox.empty(8, "i4"), None, 0) == ("!" in expected)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("fields", lambda a, b: ((a, b),)),
        ("items", lambda a, b: ([(a, 1, b)],)),
        ("tables", lambda a, b: ([a], [b])),
        ("fixed", lambda a, b: (([a] * 3, [b] * 3),)),
        ("spans", lambda a, b: (a, b)),
        ("referred", lambda a, b: (a, b)),
    ],
)
def test_fields_and_items_have_modes_of_their_own(name, arguments):
    kernel, a, b = module.get_function(name), ones(), ones()
    assert written(kernel, arguments(a, b), a, b) == [False, True]
    assert not is_opaque(kernel, *arguments(a, b))


def test_an_index_that_may_mean_either_array_of_a_struct_writes_both():
    a, b = ones(), ones()
    assert written(module.get_function("indexed"), (([a] * 3, [b] * 3),), a, b) == [True, True]


def test_a_reference_is_a_pointer():
    kernel, n, out = module.get_function("referred"), ones(), ones()
    kernel(1, 1, (n[:1], out[1:]))
    assert (out.to_host()[1], kernel.modes) == (2, ("read", "write"))
    assert module.get_function("tables").modes == ("read", "write")


def test_readers_with_no_const_overlap_and_take_a_read_only_view(streams):
    kernel, shared, (a, b, *_) = module.get_function("k1"), ones(), streams
    outputs = ones(), ones()
    with ox.borrow(shared) as lent, hold(a):
        kernel(1, 1, (lent, outputs[0], None, 0), stream=a)
        kernel(1, 1, (lent, outputs[1], None, 0), stream=b)
        b.synchronize()
        with pytest.raises(ox.BorrowError, match="read-only"):
            module.get_function("k2")(1, 1, (None, None, lent, 0))


def test_ox_arg_overrides_the_code():
    a, b = ones(), ones()
    args = ox.arg(a, "write"), ox.arg(b, "read"), None, 0
    assert written(module.get_function("k0"), args, a, b) == [True, False]


def test_autograd_sees_no_write_to_an_input_with_no_const():
    torch = pytest.importorskip("torch")
    if ox.backend() != "cuda":
        pytest.skip("needs a GPU")
    code = 'extern "C" __global__ void twice(float* x, float* y) { *y = 2 * *x; }'
    w = torch.ones(1, device="cuda", requires_grad=True)
    x, y = w.relu(), torch.empty(1, device="cuda")
    ox.RawKernel(code, "twice")(1, 1, (x, y))
    x.sum().backward()
    assert (w.grad.item(), y.item()) == (1, 2)


def test_a_module_from_ptx_gets_its_modes_the_same_way():
    if ox.backend() != "cuda":
        pytest.skip("needs a GPU")
    loaded = ox.RawModule.from_bytes(module.get_function("k1").ptx.encode())
    assert loaded.get_function("k1").modes == ("read", "write", None, None)
    typed = loaded.get_function("k2", "int*, int*, const int*, int")
    assert typed.modes == ("read", "read", "write", None)


def test_denormals_are_flushed_as_by_cupy():
    code = 'extern "C" __global__ void k(float* x) { x[0] = x[1] * x[2]; }'
    assert "mul.ftz.f32" in ox.RawKernel(code, "k").ptx


@pytest.mark.sim
def test_a_simulator_with_no_nvrtc_goes_by_const():
    script = """import sys
sys.modules["cuda.bindings"] = None
import cuda_oxide_py as ox
k = ox.RawKernel('extern "C" __global__ void k(const int* a, int* b, int* c) { *c = *b; }', "k")
print(*k.modes, k.ptx)"""
    assert python("-c", script) == "read write write None\n"
