"""CuPy's own headers, and the parts of libcu++ that they bring. A GPU compiles the real ones."""

import itertools

import ml_dtypes
import numpy as np
import pytest
from library_kernels import KERNEL, evaluate, run, table

import cuda_oxide_py as ox

COMPLEX = {
    "float(a < b)": np.less,
    "float(a <= b)": np.less_equal,
    "float(a > b)": np.greater,
    "float(a >= b)": np.greater_equal,
    "float(a < b.real())": lambda a, b: a < b.real,
    "float(a.real() >= b)": lambda a, b: a.real >= b,
    "float(a.real() != b)": lambda a, b: a.real != b,
    "min(a, b)": np.minimum,
    "max(a, b)": np.maximum,
    "log2(a) + log10(b)": lambda a, b: np.log2(a) + np.log10(b),
    "log1p(a) + expm1(b)": lambda a, b: np.log1p(a) + np.expm1(b),
    "rint(a * 0.75f)": lambda a, b: np.rint(a * 0.75),
    "pow(2.0f, b) + pow(a, b) + pow(a, 2.0f)": lambda a, b: 2**b + a**b + a**2,
}
HALF = {
    "a + b": np.add,
    "a * 3": lambda a, b: a * 3,
    "a < b": np.less,
    "a != b": np.not_equal,
    "min(a, b)": np.fmin,
    "fmax(a, b)": np.fmax,
    "sqrt(abs(a))": lambda a, b: np.sqrt(abs(a)),
    "isnan(a)": lambda a, b: np.isnan(a),
    "signbit(a)": lambda a, b: np.signbit(a),
    "isfinite(a) ? nextafter(a, b) : a": lambda a, b: np.where(
        np.isfinite(a), np.nextafter(a, b), a
    ),
}
FLOAT16 = HALF | {
    "(c = a, c /= b)": np.divide,  # CuPy's bfloat16 has these operators only from 14.3 on.
    "(c = 7, c -= a)": lambda a, b: 7 - a,
    "isinf(a)": lambda a, b: np.isinf(a),
}
BFLOAT16 = HALF | {"isinf(a)": lambda a, b: np.where(np.isinf(a), np.sign(a), 0)}

module = ox.RawModule(
    code=f"""
#include <cupy/complex.cuh>
#include <cupy/carray.cuh>
#include <cupy/float16.cuh>
#include <cupy/bfloat16.cuh>
#include <cupy/atomics.cuh>
#include <cupy/cuda_workaround.h>
#include <cuda/std/type_traits>
{KERNEL} of_complex{table("complex<float>", "ab", COMPLEX)}
{KERNEL} of_float16{table("float16", "abc", FLOAT16)}
{KERNEL} of_bfloat16{table("bfloat16", "abc", BFLOAT16)}
{KERNEL} floor_divide{table("int", "ab", ["_floor_divide(a, b)"])}
"""
    """
static_assert(sizeof(CArray<float, 3>) == 64 && sizeof(CArray<float, 0, true>) == 16, "");
static_assert(sizeof(CIndexer<3>) == 56 && sizeof(CIndexer<0>) == 8, "");

extern "C" __global__ void gather(CArray<int, 2> x, CIndexer<2> indexer, int* out) {
    CArray<int, 3, true> rows(out, {3, 4, 3});
    CUPY_FOR(i, indexer.size()) {
        indexer.set(i);
        int row = indexer.get()[0], column = indexer.get()[1];
        rows[{0, row, column}] = x[i];
        rows[i + x.size()] = x[indexer.get()];
        rows[{2, row, column}] = CArray<int, 0, true>(&x[{row, column}])[i] + x.shape()[0];
    }
}

extern "C" __global__ void atomics(float16* total, float* least, double* most, long long* count) {
    atomicAdd(total + 1, float16(0.5f));
    atomicMin(least, 3.0f - threadIdx.x);
    atomicMax(most, 0.5 * threadIdx.x);
    atomicAdd(count, -(1ll << 33));
}

struct Base {}; struct Derived : Base {}; enum Small : short {};
template <class A, class B> constexpr bool same = std::is_same<A, B>::value;
static_assert(same<std::make_unsigned<const long long>::type, const unsigned long long>);
static_assert(same<std::make_signed<Small>::type, short>);
static_assert(same<std::remove_pointer<std::remove_cv<int* const>::type>::type, int>);
static_assert(same<cuda::std::decay_t<const int (&)[2]>, const int*>);
static_assert(same<cuda::std::common_type_t<char, float, long>, float>);
static_assert(same<std::add_lvalue_reference<void>::type, void>);
static_assert(same<std::make_index_sequence<2>, std::index_sequence<0, 1>>);
static_assert(std::is_integral<const bool>::value && !std::is_integral<float16>::value);
static_assert(std::is_signed<float>::value && !std::is_unsigned<char*>::value);
static_assert(std::is_convertible<Derived*, Base*>::value);
static_assert(!std::is_convertible<Base, int>::value);
static_assert(std::is_function<int()>::value && !std::is_function<int&>::value);
static_assert(std::is_lvalue_reference<int&>::value && !std::is_lvalue_reference<int&&>::value);
static_assert(cuda::std::is_array_v<int[1]> && cuda::std::is_base_of_v<Base, Derived>);
static_assert(std::numeric_limits<short>::min() == -32768 && std::numeric_limits<bool>::max());
static_assert(std::numeric_limits<unsigned long>::max() == ~0ul);
static_assert(std::numeric_limits<int>::digits10 == 9 && std::numeric_limits<float>::digits == 24);
static_assert(std::numeric_limits<double>::lowest() < -1e308);

extern "C" __global__ void tuples(int* out) {
    std::tuple<int, double> wide = std::make_tuple(1, 2.5f), zeros;
    auto [whole, fraction] = wide;
    std::get<0>(wide) += 10;
    std::pair<long, int> pair = std::make_pair(3, 4);
    cuda::std::tie(out[0], out[1]) = std::make_tuple(std::get<0>(wide), pair.second);
    out[2] = whole + 2 * fraction + std::get<1>(zeros);
    out[3] = (zeros < wide) + 2 * (wide != wide) + 4 * (pair >= std::make_pair(3l, 4));
    cuda::std::swap(out[0], out[1]);
}
"""
)


