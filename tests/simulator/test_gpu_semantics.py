"""Where g++ and the host's processor would differ from a GPU. The same tests run on both."""

import numpy as np
import pytest
from library_kernels import KERNEL, evaluate, run, table
from real_compiler import needs_nvrtc

import cuda_oxide_py as ox
from cuda_oxide_py.testing.checks import checking

pytestmark = pytest.mark.filterwarnings("ignore:the device is lost")

ORDER = """
__device__ int next(int& s) { return ++s; }
__device__ int digits(int a, int b, int c = 0) { return 100 * a + 10 * b + c; }
__device__ int& first(int& a, int) { return a; }
template <class T, int N> __device__ T scaled(int& s) { return N * ++s; }
template <class... T> __device__ int forwarded(T... all) { return digits(all...); }
__device__ int deep(int& s, int n) {
    return n ? digits(deep(s, n - 1) % 10, next(s)) / 10 : next(s);
}
constexpr __device__ int twice(int a) { return 2 * a; }
constexpr __device__ int sum(int a, int b) { return a + b; }
struct Counter { int n; __device__ int operator()() { return ++n; } };
struct Bits { unsigned low : 4; };
struct Two {
    int a, b;
    __device__ Two(int a, int b) : a(a), b(b) {}
    __device__ int with(int x, int y) { return digits(a, x, y); }
};
struct Derived : Two { __device__ Derived(int& s) : Two(next(s), next(s)) {} };
__device__ int of_pairs(Two p, Two q) { return digits(p.b, q.a, q.b); }
"""
ORDERED = {
    "float2 v = make_float2(next(s), next(s)); r = digits(v.x, v.y);": 120,
    "r = digits(next(s), next(s), next(s));": 123,
    "r = digits(next(s),\n 7,\n next(s));": 172,
    "r = digits(digits(0, next(s), next(s)), next(s));": 1230,
    "r = digits(s + 5, next(s));": 510,
    "r = digits(next(s), s + 5);": 160,
    "int a[] = {4, 5, 6}; r = digits(a[s++], a[s++], a[s++]);": 456,
    "Two p(next(s), next(s)); r = p.with(next(s), next(s)) + p.b * 1000;": 2134,
    "r = of_pairs(Two(next(s), next(s)), Two(next(s), next(s)));": 234,
    "r = Derived(s).b;": 2,
    "r = digits(scaled<int, 2>(s), scaled<int, 3>(s));": 260,
    "r = forwarded(next(s), next(s));": 120,
    "Counter c{}; r = digits(c(), c());": 120,
    "int a[3] = {}; first(a[next(s)], next(s)) = 9; r = digits(a[0], a[1], a[2]);": 90,
    "r = deep(s, 3);": 34,
    "r = powf(next(s) + 1, next(s) + 1) + 0.5f;": 8,
    "r = digits(atomicAdd(out + 99, 1), atomicAdd(out + 99, 1));": 10,
    "constexpr int n = sum(twice(1), twice(2)); r = sizeof(char[n]);": 6,
    "Bits b[2] = {{3}, {3}}; r = digits(b[next(s) % 2].low, 0 * next(s));": 300,
    "r = (next(s), next(s));": 2,
}


def test_arguments_are_evaluated_from_left_to_right():
    cases = "".join(f"{{ int s = 0, r; {it} out[{i}] = r; }}\n" for i, it in enumerate(ORDERED))
    module = ox.RawModule(code=f"{ORDER}{KERNEL}k(int* out) {{\n{cases}}}")
    (out,) = run(module, "k", 1, np.zeros(100, np.int32))
    assert dict(zip(ORDERED, out.tolist(), strict=False)) == ORDERED


INTEGERS = {
    "signed char": "i1",
    "unsigned char": "u1",
    "short": "i2",
    "unsigned short": "u2",
    "int": "i4",
    "unsigned": "u4",
    "long long": "i8",
    "size_t": "u8",
}


def cast_on_a_gpu(value, dtype):
    """It saturates at 32 bits or more, and then drops the high ones."""
    wide = np.iinfo(f"{dtype.kind}{max(dtype.itemsize, 4)}")
    if np.isnan(value):
        whole = 1 << wide.bits - 1 if 8 in (value.itemsize, dtype.itemsize) else 0
    else:
        whole = max(wide.min, min(wide.max, int(np.clip(value, -1e30, 1e30))))
    return int(np.uint64(whole % 2**64).astype(dtype))


