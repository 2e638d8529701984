"""SIMT kernels on the simulator, run directly and with no streams."""

import ctypes
import platform
import struct
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest
from real_compiler import needs_nvrtc
from signature_cases import CASES, KERNELS

from cuda_oxide_py.compiler import nvrtc, toolkit
from cuda_oxide_py.compiler.signature import parse_signature
from cuda_oxide_py.compiler.source import Source
from cuda_oxide_py.driver.code import Geometry
from cuda_oxide_py.errors import CompileError
from cuda_oxide_py.simulator.arena import arena, as_bytes
from cuda_oxide_py.simulator.function import Fault
from cuda_oxide_py.simulator.simt import compile_module
from cuda_oxide_py.simulator.simt.module import unchecked_modules

GROUPS = "#include <cooperative_groups/reduce.h>\nnamespace cg = cooperative_groups;\n"
POISON = np.array(0xCDCDCDCD, np.uint32).view(np.int32)


def device(values, dtype=np.int32):
    """A NumPy view of a copy of `values` in the arena."""
    values = np.asarray(values, dtype)
    address = arena().reserve(values.nbytes)
    arena().set_valid(address, values.nbytes, True)
    array = as_bytes(address, values.nbytes).view(dtype).reshape(values.shape)
    array[...] = values
    return array


def kernel(parameters, body, before="", **settings):
    code = f'{before}\nextern "C" __global__ void k({parameters}) {{ int t = threadIdx.x; {body} }}'
    return compile_module(Source(code, **settings), ("k",)).function("k")


def run(function, grid, block, *arguments, **geometry):
    def pack(argument):
        if isinstance(argument, np.ndarray):
            return struct.pack("Q", argument.ctypes.data)
        return struct.pack("i", argument) if isinstance(argument, int) else bytes(argument)

    grid, block = ((shape, 1, 1) if isinstance(shape, int) else shape for shape in (grid, block))
    function.run(Geometry(grid, block, **geometry), [pack(argument) for argument in arguments])


def test_the_host_compiler_agrees_with_the_parser_on_signatures():
    module = compile_module(Source(KERNELS))
    found = [module.function(f"case{i}").parameters for i in range(len(CASES))]
    assert found == [parse_signature(text) for text in CASES]


def test_every_thread_of_a_3d_grid_runs_once_with_its_own_indices():
    body = """
        int x = blockIdx.x * blockDim.x + t, y = blockIdx.y * blockDim.y + threadIdx.y;
        int z = blockIdx.z * blockDim.z + threadIdx.z;
        __syncthreads();
        int width = gridDim.x * blockDim.x, height = gridDim.y * blockDim.y;
        out[(z * height + y) * width + x] += 10000 * z + 100 * y + x;
    """
    out = device(np.zeros((8, 9, 10)))
    run(kernel("int* out", body), (2, 3, 4), (5, 3, 2), out)
    z, y, x = np.indices(out.shape)
    assert (out == 10000 * z + 100 * y + x).all()


def test_values_structs_spans_and_rows_arrive_intact():
    function = kernel(
        "char c, Wide w, short s, ox::Rows<const float> m, ox::Span<float> sums",
        "sums[t] = c + w.b + s + sums.size; for (float v : m[t]) sums[t] += v;",
        "#include <oxide.cuh>\nstruct alignas(32) Wide { int a; double b; };",
    )
    matrix, sums = device(np.arange(12).reshape(3, 4), np.float32), device([0] * 3, np.float32)
    rows, span = (
        struct.pack("4q", matrix.ctypes.data, 3, 2, 4),
        struct.pack("2q", sums.ctypes.data, 3),
    )
    run(function, 1, 3, b"\x01", struct.pack("id16x", 0, 0.5), struct.pack("h", -7), rows, span)
    assert (sums == matrix[:, :2].sum(axis=1) - 2.5).all()


def test_a_reduction_in_static_and_dynamic_shared_memory_matches_numpy():
    body = """
        static __shared__ float total;
        part[t] = x[blockIdx.x * blockDim.x + t];
        for (int step = blockDim.x / 2; step; step /= 2) {
            __syncthreads();
            if (t >= step) return;
            part[t] += part[t + step];
        }
        total = part[0];
        atomicAdd(sum, total);
    """
    function = kernel("const float* x, float* sum", body, "extern __shared__ float part[];")
    x, total = device(np.arange(1024), np.float32), device([0], np.float32)
    run(function, 8, 128, x, total, shared_mem=512)
    assert total[0] == x.sum()


