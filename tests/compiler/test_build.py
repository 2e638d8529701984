"""Code, fields, variables and special targets, from NVIDIA's compilers. None needs a GPU."""

import re
import shutil
import struct
from functools import partial

import pytest
from programs import python
from struct_cases import FIRST_PARAMETERS, NAMED, STRUCTS, UNLISTED, VARIABLES, outline

from cuda_oxide_py.compiler import build, fields, images, nvrtc, signature, toolkit
from cuda_oxide_py.compiler.build import compile_source
from cuda_oxide_py.compiler.names import demangle
from cuda_oxide_py.compiler.source import Source
from cuda_oxide_py.errors import CompileError

pytest.importorskip("cupy")

needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
BACKENDS = ["nvrtc", pytest.param("nvcc", marks=needs_nvcc)]
WGMMA = 'extern "C" __global__ void k(float* x) { asm volatile("wgmma.fence.sync.aligned;"); }'


def lister_and_signatures(source, kernels):
    probes = [signature.probe(kernel, label) for label, kernel in enumerate(kernels)]
    found = compile_source(source, "90", [], probes).probes
    signatures = {kernel: signature.decode(found[i]) for i, kernel in enumerate(kernels)}
    return fields.Lister(partial(build.lower_fields, source, "90")), signatures


def names(symbols):
    return {(demangle(each) if each[0] == "_" else each).rpartition("::")[2] for each in symbols}


@pytest.mark.parametrize("backend", BACKENDS)
def test_one_compile_lists_the_fields_of_a_whole_module_in_any_standard(backend, monkeypatch):
    source = Source(STRUCTS, ("-std=c++11",), backend)
    kernels = list(FIRST_PARAMETERS)
    lister, signatures = lister_and_signatures(source, kernels)
    lister.complete("mixed", signatures)
    monkeypatch.setattr(build, "compile_source", lambda *_: pytest.fail("another compile"))
    found = {kernel: outline(lister.complete(kernel, signatures)[0]) for kernel in kernels}
    assert found == {kernel: FIRST_PARAMETERS[kernel] for kernel in kernels}


def test_a_struct_that_stops_the_compiler_costs_no_other_its_fields():
    lister, signatures = lister_and_signatures(Source(UNLISTED), ["bits"])
    assert [outline(each) for each in lister.complete("bits", signatures)] == [
        *("struct[4 bytes]", "{0: int, 4: float}", "struct[4 bytes]", "float*")
    ]


def test_fields_are_dropped_if_the_standard_changes_the_struct():
    code = "struct S { int a[__cplusplus > 201400 ? 2 : 1]; };\n__global__ void k(S s) {}"
    lister, signatures = lister_and_signatures(Source(code, ("-std=c++11",)), ["k"])
    assert outline(lister.complete("k", signatures)[0]) == "struct[4 bytes]"


def test_a_struct_has_at_most_so_many_fields():
    def struct_of(count):
        return f"struct S{count} {{ int {', '.join(f'f{i}' for i in range(count))}; }};"

    most = fields.MOST_FIELDS
    code = f"{struct_of(most)} {struct_of(most + 1)} __global__ void k(S{most}, S{most + 1}) {{}}"
    lister, signatures = lister_and_signatures(Source(code), ["k"])
    listed, too_wide = lister.complete("k", signatures)
    assert [offset for offset, _ in listed.layout.fields] == list(range(0, 4 * most, 4))
    assert too_wide.layout is None


def variables_of(compiled, kernel):
    return dict(compiled.effects(kernel).variables)


@pytest.mark.parametrize("backend", BACKENDS)
def test_one_compile_gives_the_cubin_and_says_which_variables_each_kernel_uses(backend):
    code = "#include <cstdio>\n" * (backend == "nvcc") + VARIABLES
    found = compile_source(Source(code, backend=backend), "90", wants_cubin=True)
    images.validate(found.cubin)
    assert {kernel: names(variables_of(found, kernel)) for kernel in NAMED} == NAMED
    assert variables_of(found, "scale") == {"factor": "read"}
    assert variables_of(found, "called") == {"state": "read"}
    assert variables_of(found, "set") == {"state": "write"}


def test_the_machine_code_is_cupys():
    from cupy._core import core
    from cupy.cuda import compiler

    def code_of(cubin):
        (start,), (stride, count) = struct.unpack_from("<Q", cubin, 40), cubin[58:62:2]
        sections = [struct.unpack_from("<8xQ8xQQ", cubin, start + i * stride) for i in range(count)]
        return {cubin[at : at + size] for flags, at, size in sections if flags & 4}

    code = 'extern "C" __global__ void k(float* x) { *x = expf(x[1] / x[2]) * x[3] + x[4]; }'
    options = *core.assemble_cupy_compiler_options(()), "-ftz=true", "-arch=sm_90"
    theirs, _ = compiler._NVRTCProgram(code, method="cubin").compile(options)
    ours = compile_source(Source(code), "90", ["k"], [signature.probe("k")], wants_cubin=True)
    assert code_of(theirs) and code_of(theirs) <= code_of(ours.cubin)