@pytest.mark.parametrize(("real", "dtype"), [("float", "f4"), ("double", "f8")])
def test_a_cast_that_is_out_of_range_saturates(real, dtype):
    sizes = [0.5, 1.5, 200, 300, 7e4, 2.0**31, 3e9, 2.0**32, 5e9, 2.0**63, 1e19, 2.0**64, np.inf]
    x = np.array([np.nan, *sizes, *(-each for each in sizes)], dtype)
    # A cast that the compiler drops must not lend its result to the next one.
    casts = "".join(
        f"{{ unsigned unused = v; {name} to = v; out[{row} * n + t] = to; }}"
        for row, name in enumerate(INTEGERS)
    )
    code = f"""{KERNEL}k(const {real}* x, long long* out) {{
        int t = threadIdx.x, n = blockDim.x; {real} v = x[t]; {casts}
        out[8 * n + t] = __{real}2int_rn(v); out[9 * n + t] = __{real}2ll_rz(v);
    }}"""
    _, out = run(ox.RawModule(code=code), "k", len(x), x, np.zeros((10, len(x)), np.int64))
    for found, kind in zip(out, [*INTEGERS.values(), "i4", "i8"], strict=True):
        values = np.rint(x) if np.shares_memory(found, out[8]) else x
        expected = [cast_on_a_gpu(each, np.dtype(kind)) for each in values]
        assert found.astype(kind).tolist() == expected, kind


@needs_nvrtc
@pytest.mark.parametrize(
    ("code", "options", "words"),
    [
        ("k(float* y, int n) {\nfloat t[n]; *y = t[0]; }", (), r"\(2\).*constant value"),
        ("k(float* y) {\n__shared__ float s = 0; *y = s; }", (), r"\(2\).*initializer not allowed"),
        ("k(float* y) { *y = sqrt(9); }", (), "more than one instance"),
        ("k() {}\n#include <cuda/std/type_traits>", ("-std=c++14",), r"C\+\+ ?17"),
    ],
)
def test_what_no_gpu_compiles_is_refused_in_nvrtcs_words(code, options, words):
    with pytest.raises(ox.CompileError, match=words):
        ox.RawModule(code=KERNEL + code, options=options).get_function("k")


@pytest.mark.sim
def test_a_shared_variable_with_a_constructor_is_no_unwritten_read():
    code = f"""#include <cuda_fp16.h>
    struct Made {{ int n; __device__ Made() {{}} }};
    __shared__ Made outer[2];
    {KERNEL}k(float* y, int from) {{
        __shared__ half s[32]; __shared__ Made made[2];
        s[0] = 1, made[0].n = 2, outer[0].n = 4;
        *y = float(s[0]) + made[from].n + outer[0].n;
    }}"""
    module = ox.RawModule(code=code)
    with checking("all"):
        assert run(module, "k", 1, np.zeros(1, "f4"), 0)[0] == 7
        with pytest.raises(ox.DeviceError, match=r"uninit check.*`made\[1\]`"):
            run(module, "k", 1, np.zeros(1, "f4"), 1)
    ox.testing.reset()


@pytest.mark.sim
@pytest.mark.filterwarnings("ignore:.*cannot see what these pointers reach")
def test_a_table_of_pointers_is_within_bounds_under_the_patch():
    code = f"{KERNEL}k(const float** rows, float* y, int n) {{ y[n] = rows[0][1] + rows[1][2]; }}"
    with ox.testing.patch_cupy(), checking("all"):
        import cupy

        a, b, y = cupy.arange(3, dtype="f4"), cupy.ones(3, "f4"), cupy.zeros(2, "f4")
        rows, kernel = cupy.array([a.data.ptr, b.data.ptr], "u8"), cupy.RawKernel(code, "k")
        kernel((1,), (1,), (rows, y[:1], np.int32(0)))
        assert y.get().tolist() == [2, 0]
        with pytest.raises(ox.DeviceError, match=r"bounds check.*`y\[1\]`"):
            kernel((1,), (1,), (rows, y[:1], np.int32(1)))
            y.get()
    ox.testing.reset()


@pytest.mark.sim
def test_bounds_are_checked_with_no_nvrtc(monkeypatch):
    """The simulator's own tables once counted as variables, which made each launch opaque."""
    monkeypatch.setattr("cuda_oxide_py.simulator.simt.module.compile_for_a_gpu", lambda *_: None)
    kernel = ox.RawKernel(f"{KERNEL}k(short* y) {{ y[threadIdx.x] = 1; }}", "k")
    with checking("bounds"), pytest.raises(ox.DeviceError, match=r"bounds check.*`y\[2\]`"):
        kernel((1,), (3,), (ox.zeros(4, np.int16)[:2],))
        ox.synchronize()
    ox.testing.reset()


