"""CUDA's rarer math functions and intrinsics, against exact arithmetic and SciPy."""

import itertools
import math
import operator
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from library_kernels import KERNEL, evaluate, run, table

import cuda_oxide_py as ox
from cuda_oxide_py.compiler.source import Source
from cuda_oxide_py.simulator.simt import translate

MODES = ["rz", "rd", "ru"]
SPECIAL = {
    "erfinv(p)": lambda s, p, x: s.erfinv(p),
    "erfinv(-p)": lambda s, p, x: s.erfinv(-p),
    "erfcinv(2 * p)": lambda s, p, x: s.erfcinv(2 * p),
    "normcdfinv(p)": lambda s, p, x: s.ndtri(p),
    "erfcx(x * x)": lambda s, p, x: s.erfcx(x * x),
    "erfcx(-p)": lambda s, p, x: s.erfcx(-p),
    "cyl_bessel_i0(x)": lambda s, p, x: s.i0(x),
    "cyl_bessel_i1(x)": lambda s, p, x: s.i1(x),
    "1 + jn(2, x + 1)": lambda s, p, x: 1 + s.jv(2, x + 1),  # CUDA's own gives NaN at zero.
    "yn(3, p + 1)": lambda s, p, x: s.yv(3, p + 1),
    "norm4d(p, x, 3, 4)": lambda s, p, x: np.sqrt(p * p + x * x + 25),
    "rnorm4d(p, x, 3, 4)": lambda s, p, x: 1 / np.sqrt(p * p + x * x + 25),
    "scalbln(x, 3l)": lambda s, p, x: 8 * x,
    "sinpi(p)": lambda s, p, x: np.sin(np.pi * np.minimum(p, 1 - p)),
}
SPECIAL_FLOAT = [each.replace("(", "f(", 1) for each in SPECIAL]

EXACT = {
    "add(a, b)": lambda a, b, c: a + b,
    "sub(a, b)": lambda a, b, c: a - b,
    "mul(a, b)": lambda a, b, c: a * b,
    "div(a, b)": lambda a, b, c: a / b,
    "rcp(a)": lambda a, b, c: 1 / a,
    "fma(a, b, c)": lambda a, b, c: a * b + c,
}


def directed(letter):
    """For each expression, its rounding mode and the function for its exact value."""
    fma = {"f": "__fmaf", "d": "__fma"}[letter]
    return {
        f"__{letter}{call}".replace(f"__{letter}fma", fma).replace("(", f"_{mode}("): (mode, exact)
        for call, exact in EXACT.items()
        for mode in MODES
    }


def roots(letter):
    return [f"__{letter}sqrt_{mode}(a)" for mode in MODES]


def conversions(*names):
    return [f"double(__{name}_{mode}(a))" for name in names for mode in MODES]


TO_FLOAT = conversions("double2float", "ll2float")
TO_HALF = conversions("float2half", "float2bfloat16", "int2half")


def saturated(value, dtype):
    return np.clip(value, np.iinfo(dtype).min, np.iinfo(dtype).max)


