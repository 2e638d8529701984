"""Compiling and loading on a GPU. Kernels are launched with CuPy, so no runtime is involved."""

import re
import shutil

import pytest
from signature_cases import CASES, KERNELS

from cuda_oxide_py.compiler.parameters import Form
from cuda_oxide_py.compiler.signature import parse_signature
from cuda_oxide_py.compiler.source import Source
from cuda_oxide_py.driver.code import Geometry
from cuda_oxide_py.errors import CompileError

cupy = pytest.importorskip("cupy")
if not cupy.cuda.is_available():
    pytest.skip("needs a GPU", allow_module_level=True)

from cuda.bindings import driver, nvrtc  # noqa: E402

from cuda_oxide_py.driver.cuda import modules  # noqa: E402

STORE = 'extern "C" __global__ void k(int* y) { *y = 7; }'
needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")


@pytest.fixture(autouse=True)
def context():
    cupy.cuda.runtime.free(0)


@pytest.fixture
def one_compile(monkeypatch):
    """Fails the test if a signature needs a compile of its own."""
    monkeypatch.setattr(modules, "probe_apart", lambda *_: pytest.fail("a second compile"))


def stored(function):
    out = cupy.zeros(1, cupy.int32)
    function.native((1,), (1,), (out,))
    return int(out.get()[0])


def spelled(function):
    return [str(parameter) for parameter in function.parameters]


def image(kind):
    _, program = nvrtc.nvrtcCreateProgram(STORE.encode(), b"k.cu", 0, [], [])
    arch = f"-arch=sm_{cupy.cuda.Device().compute_capability}".encode()
    nvrtc.nvrtcCompileProgram(program, 1, [arch])
    result = bytearray(getattr(nvrtc, f"nvrtcGet{kind}Size")(program)[1])
    getattr(nvrtc, f"nvrtcGet{kind}")(program, result)
    return bytes(result)


def test_signatures_come_from_the_one_compile_and_match_the_drivers_sizes(one_compile):
    module = modules.compile_module(Source(KERNELS))
    found = [module.function(f"case{i}").parameters for i in range(len(CASES))]
    assert found == [parse_signature(text) for text in CASES]


def test_kernels_are_found_by_name_expression_and_symbol_in_one_compile(one_compile):
    code = """
        namespace n { extern "C" __global__ void inner(int* y) { *y = 1; } }
        __global__ void plain(int* y) { *y = 2; }
        template <class T, int N> __global__ void t(T* y) { *y = N; }
        template __global__ void t<int, 4>(int*);
    """
    source = Source(code, ("-std=c++11",), name_expressions=("t<int, 3>",))
    module = modules.compile_module(source, ("_Z1tIiLi4EEvPT_",))
    found = [module.function(n) for n in ("inner", "_Z5plainPi", "t<int, 3>", "_Z1tIiLi4EEvPT_")]
    assert [stored(function) for function in found] == [1, 2, 3, 4]
    assert [spelled(function) for function in found] == [["int*"]] * 4
    assert module.function("plain") is found[1]


def test_kernels_that_the_search_misses_or_imagines_still_get_signatures():
    code = """
        #if 0
        extern "C" __global__ void absent() {}
        #endif
        #define MAKE(name) extern "C" __global__ void name(int* y) { *y = VALUE; }
        MAKE(made)
        __global__ void twice(int* y) { *y = 5; }
        __global__ void twice(float* y) {}
    """
    module = modules.compile_module(Source(code, ("-DVALUE=6",)))
    found = [module.function(name) for name in ("made", "_Z5twicePi")]
    assert [(stored(f), spelled(f)) for f in found] == [(6, ["int*"]), (5, ["int*"])]
    with pytest.raises(CompileError, match=r"no kernel named 'absent'; .*made"):
        module.function("absent")


def test_source_that_clashes_with_the_probe_falls_back_to_sizes():
    module = modules.compile_module(Source(f"typedef short __half;\n{STORE}"), ("k",))
    assert (stored(module.function("k")), spelled(module.function("k"))) == (7, ["8 bytes"])


def test_a_wrong_kernel_name_raises_when_it_is_asked_for():
    module = modules.compile_module(Source(STORE), ("wrong",))
    with pytest.raises(CompileError, match=r"no kernel named 'wrong'; its kernels are: k$"):
        module.function("wrong")


@pytest.mark.parametrize("backend", ["nvrtc", pytest.param("nvcc", marks=needs_nvcc)])
def test_a_compile_error_shows_the_users_line_and_no_probe(backend):
    code = '\ufeff// one\r\nextern "C" __global__ void k() {\r\n  missing();\r\n}'
    with pytest.raises(CompileError, match=r"mine\.cu\(3\): error: .*missing") as caught:
        modules.compile_module(Source(code, backend=backend, filename="mine.cu"), ("k",))
    assert "__ox" not in str(caught.value)


@needs_nvcc
def test_nvcc_reports_signatures_too(one_compile):
    source = Source(f"#include <cstdio>\nnamespace n {{ {STORE} }}", backend="nvcc")
    function = modules.compile_module(source, ("k",)).function("k")
    assert (stored(function), spelled(function)) == (7, ["int*"])


