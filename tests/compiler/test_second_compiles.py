"""Fields, variables and special targets, from NVIDIA's compilers. None of it needs a GPU."""

import re
import shutil
import struct
from functools import partial

import pytest
from struct_cases import FIRST_PARAMETERS, NAMED, STRUCTS, UNLISTED, VARIABLES, outline

from cuda_oxide_py.compiler import fields, signature, variables
from cuda_oxide_py.compiler.names import demangle
from cuda_oxide_py.driver.code import Source
from cuda_oxide_py.errors import CompileError

pytest.importorskip("cupy")

from cuda.bindings import nvrtc

from cuda_oxide_py.driver.cuda import modules, nvcc, probe, toolkit

needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
BACKENDS = ["nvrtc", pytest.param("nvcc", marks=needs_nvcc)]
WGMMA = 'extern "C" __global__ void k(float* x) { asm volatile("wgmma.fence.sync.aligned;"); }'


def lister_and_signatures(source, kernels):
    probes = [signature.probe(kernel, label) for label, kernel in enumerate(kernels)]
    found = signature.probes_in(probe._compile(source, "90", signature.PRELUDE, probes, [])[1])
    signatures = {kernel: signature.decode(found[i]) for i, kernel in enumerate(kernels)}
    return fields.Lister(partial(probe.lower_fields, source, "90")), signatures


def names(symbols):
    return {(demangle(each) if each[0] == "_" else each).rpartition("::")[2] for each in symbols}


def nvrtc_image(code, product):
    _, program = nvrtc.nvrtcCreateProgram(code.encode(), b"k.cu", 0, [], [])
    assert not nvrtc.nvrtcCompileProgram(program, 2, [b"-arch=sm_90", b"-lineinfo"])[0]
    image = bytearray(getattr(nvrtc, f"nvrtcGet{product}Size")(program)[1])
    getattr(nvrtc, f"nvrtcGet{product}")(program, image)
    return bytes(image)


def kernels_in(cubin):
    return set(re.findall(rb"\.text\.(\w+)\0", cubin))


@pytest.mark.parametrize("backend", BACKENDS)
def test_one_compile_lists_the_fields_of_a_whole_module_in_any_standard(backend, monkeypatch):
    source = Source(STRUCTS, ("-std=c++11",), backend)
    kernels = list(FIRST_PARAMETERS)
    lister, signatures = lister_and_signatures(source, kernels)
    lister.complete("mixed", signatures)
    monkeypatch.setattr(probe, "_compile", lambda *_: pytest.fail("another compile"))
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


@pytest.mark.parametrize("backend", BACKENDS)
def test_ptx_says_which_variables_each_kernel_names(backend):
    code = "#include <cstdio>\n" * (backend == "nvcc") + VARIABLES
    found = probe.references(Source(code, backend=backend), "90", [])
    assert {kernel: names(found.named_by(kernel)) for kernel in NAMED} == NAMED
    assert found.named_by("scale") == {"factor": False}
    assert found.named_by("set") == {"state": True}


def test_a_users_ptx_is_read_too_and_a_call_through_a_pointer_may_reach_any_function():
    code = VARIABLES + """__device__ float (*getter)() = get;
        extern "C" __global__ void any(float (*f)(), float* y) { *y = f(); }"""  # fmt: skip
    found = variables.in_image(nvrtc_image(code, "PTX"))
    assert {kernel: names(found.named_by(kernel)) for kernel in NAMED} == NAMED
    assert found.named_by("any") == {"state": True}


def test_a_template_names_the_variables_of_its_own_instance():
    code = """template <class T> __device__ T last;
        template <class T> __global__ void keep(T value) { last<T> = value; }"""
    found = probe.references(Source(code), "90", ["keep<int>", "keep<float>"])
    assert [demangle(each) for each in found.named_by("_Z4keepIiEvT_")] == ["last<int>"]


def test_each_kernel_of_a_cubin_counts_as_naming_all_its_variables():
    found = variables.in_image(nvrtc_image(VARIABLES, "CUBIN")).named_by("none")
    assert names(found) == set().union(*NAMED.values())
    assert (found["state"], found["factor"]) == (True, False)
    plain = 'extern "C" __global__ void k(float* y) { printf("%f", sinf(*y)); }'
    assert variables.in_image(nvrtc_image(plain, "CUBIN")).named_by("k") == {}


def test_code_that_cannot_be_read_counts_as_writing_a_variable():
    fatbin = struct.pack("<IHHQ", 0xBA55ED50, 1, 16, 0)
    unread = [variables.in_image(image) for image in (fatbin, b"\x7fELF" + bytes(60))]
    unread.append(probe.references(Source("not C++"), "90", []))
    assert [each.named_by("k") for each in unread] == [{variables.ANY_VARIABLE: True}] * 3


@pytest.mark.parametrize(
    ("declaration", "constant"),
    [
        ("__constant__ float a, x[4];", True),
        ("static __device__ const int x[2] = {1, 2};", True),
        ("__device__ constexpr float x = 1;", True),
        ("__device__ const float* x;", False),
        ("__device__ Box<const float> x;", False),
        ("__device__ float x; // __constant__ float x;", False),
        ("namespace a { __constant__ int x; } namespace b { __device__ int x; }", False),
        ("DECLARE(x);", False),
    ],
)
def test_only_a_sure_declaration_makes_a_variable_constant(declaration, constant):
    assert ("x" in variables.DeclaredConstants(declaration)) == constant


def test_a_mangled_name_is_constant_unless_it_is_a_functions_own_static():
    constants = variables.DeclaredConstants("namespace a { __constant__ int x; }")
    assert "_ZN1a1xE" in constants
    assert "_ZZ1kvE1x" not in constants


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


def test_nvrtc_keeps_sm_90a_although_cupy_adds_the_plain_target():
    _, program = nvrtc.nvrtcCreateProgram(WGMMA.encode(), b"k.cu", 0, [], [])
    assert nvrtc.nvrtcCompileProgram(program, 1, [b"-arch=sm_90"])[0]
    assert not nvrtc.nvrtcCompileProgram(program, 2, [b"-arch=sm_90a", b"-arch=sm_90"])[0]


@needs_nvcc
def test_nvcc_builds_for_sm_90a_and_the_probe_outlives_a_device_link():
    source = Source(WGMMA, ("-arch=sm_90a", "-dc"), "nvcc")
    text = probe.full_text(source, signature.PRELUDE)
    text += probe.definitions(source, [signature.probe("k")])
    found = kernels_in(modules.specific_cubin(source, text, "90a")) - {b"k"}
    assert [signature.decode(each.decode()) for each in found] == [
        signature.parse_signature("float*")
    ]


@needs_nvcc
def test_nvcc_probes_a_kernel_that_a_macro_makes_and_reports_errors():
    code = "#include <cstdio>\n#define MAKE(name) __global__ void name(const int*) {}\nMAKE(made)"
    found = probe.probe_apart(Source(code, ("-dc",), "nvcc"), "made", "90")
    assert found == ("_Z4madePKi", signature.parse_signature("const int*"))
    with pytest.raises(CompileError, match="missing"):
        nvcc.build("#include <missing.h>", [], "90", "ptx")
