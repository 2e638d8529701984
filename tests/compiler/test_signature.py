"""Signatures from a parameter list and from NVRTC, and the reading of source text."""

import importlib.util
import struct
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from signature_cases import CASES, KERNELS

from cuda_oxide_py.compiler import headers, images
from cuda_oxide_py.compiler.names import expression_for, non_template_kernels
from cuda_oxide_py.compiler.parameters import Form, Kind, Parameter
from cuda_oxide_py.compiler.signature import PRELUDE, decode, parse_signature, probe
from cuda_oxide_py.compiler.text import located
from cuda_oxide_py.errors import ArgumentError, CompileError


def nvrtc_compile(code, kernels=(), options=()):
    """The signatures of `kernels`, and the cubin."""
    nvrtc = pytest.importorskip("cuda.bindings.nvrtc")
    text = PRELUDE + located(code, "mine.cu")
    _, program = nvrtc.nvrtcCreateProgram(text.encode(), b"test.cu", 0, [], [])
    names = [probe(kernel).encode() for kernel in kernels]
    for name in names:
        nvrtc.nvrtcAddNameExpression(program, name)
    flags = [f.encode() for f in ("-arch=sm_90", f"-I{headers.INCLUDE}", *options)]
    (status,) = nvrtc.nvrtcCompileProgram(program, len(flags), flags)
    log = bytearray(nvrtc.nvrtcGetProgramLogSize(program)[1])
    nvrtc.nvrtcGetProgramLog(program, log)
    if status or log.strip(b"\0"):
        raise CompileError(log.decode())
    cubin = bytearray(nvrtc.nvrtcGetCUBINSize(program)[1])
    nvrtc.nvrtcGetCUBIN(program, cubin)
    lowered = [nvrtc.nvrtcGetLoweredName(program, name)[1].decode() for name in names]
    return [decode(name) for name in lowered], bytes(cubin)


def spelled(parameters):
    return [str(parameter) for parameter in parameters]


@pytest.mark.parametrize(("text", "expected"), CASES.items())
def test_a_parameter_list_parses_to_its_types(text, expected):
    assert spelled(parse_signature(text)) == expected