@needs_nvcc
def test_nvcc_keeps_the_signature_through_a_device_link(one_compile):
    source = Source(f"#include <cstdio>\n{STORE}", ("-dc",), "nvcc")
    function = modules.compile_module(source, ("k",)).function("k")
    assert (stored(function), spelled(function)) == (7, ["int*"])


@pytest.mark.parametrize("backend", ["nvrtc", pytest.param("nvcc", marks=needs_nvcc)])
def test_code_for_sm_90a_runs_on_hopper(backend, one_compile):
    if cupy.cuda.Device().compute_capability != "90":
        pytest.skip("needs Hopper")
    code = f"#ifdef __CUDA_ARCH_FEAT_SM90_ALL\n{STORE}\n#endif"
    function = modules.compile_module(Source(code, ("-arch=sm_90a",), backend)).function("k")
    assert (stored(function), spelled(function)) == (7, ["int*"])


def test_cucomplex_is_translated_with_and_without_a_second_compile():
    code = """#include <cuComplex.h>
        #define MAKE(name) extern "C" __global__ void name(cuComplex*) {}
        MAKE(made)
        extern "C" __global__ void seen(cuComplex*) {}
    """
    module = modules.compile_module(Source(code, translate_cucomplex=True))
    assert spelled(module.function("seen")) == spelled(module.function("made"))
    assert spelled(module.function("seen")) == ["complex<float>*"]


def test_cooperative_groups_compile(one_compile):
    code = """#include <cooperative_groups.h>
        extern "C" __global__ void k(int*) { cooperative_groups::this_grid().sync(); }"""
    module = modules.compile_module(Source(code, enable_cooperative_groups=True))
    assert spelled(module.function("k")) == ["int*"]


def test_a_changed_header_is_compiled_again(tmp_path):
    source = Source("#include <mine.h>\n" + STORE.replace("7", "VALUE"), (f"-I{tmp_path}",))
    for value in (1, 2):
        (tmp_path / "mine.h").write_text(f"#define VALUE {value}")
        assert stored(modules.compile_module(source).function("k")) == value


def test_each_module_has_its_own_variables():
    source = Source(f"__constant__ double table[3];\n{STORE}")
    first, second = modules.compile_module(source), modules.compile_module(source)
    assert first.variable("table")[1] == 24
    assert first.variable("table")[0] != second.variable("table")[0]
    with pytest.raises(CompileError, match="no device variable named 'other'"):
        first.variable("other")


def test_a_function_is_loaded_and_answers_as_cupys_does():
    code = STORE.replace("void", "void __launch_bounds__(128)")
    function = modules.compile_module(Source(code)).function("k")
    _, state = driver.cuFuncIsLoaded(driver.CUfunction(function.handle))
    assert state == driver.CUfunctionLoadingState.CU_FUNCTION_LOADING_STATE_LOADED
    assert function.attributes() == cupy.RawKernel(code, "k").attributes
    assert function.required_cluster is None
    assert function.suggested_block(0) == 128
    assert function.active_blocks(128, 0) > function.active_blocks(128, 40_000) > 0
    function.set_attribute("max_dynamic_shared_size_bytes", 50_000)
    assert function.attributes()["max_dynamic_shared_size_bytes"] == 50_000


def test_cluster_shapes_and_limits_are_reported():
    if int(cupy.cuda.Device().compute_capability) < 90:
        pytest.skip("needs clusters")
    code = STORE + '\nextern "C" __global__ void __cluster_dims__(2, 1, 1) fixed() {}'
    module = modules.compile_module(Source(code))
    free, fixed = module.function("k"), module.function("fixed")
    geometry = Geometry((16, 1, 1), (64, 1, 1))
    assert fixed.required_cluster == (2, 1, 1)
    assert free.largest_cluster(geometry) >= 8
    in_fours = free.active_clusters(geometry._replace(cluster=(4, 1, 1)))
    assert fixed.active_clusters(geometry) > in_fours > 0


def test_a_cubin_loads_with_sizes_for_parameters():
    function = modules.load_module(image("CUBIN")).function("k")
    assert [(p.form, p.size) for p in function.parameters] == [(Form.UNKNOWN, 8)]
    assert stored(function) == 7


def test_ptx_loads_and_bad_ptx_says_why_not():
    ptx = b""".version 7.0
        .target sm_70
        .address_size 64
        .visible .entry k(.param .u64 y, .param .u16 n) { ret; }
    """
    assert spelled(modules.load_module(ptx).function("k")) == ["8 bytes", "2 bytes"]
    with pytest.raises(CompileError, match="newer than the driver"):
        modules.load_module(re.sub(rb"7\.0", b"99.9", ptx))
    with pytest.raises(CompileError, match=r"(?s)does not compile.*line 4"):
        modules.load_module(ptx.replace(b"ret", b"nonsense"))
    with pytest.raises(CompileError, match="truncated"):
        modules.load_module(image("CUBIN")[:500])