def test_a_second_compile_comes_from_the_cache_with_its_analysis(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_OXIDE_CACHE_DIR", str(tmp_path))
    first = compile_source(Source(VARIABLES), "90", wants_cubin=True)
    with monkeypatch.context() as patch:
        patch.setattr(nvrtc, "run", lambda job: pytest.fail("another compile"))
        patch.setattr(build, "analyse", lambda text: pytest.fail("another analysis"))
        assert compile_source(Source(VARIABLES), "90", wants_cubin=True) == first
    [entry] = tmp_path.iterdir()
    entry.write_bytes(entry.read_bytes()[:-9])
    assert compile_source(Source(VARIABLES), "90", wants_cubin=True).analysis == first.analysis


@pytest.mark.parametrize("backend", BACKENDS)
def test_source_that_is_not_ascii_compiles_in_the_c_locale(backend, tmp_path):
    script = f"""import cuda_oxide_py as ox
code = '// Gr\\xf6\\xdfe\\nextern "C" __global__ void k(int* x) {{ *x = 1; }}'
print(*ox.RawKernel(code, "k", backend="{backend}").modes)"""
    settings = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert python("-c", script, **settings, CUDA_OXIDE_CACHE_DIR=str(tmp_path)) == "write\n"


def test_a_template_uses_the_variables_of_its_own_instance():
    code = """template <class T> __device__ T last;
        template <class T> __global__ void keep(T value) { last<T> = value; }"""
    found = compile_source(Source(code), "90", ["keep<int>", "keep<float>"])
    assert [*map(demangle, variables_of(found, found.symbols["keep<int>"]))] == ["last<int>"]


def test_each_kernel_of_a_cubin_may_use_all_its_variables():
    def guessed(code):
        cubin = compile_source(Source(code), "90", wants_cubin=True).cubin
        return dict(images.guessed_effects(cubin).variables)

    found = guessed(VARIABLES)
    assert names(found) == set().union(*NAMED.values())
    assert (found["state"], found["factor"]) == ("write", "read")
    assert guessed('extern "C" __global__ void k(float* y) { printf("%f", sinf(*y)); }') == {}


def test_code_that_cannot_be_read_counts_as_writing_a_variable():
    for image in struct.pack("<IHHQ", 0xBA55ED50, 1, 16, 0), b"\x7fELF" + bytes(60):
        assert [mode for _, mode in images.guessed_effects(image).variables] == ["write"]


@pytest.mark.parametrize(
    "named",
    [
        ("-arch=sm_90a",),
        ("-arch", "sm_90a"),
        ("--gpu-architecture=compute_90a",),
        ("-gencode", "arch=compute_90a,code=sm_90a"),
    ],
)
def test_a_specific_target_is_found_in_each_spelling(named):
    assert toolkit.specific_architecture(("-O3", *named, "-DA")) == "90a"
    assert toolkit.without_architecture(("-O3", *named, "-DA")) == ["-O3", "-DA"]
    assert toolkit.specific_architecture(("-arch=sm_90",)) is None


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("more", [(), ("-dc",)])
def test_a_specific_target_is_built_with_its_signature_and_its_ptx(backend, more):
    with pytest.raises(CompileError, match="wgmma"):
        compile_source(Source(WGMMA, more, backend), "90", wants_cubin=True)
    source = Source(WGMMA, ("-arch=sm_90a", *more), backend)
    found = compile_source(source, "90", [], [signature.probe("k")], wants_cubin=True)
    assert re.search(rb"\.text\.k\0", found.cubin) and found.effects("k").is_known
    assert signature.decode(found.probes[0]) == signature.parse_signature("float*")


@needs_nvcc
def test_nvcc_probes_a_kernel_that_a_macro_makes_and_reports_errors():
    code = "#include <cstdio>\n#define MAKE(name) __global__ void name(const int*) {}\nMAKE(made)"
    found = build.probe_apart(Source(code, ("-dc",), "nvcc"), "made", "90")
    assert found == ("_Z4madePKi", signature.parse_signature("const int*"))
    with pytest.raises(CompileError, match="missing"):
        compile_source(Source("#include <missing.h>", backend="nvcc"), "90")