# `{s}` is the signedness of the parts and `{n}` is their number.
SIMD = {
    "__vadd{n}(a, b)": lambda a, b, t: a + b,
    "__vsub{n}(a, b)": lambda a, b, t: a - b,
    "__vadd{s}s{n}(a, b)": lambda a, b, t: saturated(a + b, t),
    "__vsub{s}s{n}(a, b)": lambda a, b, t: saturated(a - b, t),
    "__vabsdiff{s}{n}(a, b)": lambda a, b, t: abs(a - b),
    "__vavg{s}{n}(a, b)": lambda a, b, t: np.sign(a + b) * ((abs(a + b) + 1) // 2),
    "__vmax{s}{n}(a, b)": lambda a, b, t: np.maximum(a, b),
    "__vcmplt{s}{n}(a, b)": lambda a, b, t: -1 * (a < b),
    "__vsetge{s}{n}(a, b)": lambda a, b, t: a >= b,
    "__vcmpeq{n}(a, b)": lambda a, b, t: -1 * (a == b),
    "__vneg{n}(a)": lambda a, b, t: -a,
}
PARTS = {("s", 2): np.int16, ("u", 2): np.uint16, ("s", 4): np.int8, ("u", 4): np.uint8}
PACKED = [each.format(s=s, n=n) for each in SIMD for s, n in PARTS]
KNOWN = {
    "__dp4a(int(0x01FF0203), int(0x0505FE07), 100)": 117,
    "__dp4a(0x01FF0203u, 0x0505FE07u, 100u)": 1909,
    "__dp2a_hi(make_short2(-300, 2), make_char4(9, 9, 3, -4), 1)": -907,
    "__vsadu4(0x01FF0203, 0x02000105)": 259,
    "__vabsss2(0x8000FFFE)": 0x7FFF0002,
    "__vimax3_s16x2_relu(0xFFFF0001, 0xFFFE0003, 0x80000002)": 3,
    "__viaddmin_s32(5, -9, 2)": -4,
    "(__vibmax_u32(7, 7, &first), first)": 1,
    "__fns(0x58, 0, 2) + 100 * __fns(0x58, 5, -2)": 304,
    "__fns(0x58, 5, 0)": -1,
    "__hadd(0x7FFFFFFF, 0x7FFFFFFD) - __rhadd(-3, 0)": 0x7FFFFFFF,
    "__funnelshift_rc(1, 2, 40) + __funnelshift_lc(30, 2, 40)": 32,
    "llmax(-1, 2) + ullmin(-1, 2)": 4,
    "(remquo(23.0, 4.0, &quotient), quotient)": 6,
    "norm(2, sides) + 10 * rnorm(2, sides) + 0.5": 7,
    "__hltu(one, nan) + 2 * __hneu(one, one) + 4 * __hisnan(__hmax_nan(one, nan))": 5,
    "__high2float(__hge2(__lowhigh2highlow({one, nan}), {one, one}))": 1,
    "__half2ll_ru(__hadd_sat(one, one)) + __half2short_rn(__hfma_relu(one, -one, -one))": 1,
    "signbit(__fadd_rd(1, -1)) + 2 * signbit(__fadd_ru(1, -1))": 1,
    "1000 * CUDART_SQRT_TWO_F + CUDART_LNT": 1416,
}

module = ox.RawModule(
    code=f"""
#include <cuda_fp16.h>
#include <cuda_bf16.h>
#include <math_constants.h>
{KERNEL} special_d{table("double", "px", SPECIAL)}
{KERNEL} special_f{table("float", "px", SPECIAL_FLOAT)}
{KERNEL} directed_d{table("double", "abc", [*directed("d"), *roots("d")])}
{KERNEL} directed_f{table("float", "abc", [*directed("f"), *roots("f")])}
{KERNEL} convert{table("double", "a", TO_FLOAT + TO_HALF)}
{KERNEL} packed{table("unsigned", "ab", PACKED)}
{KERNEL} known(int* out) {{
    bool first; int quotient; double sides[] = {{3, 4}}; half one = 1.0f, nan = CUDART_NAN_F;
    {"".join(f"*out++ = int({each});" for each in KNOWN)}
}}
"""
)
DTYPES = {"f": np.float32, "d": np.float64}


@pytest.mark.parametrize("letter", DTYPES)
def test_special_functions_agree_with_scipy_out_to_their_tails(letter):
    special = pytest.importorskip("scipy.special")
    dtype = DTYPES[letter]
    tiny, step = float(np.finfo(dtype).tiny) * 4, np.finfo(dtype).eps
    p = np.array([0, tiny, 1e-20, 1e-5, 0.1, 0.25, 0.4999, 0.5, 0.7, 0.999, 1 - step, 1], dtype)
    x = np.array([0, 1e-10, -0.5, 1, 2, -3.5, 4.875, 5.125, 12, -30, 64, 80], dtype)
    found = evaluate(module, f"special_{letter}", SPECIAL, p, x)
    for expression, reference in SPECIAL.items():
        expected = reference(special, p.astype(float), x.astype(float))
        slack = 5e-12 * ("jn(" in expression or "yn(" in expression)  # CUDA promises no more.
        np.testing.assert_allclose(
            found[expression], expected, 32 * step, slack, err_msg=expression
        )


def rounded(exact, mode, dtype):
    """The value of the type that is next to a fraction on the given side."""
    largest = float(ml_dtypes.finfo(dtype).max)
    near = dtype(float(max(-largest, min(exact, largest))))
    up = mode == "ru" or (mode == "rz" and exact < 0)
    with np.errstate(over="ignore"):
        if (operator.gt if up else operator.lt)(exact, Fraction(float(near))):
            return np.nextafter(near, dtype(math.inf if up else -math.inf))
    return near


@pytest.mark.parametrize("letter", DTYPES)
def test_directed_arithmetic_rounds_the_exact_result_to_the_named_side(letter):
    dtype, rng = DTYPES[letter], np.random.default_rng(0)
    columns = (rng.normal(size=(3, 96)) * 2.0 ** rng.integers(-35, 35, (3, 96))).astype(dtype)
    large, small = np.finfo(dtype).max / 5, 2.0**-100
    columns[:, :4] = np.transpose([(3, 2, 1), (large, -9, 1), (1, small, -1), (-1, 1, small)])
    expressions = directed(letter)
    found = evaluate(module, f"directed_{letter}", [*expressions, *roots(letter)], *columns)
    exact_columns = [[Fraction(float(each)) for each in column] for column in columns]
    for expression, (mode, exact) in expressions.items():
        expected = [rounded(each, mode, dtype) for each in map(exact, *exact_columns)]
        np.testing.assert_array_equal(found[expression], expected, expression)
    for a, zero, down, up in zip(columns[0], *map(found.get, roots(letter)), strict=True):
        if a > 0:
            assert Fraction(float(down)) ** 2 <= float(a) <= Fraction(float(up)) ** 2
            assert zero == down and up in (down, np.nextafter(down, dtype(math.inf)))


def test_directed_conversions_round_to_the_named_side():
    a = np.array([0, 1, 0.1, -0.1, 1e-9, -1e-9, 2049, -2049, 7e4, -7e4, 2**24 + 1, -(2**30) - 1])
    found = evaluate(module, "convert", TO_FLOAT + TO_HALF, a)
    for name, given, dtype in [
        ("double2float", a, np.float32),
        ("ll2float", np.trunc(a), np.float32),
        ("float2half", a.astype("f"), np.float16),
        ("float2bfloat16", a.astype("f"), ml_dtypes.bfloat16),
        ("int2half", np.trunc(a), np.float16),
    ]:
        for expression, mode in zip(conversions(name), MODES, strict=True):
            expected = [float(rounded(Fraction(float(each)), mode, dtype)) for each in given]
            np.testing.assert_array_equal(found[expression], expected, expression)


def test_simd_intrinsics_work_on_each_part_of_a_word():
    edges = np.array([0, 1, 0x7F, 0x80, 0xFF, 0x55], np.uint8)
    a, b = np.random.default_rng(0).choice(edges, (2, 1024)).view(np.uint32)
    found = evaluate(module, "packed", range(len(PACKED)), a, b).values()
    for words, (name, dtype) in zip(found, itertools.product(SIMD, PARTS.values()), strict=True):
        expected = SIMD[name](a.view(dtype).astype(int), b.view(dtype).astype(int), dtype)
        np.testing.assert_array_equal(words.view(dtype), expected.astype(dtype), f"{name} {dtype}")


def test_the_other_intrinsics_give_known_values():
    [found] = run(module, "known", 1, np.zeros(len(KNOWN), np.int32))
    assert dict(zip(KNOWN, found.tolist(), strict=True)) == KNOWN


@pytest.mark.sim
def test_only_a_program_that_names_a_rare_function_is_given_their_header():
    def has_it(code):
        return "__ox_bessel_i" in translate.preprocess(Source(code), ())[0]

    assert not has_it("#include <cuda_bf16.h>\n#include <cupy/complex.cuh>\nint norm; // erfinv")
    assert has_it("#define F(name) name##inv\nfloat x = F(erf)(0);")


def test_the_functions_are_in_libcudacxx_too():
    code = """#include <cuda/std/cmath>
    extern "C" __global__ void k(float* x) {
        *x = cuda::std::hypot(std::move(*x), cuda::std::sqrt(16.f)) + cuda::std::isnan(INFINITY);
    }"""
    x = ox.full(1, 3, np.float32)
    ox.RawKernel(code, "k")(1, 1, (x,))
    assert x.item() == pytest.approx(5)