def test_shared_memory_starts_poisoned_in_every_block():
    function = kernel("int* out", "__shared__ int s[2]; out[blockIdx.x] = s[t]; s[t] = 1;")
    out = device([0, 0])
    run(function, 2, 1, out)
    assert (out == POISON).all()


def test_attributes_are_those_of_each_kernel_and_instantiation():
    code = """
        __device__ __noinline__ float helper(int i) { __shared__ float s[10]; return s[i]; }
        template <int N> __global__ void __launch_bounds__(2 * N, 1) sized(float* y) {
            __shared__ float tile[N];
            *y = tile[threadIdx.x] + helper(threadIdx.x);
        }
        extern "C" __global__ void __cluster_dims__(2, 1, 1) bare() {}
    """
    module = compile_module(Source(code, name_expressions=("sized<32>", "sized<64>")))
    found = [module.function(name) for name in ("sized<32>", "sized<64>", "bare")]
    assert [f.attributes()["shared_size_bytes"] for f in found] == [168, 296, 0]
    assert [f.attributes()["max_threads_per_block"] for f in found] == [64, 128, 1024]
    assert [f.required_cluster for f in found] == [None, None, (2, 1, 1)]


def test_barriers_count_votes():
    body = """int a = __syncthreads_count(t % 3 == 0), b = __syncthreads_and(t < 99);
        int c = __syncthreads_or(t == 50), d = __syncthreads_and(1); out[t] = {a, b, c, d};"""
    out = device(np.zeros((100, 4)))
    run(kernel("int4* out", body), 1, 100, out)
    assert (out == [34, 0, 1, 1]).all()


def test_warp_operations_follow_their_definitions():
    t = np.arange(64)
    lane, warp = t % 32, t // 32 * 32
    expected = {
        "__shfl_sync(~0u, t, 3, 8)": t // 8 * 8 + 3,
        "__shfl_up_sync(~0u, t, 2, 16)": np.where(t % 16 >= 2, t - 2, t),
        "__shfl_down_sync(~0u, t + 0.5, 5)": np.where(lane < 27, t + 5, t),
        "__shfl_xor_sync(~0u, t, 9)": t ^ 9,
        "__ballot_sync(~0u, t % 32 < 3)": 7,
        "__any_sync(~0u, t == 40) + 2 * __all_sync(~0u, t < 32)": np.where(warp, 1, 2),
        "__match_any_sync(~0u, t % 32 / 4)": 15 << lane // 4 * 4,
        "__reduce_add_sync(~0u, t)": 32 * warp + 496,
        "t % 2 ? __shfl_sync(0xAAAAAAAA, t, 1) : __shfl_sync(0x55555555, t, 2)": warp + 2 - t % 2,
        "t % 32 < 5 ? __activemask() : 0": np.where(lane < 5, 31, 0),
        "cg::reduce(cg::tiled_partition<8>(cg::this_thread_block()), t, cg::greater<int>())": t | 7,
        "cg::tiled_partition<4>(cg::this_thread_block()).meta_group_rank()": t // 4,
    }
    body = "".join(f"out[{64 * i} + t] = {text};" for i, text in enumerate(expected))
    out = device(np.zeros((len(expected), 64)), np.int64)
    run(kernel("long long* out", body, GROUPS), 1, 64, out)
    for row, (text, values) in zip(out, expected.items(), strict=True):
        assert (row == values).all(), text


def test_atomics_lose_no_update_when_threads_are_preempted():
    body = """for (int i = 0; i < 2000; i++) atomicAdd(out, 1);
        atomicMax(out + 1, t); atomicOr_block(out + 2, 1 << t % 5);
        atomicInc((unsigned*)out + 3, 9);
        while (atomicCAS(out + 4, 0, 1)) {}
        int seen = out[5]; __nanosleep(1); out[5] = seen + 1; atomicExch(out + 4, 0);"""
    out = device([0] * 6)
    run(kernel("int* out", body), 2, 32, out)
    assert out.tolist() == [128000, 31, 31, 4, 0, 64]