def pairs(values, dtype):
    return np.array(list(itertools.product(values, values)), dtype).T


def test_complex_numbers_are_ordered_and_computed_as_in_numpy():
    a, b = pairs([1 + 2j, 1 - 1j, 1, 2 - 3j, -0.5 + 1j], np.complex64)
    for expression, found in evaluate(module, "of_complex", COMPLEX, a, b).items():
        expected = COMPLEX[expression](a, b)
        np.testing.assert_allclose(found, expected, 1e-5, 1e-5, err_msg=expression)


@pytest.mark.parametrize(
    ("dtype", "cases"), [(np.float16, FLOAT16), (ml_dtypes.bfloat16, BFLOAT16)]
)
def test_cupys_16_bit_floats_compute_as_numpys_do(dtype, cases):
    a, b = pairs([0, 1.5, -2.25, 1e3, 0.1, np.inf, -np.inf, np.nan], dtype)
    for expression, found in evaluate(module, f"of_{dtype.__name__}", cases, a, b, a).items():
        with np.errstate(all="ignore"):
            expected = cases[expression](a, b).astype(dtype)
        np.testing.assert_array_equal(found.astype("f"), expected.astype("f"), expression)


def test_floor_division_rounds_down_and_gives_zero_for_zero():
    a, b = pairs([-7, -2, 0, 2, 6, 7], np.int32)
    with np.errstate(divide="ignore"):
        np.testing.assert_array_equal(
            *evaluate(module, "floor_divide", [""], a, b).values(), a // b
        )


def test_an_array_and_an_indexer_that_the_host_laid_out_index_a_strided_view():
    host = np.arange(48, dtype=np.int32).reshape(6, 8)
    x, out = ox.asarray(host), ox.zeros((3, 4, 3), np.int32)
    view = host.T[::2, ::2]
    array = np.array([x.ptr, view.size, *view.shape, *view.strides], np.int64)
    indexer = np.array([view.size, *view.shape, 0, 0], np.int64)
    arguments = ox.unsafe.Bytes(array), ox.unsafe.Bytes(indexer), out
    module.get_function("gather")((2,), (4,), arguments, read=x)
    np.testing.assert_array_equal(out.to_host(), [view, view, view + 4])


def test_cupys_atomics_take_the_types_that_cudas_do_not():
    arrays = [np.zeros(2, each) for each in (np.float16, np.float32, np.float64, np.int64)]
    found = [each.tolist() for each in run(module, "atomics", 64, *arrays)]
    assert found == [[0, 32], [-60, 0], [31.5, 0], [-(64 << 33), 0]]


def test_tuples_and_pairs_convert_unpack_and_compare():
    assert run(module, "tuples", 1, np.zeros(4, np.int32))[0].tolist() == [4, 11, 6, 5]