def test_vector_types_parse_with_their_alignment():
    parameters = parse_signature("float3, float4, double4, short2, uint8_t, std::int64_t")
    assert [(p.size, p.align) for p in parameters] == [
        *((12, 4), (16, 16), (32, 16), (4, 4), (1, 1), (8, 8))
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("int,", "parameter 1 .* a type is missing"),
        ("Particle* p", "'Particle' is not a known type"),
        ("void, int", "void cannot be passed by value"),
        ("long double", "'long double' is not a type"),
        ("int a b", "'b' is unexpected"),
        ("ox::Span<float", "'>' is missing"),
        ("complex<int>", "float or double"),
        ("int x[3", "']' is missing"),
        ("ox::Span<" * 5000, "too long"),
        ("int," * 50_000, "at most 65536 characters"),
        (b"int", "a str, not bytes"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_parameter_list_names_its_fault(text, cause):
    with pytest.raises(ArgumentError, match=cause):
        parse_signature(text)


WORDS = ["const", "int", "long", "void", "float", "complex", "ox::Rows", "x", "4", *"*&<>[],:("]


@given(st.text() | st.lists(st.sampled_from(WORDS)).map(" ".join))
def test_any_text_parses_to_passable_parameters_or_raises_argument_error(text):
    try:
        parameters = parse_signature(text)
    except ArgumentError:
        return
    assert all(parameter.nbytes > 0 and str(parameter) for parameter in parameters)


def test_nvrtc_agrees_with_the_parser():
    if not (cupy := importlib.util.find_spec("cupy")):
        pytest.skip("needs CuPy's headers")
    pathfinder = pytest.importorskip("cuda.pathfinder")
    bundled = Path(cupy.origin).parent / "_core" / "include"
    folders = [bundled, *(bundled / "cupy" / "_cccl").iterdir()]
    folders.append(pathfinder.find_nvidia_header_directory("cudart"))
    options = ["-default-device", "-w", *(f"-I{folder}" for folder in folders)]
    code = KERNELS + "#include <cuda/std/complex>\n__global__ void z(cuda::std::complex<float>) {}"
    found, _ = nvrtc_compile(code, [*(f"case{i}" for i in range(len(CASES))), "z"], options)
    assert found == [parse_signature(text) for text in [*CASES, "complex<float>"]]


@pytest.mark.parametrize("standard", ["c++11", "c++20"])
def test_the_probe_sees_through_c_plus_plus_under_hostile_macros(standard):
    code = """
        #include <oxide.cuh>
        enum class Mode : unsigned char { fast };
        struct alignas(32) Big { char bytes[40]; };
        struct Opaque;
        template <class E> struct Pair { E a, b; };
        struct Tagged : ox::Span<int> { int extra; };
        namespace n { template <class... E> __global__ void k(E...) {} }
        __global__ void twice(int) {}
        __global__ void twice(ox::Rows<const float>) {}
    """
    macros = [f"-D{name}=1" for name in ("N", "P", "V", "tag", "row", "element")]
    kernels = [
        "n::k<Mode, Big, Opaque*, Pair<float>, Tagged, __int128, void (*)(int)>",
        "(void (*)(ox::Rows<const float>))twice",
    ]
    options = [f"-std={standard}", "--device-int128", *macros]
    (first, second), _ = nvrtc_compile(code, kernels, options)
    assert first == (
        Parameter(Form.VALUE, Kind.UINT, 1, 1),
        Parameter(Form.VALUE, Kind.STRUCT, 64, 32),
        Parameter(Form.POINTER, Kind.STRUCT, 0, 0),
        Parameter(Form.VALUE, Kind.STRUCT, 8, 4),
        Parameter(Form.VALUE, Kind.STRUCT, 24, 8),
        Parameter(Form.VALUE, Kind.INT, 16, 16),
        Parameter(Form.POINTER, Kind.STRUCT, 0, 0),
    )
    assert spelled(second) == ["ox::Rows<const float>"]


def test_errors_point_at_the_users_line_despite_the_prelude_and_windows_text():
    with pytest.raises(CompileError, match=r"mine.cu\(3\): error: .*missing"):
        nvrtc_compile("\ufeff// one\r\n__global__ void k() {\r\n  missing();\r\n}")


def test_a_file_name_cannot_become_code():
    assert located("", 'a"\n#error b\\').splitlines()[0] == '#line 1 "a__#error b_"'


def test_the_search_finds_the_kernels_that_a_name_alone_picks():
    code = """
        // __global__ void comment() {}
        #define MAKE(name) \\
            __global__ void name() {}
        const char* text = "__global__ void literal() {";
        extern "C" { __global__ void __launch_bounds__(64) first(int (*f)(int)) { char c = '}'; } }
        namespace a { namespace { struct S { int x; }; static __global__ void second() {} } }
        namespace b::c { __global__ void third(); BOUNDS(8) __global__ void third() noexcept {} }
        template <class T> __global__ void generic(T) {}
        __global__ void overloaded(int) {}
        __global__ void overloaded(float) {}
        void __global__ last() {}
    """
    assert non_template_kernels(code) == ["first", "a::second", "b::c::third", "last"]


@pytest.mark.parametrize(
    ("name", "expression"),
    [
        ("k", "n::k"),
        ("t<float, 3>", "t<float, 3>"),
        ("_Z1tIiEvPT_", "(void (*)(int*))t<int>"),
        ("_ZN1n1kEPKfi", "(void (*)(float const*, int))n::k"),
        ("_Znonsense", None),
        ("k); int x = (1", None),
        ("k\n#error", None),
    ],
)
def test_a_kernels_name_gives_an_expression_or_nothing(name, expression):
    assert expression_for(name, ["n::k"]) == expression


def test_the_header_digest_follows_nested_includes(tmp_path):
    (tmp_path / "outer.h").write_text('#include "inner.h"\n#include "outer.h"')
    digests = []
    for content in ("1", "2", "1"):
        (tmp_path / "inner.h").write_text(content)
        digests.append(headers.digest("#include <outer.h>", ("-I", str(tmp_path))))
    assert digests[0] == digests[2] != digests[1]
    assert headers.digest("#include <oxide.cuh>", ()) != headers.digest("", ())


def test_a_cubin_is_accepted_whole_and_refused_when_cut():
    _, cubin = nvrtc_compile("__global__ void k(int* p) { __shared__ int s[9000]; *p = s[*p]; }")
    images.validate(cubin)
    for length in (4, 63, 64, len(cubin) // 2, len(cubin) - 1):
        with pytest.raises(CompileError, match="cubin is truncated"):
            images.validate(cubin[:length])


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (b"", "empty"),
        (b"__global__ void k() {}", "not PTX, a cubin or a fatbin"),
        (bytes(range(256)), "not PTX, a cubin or a fatbin"),
        (struct.pack("<IHHQ", 0xBA55ED50, 1, 16, 4096) + bytes(100), "fatbin is truncated"),
    ],
    ids=["empty", "source", "garbage", "fatbin"],
)
def test_what_is_not_a_whole_image_is_refused(image, cause):
    with pytest.raises(CompileError, match=cause):
        images.validate(image)