def ptx(text, *inputs, output="r"):
    listed = ", ".join(f'"{output}"({each})' for each in inputs)
    return f'[&] {{ auto r = a; asm volatile("{text}" : "={output}"(r) : {listed}); return r; }}()'


def test_inline_ptx_computes_on_integers():
    a, b = np.random.default_rng(0).integers(0, 2**32, (2, 64), np.uint32)
    lane = np.arange(64, dtype=np.uint32) % 32
    larger = "{ .reg .pred p; setp.gt.s32 p, %1, %2; mov.b32 %0, %2; @p mov.b32 %0, %1; }"
    expected = {
        ptx("mov.u32 %0, %%laneid;"): lane,
        ptx("mov.u32 %0, %%lanemask_lt;"): (1 << lane) - 1,
        ptx("mov.u32 %0, %%lanemask_gt;"): ~((2 << lane) - 1),
        ptx("mad.lo.u32 %0, %1, %2, 7;", "a", "b"): a * b + 7,
        ptx("mul.hi.u32 %0, %1, %2;", "a", "b"): a.astype("u8") * b >> 32,
        ptx("bfe.u32 %0, %1, 5, 9;", "a"): a >> 5 & 511,
        ptx("bfe.s32 %0, %1, 8, 8;", "a"): (a >> 8).astype("i1").astype("u4"),
        ptx("bfi.b32 %0, %1, %2, 4, 8;", "a", "b"): b & 0xFFFFF00F | a << 4 & 0xFF0,
        ptx("lop3.b32 %0, %1, %2, 255, 0xEA;", "a", "b"): a & b | 255,
        ptx("prmt.b32 %0, %1, %2, 0x8884;", "a", "b"): b & 255 | (a >> 7 & 1) * 0xFFFFFF00,
        ptx("shl.b32 %0, %1, %2;", "a", "t"): np.where(np.arange(64) < 32, a << lane, 0),
        ptx("shr.s32 %0, %1, 40;", "a"): -(a >> 31),
        ptx("clz.b32 %0, %1;", "t"): [32 - t.bit_length() for t in range(64)],
        ptx(larger, "a", "b"): np.maximum(a.view("i4"), b.view("i4")).view("u4"),
    }
    module = ox.RawModule(code=f"{KERNEL}k{table('unsigned', 'ab', expected)}")
    for text, found in evaluate(module, "k", expected, a, b).items():
        np.testing.assert_array_equal(found, expected[text], text)


def test_inline_ptx_computes_on_floats_and_moves_memory():
    code = r"""k(const float* x, float* y, int* count) {
        __shared__ float4 s[8];
        int t = threadIdx.x;
        unsigned to = __cvta_generic_to_shared(s + t);
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;\n"
                     "cp.async.commit_group;\n" :: "r"(to), "l"(x + 4 * t), "r"(12));
        asm volatile("cp.async.wait_group %0;" :: "n"(0) : "memory");
        float4 v;
        asm volatile("ld.shared.v4.f32 {%0, %1, %2, %3}, [%4];"
                     : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w) : "r"(to));
        asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(v.x));
        asm("fma.rn.f32 %0, %0, 0f40000000, %1;" : "+f"(v.y) : "f"(v.z));
        asm("ld.global.nc.f32 %0, [%1+4];" : "=f"(v.z) : "l"(x));
        asm volatile("st.global.cs.v4.f32 [%0], {%1, %2, %3, %4};"
                     :: "l"(y + 4 * t), "f"(v.x), "f"(v.y), "f"(v.z), "f"(v.w));
        asm volatile("red.release.gpu.global.add.s32 [%0], %1;" :: "l"(count), "r"(t));
    }"""
    x = np.arange(32, dtype="f4").reshape(8, 4) / 8
    _, y, count = run(ox.RawModule(code=KERNEL + code), "k", 8, x, x, np.zeros(1, "i4"))
    columns = 2 ** x[:, 0], 2 * x[:, 1] + x[:, 2], np.full(8, x[0, 1]), np.zeros(8)
    np.testing.assert_allclose(y, np.stack(columns, axis=1), rtol=1e-6)
    assert count == 28