def test_a_thread_may_spin_on_a_later_block():
    function = kernel("volatile int* f", "if (blockIdx.x == 3) *f = 7; while (!*f) {} f[1] = *f;")
    flag = device([0, 0])
    run(function, 4, 2, flag)
    assert flag[1] == 7


def test_math_and_intrinsics_match_numpy():
    x = np.float32(0.7)
    expected = {
        "sinf(x) + cos(x) + __expf(x)": np.sin(x) + np.cos(x) + np.exp(x),
        "pow(x, 2) + pow(2.f, x) + sqrt(9.) + fmax(x, 1.f)": x**2 + 2**x + 4,
        "rsqrtf(x) + sinpif(x) + cospi(x)": x**-0.5 + np.sin(np.pi * x) + np.cos(np.pi * x),
        "min(3, 4u) + max(x, 0.1) + abs(-x) + sizeof(exp(x))": 7 + 2 * x,
        "__popc(0xF0F) + __clz(1) + __ffs(8) + __brev(1u << 30)": 8 + 31 + 4 + 2,
        "__float2int_rn(2.5f) + __float2int_rd(-x) + __float2uint_rz(-x - 1)": 1,
        "__float2int_rz(1e20f * x)": 2**31 - 1,
        "__umulhi(1u << 31, 6) + __byte_perm(0x0102, 0x03, 0x2224)": 6,
        "__float_as_int(x)": x.view(np.int32),
    }
    out = device([0] * len(expected), np.float64)
    body = "".join(f"out[{i}] = {text};" for i, text in enumerate(expected))
    run(kernel("double* out, float x", body), 1, 1, out, x.tobytes())
    np.testing.assert_allclose(out, list(expected.values()), rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("half", np.float16),
        ("__nv_bfloat16", ml_dtypes.bfloat16),
        ("__nv_fp8_e4m3", ml_dtypes.float8_e4m3fn),
        ("__nv_fp8_e5m2", ml_dtypes.float8_e5m2),
    ],
)
def test_small_floats_convert_like_numpy_for_every_value_and_midpoint(name, dtype):
    size = np.dtype(dtype).itemsize
    every = np.arange(256**size).astype(f"u{size}").view(dtype)
    function = kernel(
        f"const {name}* a, float* wide, const float* b, {name}* narrow",
        f"t += blockIdx.x * blockDim.x; wide[t] = float(a[t]); narrow[t] = {name}(b[t]);",
        "#include <cuda_fp8.h>",
    )
    with np.errstate(all="ignore"):
        exact = every.astype(np.float32)
        middles = np.nan_to_num(exact / 2 + np.roll(exact, 1) / 2, posinf=0, neginf=0)
    wide, narrow = device(np.zeros(every.size), np.float32), device(np.zeros(every.size), dtype)
    run(function, every.size // 256, 256, device(every, dtype), wide, device(middles, "f4"), narrow)
    np.testing.assert_array_equal(wide, exact)
    assert narrow.tobytes() == middles.astype(dtype).tobytes()


def test_half_arithmetic_rounds_to_half():
    body = """half2 v = __hfma2(x[t], x[t], __float2half2_rn(1)); x[t] = v;
        atomicAdd(sum, __shfl_xor_sync(3, v.x, 1) > half(2) ? hsqrt(v.y) : __float2half(0));"""
    start = np.array([[0.1, 2], [3.3, 300]], np.float16)
    x, total = device(start, np.float16), device([0], np.float16)
    run(kernel("half2* x, half* sum", body, "#include <cuda_fp16.h>"), 1, 2, x, total)
    with np.errstate(over="ignore"):
        assert (x == (start.astype(float) ** 2 + 1).astype(np.float16)).all()
    assert total[0] == np.sqrt(np.float16(5))


@pytest.mark.parametrize(
    ("header", "element", "result", "translate"),
    [
        ("cupy/complex.cuh", "complex<float>", "exp(log(v * v)) / conj(v) + abs(v)", False),
        *(
            (
                "cuComplex.h",
                "cuComplex",
                "cuCaddf(cuCdivf(cuCmulf(v, v), cuConjf(v)), make_cuComplex(cuCabsf(v), 0))",
                translate,
            )
            for translate in (False, True)
        ),
    ],
)
def test_complex_numbers_match_numpy(header, element, result, translate):
    start = np.array([1 + 2j, -3 + 0.5j], np.complex64)
    z = device(start, np.complex64)
    body = f"__shared__ {element} s[2]; auto v = s[t] = z[t]; z[t] = {result};"
    run(
        kernel(f"{element}* z", body, f"#include <{header}>", translate_cucomplex=translate),
        1,
        2,
        z,
    )
    np.testing.assert_allclose(z, start**2 / start.conj() + abs(start), rtol=1e-5)


def test_printf_reaches_standard_output(capsys):
    run(kernel("", 'printf("%d of %.1f\\n", t, 2.0f); printf("done\\n");'), 1, 2)
    assert capsys.readouterr().out == "0 of 2.0\ndone\n1 of 2.0\ndone\n"


def test_each_module_has_its_own_variables():
    source = Source("""
        struct Step { int by; __device__ Step() {} };
        __device__ int counter = 5;
        __constant__ Step steps[3];
        extern "C" __global__ void k() { counter += steps[2].by; }
    """)
    first, second = compile_module(source), compile_module(source)
    address, size = first.variable("steps")
    as_bytes(address, size).view(np.int32)[:] = [1, 2, 3]
    run(first.function("k"), 1, 2)
    counters = [ctypes.c_int.from_address(m.variable("counter")[0]) for m in (first, second)]
    assert [counter.value for counter in counters] == [11, 5]
    with pytest.raises(CompileError, match="no device variable named 'k'"):
        first.variable("k")


def test_kernels_are_found_by_plain_name_expression_and_symbol():
    code = """
        #define MAKE(name, value) extern "C" __global__ void name(int* y) { *y = value; }
        MAKE(made, 1)
        namespace n { MAKE(inner, 2) }
        template <class T, int N> __global__ void t(T* y) { *y = N; }
        template __global__ void t<int, 4>(int*);
        __global__ void twice(int* y) { *y = 5; }
        __global__ void twice(float* y) {}
        __device__ void helper(int*) {}
    """
    module = compile_module(Source(code, name_expressions=("t<int, 3>",)), ("wrong<1>",))
    out = device([0])
    for value, name in enumerate(
        ["made", "inner", "t<int, 3>", "_Z1tIiLi4EEvPT_", "_Z5twicePi"], 1
    ):
        run(module.function(name), 1, 1, out)
        assert out[0] == value
    for name in ("wrong<1>", "helper", "_Z6helperPi", "t<int, 9>", "twice", ""):
        with pytest.raises(CompileError, match=r"no kernel named .* made"):
            module.function(name)


def test_options_apply_and_a_changed_header_is_compiled_again(tmp_path):
    options = (
        "-DUNITS=1",
        "-D",
        "TENS=20",
        f"--include-path={tmp_path}",
        "--std=c++11",
        "-use_fast_math",
    )
    before = "#include <mine.h>\n#include <cuda_fp8.h>\n"
    out = device([0])
    for value in (300, 400):
        (tmp_path / "mine.h").write_text(f"#define B {value}")
        body = "*y = UNITS + TENS + B + (__cplusplus != 201103L);"
        run(kernel("int* y", body, before, options=options), 1, 1, out)
        assert out[0] == value + 21


@needs_nvrtc
def test_c_headers_exist_only_for_nvcc():
    out = device([0])
    run(
        kernel(
            "int32_t* y",
            "*y = uint(INT_MAX);",
            "#include <stdint.h>\n#include <limits.h>",
            backend="nvcc",
        ),
        1,
        1,
        out,
    )
    assert out[0] == 2**31 - 1
    with pytest.raises(CompileError, match=r'open source file "stdint\.h"'):
        kernel("", "", "#include <stdint.h>")


def test_a_grid_sync_needs_a_cooperative_launch_and_all_blocks():
    body = """__shared__ int own; own = blockIdx.x; if (own == leaver) return;
        cg::grid_group grid = cg::this_grid(); int i = grid.thread_rank();
        x[i] = i; grid.sync(); y[i] = x[grid.size() - 1 - i] + 1000 * own;"""
    function = kernel("int* x, int* y, int leaver", body, GROUPS)
    x, y = device([0] * 200), device([0] * 200)
    run(function, 5, 40, x, y, -1, cooperative=True)
    assert (y == np.arange(200)[::-1] + np.arange(200) // 40 * 1000).all()
    with pytest.raises(Fault, match="needs a cooperative launch"):
        run(function, 5, 40, x, y, -1)
    with pytest.raises(Fault, match="a grid sync can never complete"):
        run(function, 5, 40, x, y, 2, cooperative=True)


def test_blocks_of_a_cluster_read_each_others_shared_memory():
    body = """__shared__ int own; own = blockIdx.x; auto cluster = cg::this_cluster();
        cluster.sync();
        int next = (cluster.block_rank() + 1) % cluster.num_blocks();
        y[blockIdx.x] = *cluster.map_shared_rank(&own, next);
        cluster.sync();"""
    y = device([0] * 2000)
    run(kernel("int* y", body, GROUPS), 2000, 3, y, cluster=(4, 1, 1))
    assert (y == np.roll(np.arange(2000).reshape(-1, 4), -1, axis=1).ravel()).all()


FAULTS = {
    "p[10] = 1;": "a write of 4 bytes .* out of bounds",
    "*p = p[-1];": "a read of 4 bytes .* out of bounds",
    "p[1 << 30] = 1;": "out of bounds",
    "atomicAdd(p + 10, 1);": "out of bounds",
    "memset(p, 0, 41);": "a write of 41 bytes",
    "*(Big*)p = *(Big*)(p + 1);": "a read of 40 bytes",
    "*p = *freed;": "already freed",
    "*(int*)(size_t)*p = 1;": "null pointer",
    "*(int*)(0x123456780000 + *p) = 1;": "wild pointer",
    "((void (*)())(size_t)*p)();": "wild pointer",
    "*(float4*)(p + 1) = {};": "misaligned",
    "p[1] /= *p;": r"division by zero at kernel\.cu:\d+",
    "p[1] = (p[0] - 2147483647 - 1) / (p[2] - 1);": "division overflows",
    "int a[4] = {}; a[*p + 4] = 1; *p = a[p[1]];": r"out of bounds of 'int \[4\]'",
    "__shared__ int s[4]; int* volatile q = s; q[500] = 1;": "block's shared memory",
    "extern __shared__ int d[]; d[2] = 1;": "block's shared memory",
    "for (int* volatile q = table;; q++) *q = 1;": "module's variables",
    "*p = deeper(p);": "stack overflows",
    "assert(*p == 1);": r"assertion `\*p == 1` failed",
    "__trap();": "__trap",
    "__syncwarp(1);": "lane 2 is not in its own warp mask",
}


@pytest.fixture(scope="module")
def faulty():
    before = """struct Big { int a[10]; };
        __device__ int table[4];
        __device__ int deeper(volatile int* p) { return *p ? 0 : deeper(p) * 3 + *p; }"""
    cases = "".join(f"case {i}: {{ {text} }} break;\n" for i, text in enumerate(FAULTS))
    body = f"__syncthreads(); if (blockIdx.x == 1 && t == 2) switch (which) {{ {cases} }} p[9]++;"
    return kernel("int* p, int* freed, int which", body, before)


@pytest.mark.parametrize(("which", "cause"), list(enumerate(FAULTS.values())), ids=list(FAULTS))
def test_a_fault_names_kernel_block_and_thread_and_the_next_launch_works(faulty, which, cause):
    if cause == "division overflows" and platform.machine() != "x86_64":
        pytest.skip("only x86 traps there")
    freed = device([0])
    arena().release(freed.ctypes.data, 4)
    where = r"kernel 'k', block \(1, 0, 0\), thread \(2, 0, 0\): "
    with pytest.raises(Fault, match=f"{where}.*{cause}"):
        run(faulty, 2, 4, device([0] * 10), freed, which, shared_mem=8)
    p = device([0] * 10)
    run(faulty, 2, 4, p, freed, -1)
    assert p[9] == 8


def test_threads_that_wait_for_each_other_at_different_barriers_fault():
    with pytest.raises(Fault, match=r"thread \(0, 0, 0\): __syncthreads\(\) can never complete"):
        run(kernel("", "if (t) __syncwarp(); else __syncthreads();"), 1, 32)


@pytest.mark.parametrize("body", ["for (;;) {}", "while (t < 9) t ^= 1;", "for (;;) __syncwarp();"])
def test_an_endless_loop_faults(body, monkeypatch):
    monkeypatch.setenv("CUDA_OXIDE_SIM_TIMEOUT", "0.05")
    with pytest.raises(Fault, match="loop for ever"):
        run(kernel("", body), 2, 2)


def test_launches_and_faults_work_from_any_thread(faulty):
    p = device([0] * 10)
    wild = list(FAULTS.values()).index("wild pointer")
    with ThreadPoolExecutor(3) as pool:
        good = [pool.submit(run, faulty, 2, 4, p, p, -1) for _ in range(20)]
        bad = pool.submit(run, faulty, 2, 4, device([0] * 10), p, wild)
    assert [future.exception() for future in good] == [None] * 20
    assert isinstance(bad.exception(), Fault)
    assert p[9] == 160


@needs_nvrtc
@pytest.mark.parametrize(
    ("before", "body", "cause"),
    [
        ("", 'asm volatile("pmevent 1;");', r"kernel\.cu:2: .* cannot run inline PTX \(pmevent\)"),
        ("", "texCubemap<float>(0, 0, 0, 0);", r"cannot run cube maps .*\(texCubemap\)"),
        ("", "*(volatile int*)malloc(4) = 1;", "device heap allocation"),
        ("#include <mma.h>", "", r"kernel\.cu:1:.* no header mma\.h"),
        ("__device__ int elsewhere();", "elsewhere();", "Unresolved extern function"),
        ("", "__shared__ volatile char s[49153]; s[t] = 0;", "too much shared data"),
        ("__device__ int a; __device__ int b = a;", "", "dynamic initialization is not supported"),
    ],
)
def test_what_cannot_run_is_refused_by_name(before, body, cause):
    with pytest.raises(CompileError, match=cause):
        kernel("", body, before)


@needs_nvrtc
def test_an_unknown_option_is_refused_by_name():
    with pytest.raises(CompileError, match="option -fplugin"):
        kernel("", "", options=("-fplugin=x",))


@needs_nvrtc
def test_a_compile_error_shows_the_users_line_in_windows_text():
    code = '\ufeff// one\r\nextern "C" __global__ void k() {\r\n  missing();\r\n}'
    with pytest.raises(CompileError) as caught:
        compile_module(Source(code, filename="mine.cu"), ("k",))
    assert 'mine.cu(3): error: identifier "missing"' in str(caught.value)
    assert "\n    missing();" in str(caught.value)
    assert "__ox" not in str(caught.value)


@needs_nvrtc
def test_with_no_nvrtc_a_kernel_runs_and_is_counted_as_unchecked(monkeypatch):
    def missing():
        raise CompileError("NVRTC is missing")

    before, out = unchecked_modules(), device([0])
    kernel(
        "int* y", "*y = 6;", options=("--Ofast-compile=max",) * (nvrtc.identity()[:2] >= [12, 9])
    )
    assert unchecked_modules() == before
    monkeypatch.setattr(nvrtc, "identity", missing)
    run(kernel("int* y", "*y = 7;"), 1, 1, out)
    assert (out[0], unchecked_modules()) == (7, before + 1)
    with pytest.raises(CompileError, match=r"kernel\.cu:2: error: 'missing'.*\n.*missing\(\);"):
        kernel("", "missing();")
    with pytest.raises(CompileError, match=r"kernel\.cu:2: .* launches from device code"):
        kernel("", "k<<<1, 1>>>();")
    with pytest.raises(CompileError, match="49153 bytes"):
        kernel("", "__shared__ volatile char s[49153]; s[t] = 0;")
    with pytest.raises(CompileError, match=r"no definition of elsewhere\(\)"):
        kernel("", "elsewhere();", "__device__ int elsewhere();")
    with pytest.raises(CompileError, match="constant initializer"):
        kernel("", "", "__device__ int a; __device__ int b = a;")
    with pytest.raises(CompileError, match="option '-fplugin=x'"):
        kernel("", "", options=("-fplugin=x",))


@needs_nvrtc
def test_a_header_that_only_this_machine_lacks_is_no_refusal(monkeypatch):
    monkeypatch.setattr(toolkit, "cuda_headers", lambda major: [])
    before, out = unchecked_modules(), device([0])
    run(
        kernel("int* y", "*y = 1 + sizeof(curandState) / 99;", "#include <curand_kernel.h>\n"),
        1,
        1,
        out,
    )
    assert (out[0], unchecked_modules()) == (1, before + 1)
    with pytest.raises(CompileError, match=r'open source file "nowhere\.h"'):
        kernel("", "", "#include <nowhere.h>")
