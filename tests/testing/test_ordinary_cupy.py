"""Ordinary CuPy code. On a GPU it runs on CuPy with no patch, and elsewhere on the stand-in.

So whatever passes on both is behaviour that the stand-in shares with CuPy.
"""

import contextlib
import copy
import pickle
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cuda_oxide_py as ox

HOST = np.arange(12, dtype=np.float32).reshape(3, 4)
SOURCE = r"""
__device__ float factor = 1;
extern "C" __global__ void scale(const float* x, float* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = factor * x[i];
}
extern "C" __global__ void through(unsigned long long at) { ((float*)at)[threadIdx.x] = 7; }
template <class T> __global__ void twice(T* x) { x[threadIdx.x] *= 2; }
"""


@pytest.fixture(scope="module")
def cp():
    on_gpu = ox.backend() == "cuda"
    with contextlib.nullcontext() if on_gpu else ox.testing.patch_cupy(strict=True):
        import cupy

        assert hasattr(cupy, "is_simulated") != on_gpu
        yield cupy


@pytest.fixture
def x(cp):
    return cp.asarray(HOST)


@pytest.fixture(scope="module")
def module(cp):
    return cp.RawModule(code=SOURCE, name_expressions=["twice<float>"])


@contextlib.contextmanager
def needs_cuda_libraries():
    """The extras install no cuFFT, cuBLAS, cuSOLVER or cuRAND. CuPy 14.3 calls them by nvmath."""
    try:
        yield
    except (ImportError, RuntimeError) as error:
        if ox.backend() == "sim" or not re.search(r"\.so|nvmath", str(error)):
            raise
        pytest.skip(str(error))


def check_as_numpy(cp, expression):
    """The expression gives device arrays with NumPy's values, shapes and types."""
    ours = eval(expression, {"xp": cp, "np": np, "x": cp.asarray(HOST)})
    theirs = eval(expression, {"xp": np, "np": np, "x": HOST.copy()})
    several = isinstance(theirs, tuple | list)
    for got, right in zip(ours, theirs, strict=True) if several else [(ours, theirs)]:
        right = np.asarray(right)
        assert type(got) is cp.ndarray
        assert (got.shape, got.dtype) == (right.shape, right.dtype)
        assert_allclose(got.get(), right, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    "expression",
    [
        "xp.zeros((2, 3)), xp.ones(3, 'i2'), xp.full((2,), 3), xp.eye(3), xp.zeros((0, 2))",
        "xp.arange(1, 9, 2), xp.linspace(0, 1, 5), xp.zeros_like(x), xp.full_like(x, 2)",
        "xp.array([[1, 2]]), xp.array(2.5), xp.asarray([x[0], x[1]]), xp.array(x, 'f8', ndmin=3)",
        "xp.meshgrid(x[0], x[1])",
        "xp.mgrid[0:2, 0:3], xp.r_[x[0], x[1]]",
        "x[1], x[1, 2], x[:, ::-2], x[None, ..., 1], x[3:], x.T, x.reshape(2, -1), x.flat[5]",
        "x[x > 4], x[[2, 0]], x[np.array([1]), 1:], x[xp.array([0, 1]), xp.array([3, 2])], x[[]]",
        "x + 1, 2 * x, x / x[1], x ** 2, -x, x // 2, 7 % (x + 1), abs(x), (x >= 1) & (x < 5)",
        "x + np.float64(1), np.float32(2) * x, np.float32(2) < x, x.astype('i1') + 1, x * 1j",
        "xp.sqrt(x), xp.sqrt(4.0), xp.maximum(x, 5), xp.where(x > 3, x, 0), xp.clip(x, 2, 5)",
        "x.sum(), x.max(axis=0), x.mean(1, keepdims=True), x.argmax(), (x > 1).all(), x.std()",
        "xp.sum(x > 2), xp.count_nonzero(x), xp.allclose(x, x), xp.array_equal(x, x + 1)",
        "xp.cumsum(x, 1), xp.sort(-x), xp.unique(x % 3), xp.nonzero(x)[1], xp.median(x)",
        "xp.concatenate([x, x]), xp.stack((x, x), 1), xp.pad(x, 1), xp.roll(x, 1), xp.tile(x, 2)",
        "xp.split(x, 2, axis=1)",
        "xp.atleast_1d((1, 2)), xp.atleast_2d(2.5), xp.atleast_3d(x)",
        "xp.add.reduce(x, 0), xp.add.outer(x[0], x[1]), (x * 1j).imag, x.view('i4') >> 23",
        "np.sin(x), np.sum(x), np.concatenate([x, x]), np.mean(x, axis=0)",
        "xp.apply_along_axis(lambda row: xp.sum(row * row), 1, x)",
    ],
)
def test_results_are_device_arrays_of_numpys_types(cp, expression):
    check_as_numpy(cp, expression)


@pytest.mark.parametrize(
    "expression",
    [
        "x @ x.T, xp.dot(x[0], x[1]), xp.einsum('ij,ij->i', x, x), xp.linalg.norm(x)",
        "xp.linalg.solve(x[:, :3] + 9 * xp.eye(3), x[:, 3]), xp.linalg.det(xp.eye(2))",
        "xp.fft.fft(x), xp.fft.irfft(xp.fft.rfft(x)), xp.fft.fftshift(x), xp.fft.fftfreq(4)",
    ],
)
def test_linear_algebra_and_transforms_agree_with_numpy(cp, expression):
    with needs_cuda_libraries():
        check_as_numpy(cp, expression)


@pytest.mark.parametrize(
    ("statement", "error"),
    [
        ("np.asarray(x)", TypeError),
        ("np.array([x, x])", TypeError),
        ("host[...] = x", TypeError),
        ("x + host", TypeError),
        ("host + x", TypeError),
        ("host += x", TypeError),
        ("x + [1, 2, 3, 4]", TypeError),
        ("cp.sqrt(host)", TypeError),
        ("cp.add(x, x, out=host)", TypeError),
        ("cp.concatenate([x, host])", TypeError),
        ("cp.where(x > 1, x, host)", TypeError),
        ("cp.dot(x, host.T)", TypeError),
        ("cp.sum([1, 2])", (TypeError, AttributeError)),
        ("x.sum(initial=1)", TypeError),
        ("x[...] = host", ValueError),
        ("x[0] = [1, 2, 3, 4]", ValueError),
        ("x[3]", IndexError),
        ("range(x.argmax())", TypeError),
        ("hash(x)", TypeError),
        ("bool(x)", ValueError),
        ("len(x.sum())", TypeError),
        ("y = x.astype('i4'); y += 0.5", TypeError),
        ("x.set(host.astype('f8'))", TypeError),
        ("x.set(host.T)", ValueError),
        ("cp.array(['a'])", ValueError),
        ("cp.zeros(1, object)", ValueError),
        ("cp.insert", AttributeError),
        ("np.insert(x, 0, 1)", TypeError),
        ("x.flags.writeable", AttributeError),
        ("cp.random.default_rng(0).choice", AttributeError),
    ],
)
def test_what_cupy_refuses_is_refused(cp, x, statement, error):
    with needs_cuda_libraries(), pytest.raises(error):
        exec(statement, {"cp": cp, "np": np, "x": x, "host": HOST.copy()})


def test_axes_may_be_a_list(x):
    assert x.sum(axis=[0, 1]) == HOST.sum()


def test_only_an_explicit_call_gives_host_values(cp, x):
    assert type(x.get()) is type(cp.asnumpy(x)) is type(cp.asnumpy([1])) is np.ndarray
    assert (float(x.sum()), int(x[1, 1]), x[0, 1].item(), x[0].tolist()) == (66, 5, 1, [0, 1, 2, 3])
    assert (f"{x.max():.1f}", repr(x), cp.shape(x), cp.size(x)) == ("11.0", repr(HOST), (3, 4), 12)
    assert (cp.get_array_module(x), cp.get_array_module(HOST)) == (cp, np)
    assert not isinstance(x, np.ndarray) and not cp.isscalar(x.sum())
    x.get()[...] = 0
    cp.testing.assert_array_equal(x, HOST)


def test_views_share_memory_and_copies_do_not(cp, x):
    element, copied = x[1, 1], x.copy()
    assert element.base is x and x.T[1:].base is x and copied.base is None
    assert x[1].data.ptr == x.data.ptr + 16 and cp.asarray(x) is x
    element += 100
    x.T[0] = -1
    x.reshape(-1)[-1:].fill(9)
    assert_array_equal(x.get(), [[-1, 1, 2, 3], [-1, 105, 6, 7], [-1, 9, 10, 9]])
    for same in copied, copy.deepcopy(copied), pickle.loads(pickle.dumps(copied)):
        assert_array_equal(same.get(), HOST)


def test_operations_write_in_place(cp, x):
    y = cp.empty_like(x)
    assert cp.multiply(x, 2, out=y) is y and cp.add(y, 1, y) is y
    y[y > 20] = 0
    y[[0], [0]] = np.array([5])
    cp.copyto(y[1], x[0])
    cp.add.at(y, (cp.array([0, 0]), cp.array([1, 1])), 1)
    y[2].sort()
    assert_array_equal(y.get(), [[5, 5, 5, 7], [0, 1, 2, 3], [0, 0, 17, 19]])


def test_a_computed_array_is_in_c_order_whatever_its_operands_are_in(cp, x):
    assert (x.T + 1).flags.c_contiguous and x.T.copy().flags.c_contiguous
    assert cp.asarray(HOST.reshape(3, 2, 2).transpose(1, 0, 2)).flags.c_contiguous
    with needs_cuda_libraries():
        turned = cp.asfortranarray(x)  # CuPy transposes a matrix of floats with cuBLAS.
    for kept in x.T.astype("f8"), cp.asarray(HOST.T), cp.zeros_like(x.T), turned:
        assert kept.flags.f_contiguous and not kept.flags.c_contiguous


def test_arrays_of_indices_wrap_around_and_sorts_are_stable(cp):
    x = cp.arange(3)
    assert x[[1, 3]].tolist() == cp.take(x, cp.array([1, 3])).tolist() == [1, 0]
    x[[4]] = 9
    assert x.tolist() == [0, 9, 2]
    assert cp.argsort(cp.arange(99) % 2).tolist() == [*range(0, 99, 2), *range(1, 99, 2)]


@pytest.mark.filterwarnings("error")
def test_arithmetic_gives_no_warnings(cp, x):
    assert cp.isinf(1 / x[0, 0]) and cp.isnan(cp.log(-x[1, 1]))


def test_random_numbers_follow_their_seed_and_type(cp):
    with needs_cuda_libraries():
        cp.random.seed(1)
        first = cp.random.rand(500, dtype=cp.float32)
        cp.random.seed(1)
        assert (first == cp.random.rand(500, dtype=cp.float32)).all()
        assert first.dtype == np.float32 and 0.4 < first.mean() < 0.6
        assert cp.random.normal(0, 1, (2, 3), dtype="f4").dtype == np.float32
        assert cp.random.randint(0, 5, 9).dtype == np.int64
        assert sorted(cp.random.permutation(5).tolist()) == [0, 1, 2, 3, 4]
        assert cp.random.default_rng(2).standard_normal((2, 2), dtype="f4").shape == (2, 2)


def test_scipy_takes_and_gives_device_arrays(cp, x):
    scipy = pytest.importorskip("scipy")
    from cupyx.scipy import ndimage, special

    assert_allclose(special.erf(x).get(), scipy.special.erf(HOST), rtol=1e-5)
    y = cp.empty_like(x)
    ndimage.uniform_filter(x, 3, output=y)
    assert_allclose(y.get(), scipy.ndimage.uniform_filter(HOST, 3), rtol=1e-5)
    with pytest.raises(TypeError):
        special.erf(HOST)


def test_operations_and_kernels_run_in_the_order_of_their_calls(cp, x, module):
    scale, y = module.get_function("scale"), cp.empty_like(x)
    factor = cp.ndarray((), cp.float32, module.get_global("factor"))
    factor[...] = 3
    scale((1,), (32,), (x + 1, y, cp.int32(x.size)))
    module.get_function("twice<float>")((1,), (4,), (y[1],))
    y -= 1
    scale((1,), (32,), (y, x, cp.int32(x.size)))
    y.fill(0)
    assert_array_equal(x.get(), 3 * (3 * (HOST + 1) * [[1], [2], [1]] - 1))


def test_a_kernel_may_reach_an_array_by_its_address_even_a_dropped_one(cp, x, module):
    through, dropped = module.get_function("through"), cp.empty(4, "f4")
    through((1,), (4,), (cp.uint64(dropped.data.ptr),))
    del dropped
    through((1,), (4,), (cp.uint64(x.data.ptr),))
    assert x[0].tolist() == [7] * 4


def test_a_kernel_that_does_not_compile_raises_cupys_error(cp):
    with pytest.raises(cp.cuda.compiler.CompileException):
        cp.RawKernel("not C++", "kernel").compile()


def test_streams_nest_and_events_order_them(cp, x, module):
    twice = module.get_function("twice<float>")
    a, b = cp.cuda.Stream(non_blocking=True), cp.cuda.Stream(non_blocking=True)
    start, end = cp.cuda.Event(), cp.cuda.Event()
    cp.cuda.Device().synchronize()
    with a:
        start.record()
        twice((1,), (12,), (x,))
        b.wait_event(a.record())
        with b:
            assert cp.cuda.get_current_stream() == b
            total = x.sum()
            end.record()
        assert cp.cuda.get_current_stream() == a
    end.synchronize()
    assert cp.cuda.get_current_stream() == cp.cuda.Stream.null
    assert total == 132 and end.done and cp.cuda.get_elapsed_time(start, end) >= 0


def test_the_default_stream_waits_for_a_blocking_one(cp, x, module):
    with cp.cuda.Stream() as stream:
        module.get_function("twice<float>")((1,), (12,), (x,))
    assert x.sum() == 132 and stream.done


def test_the_device_describes_itself(cp, x):
    with cp.cuda.Device(0) as device:
        assert x.device == device and cp.cuda.runtime.getDevice() == 0
        assert device.attributes["WarpSize"] == 32 and int(device.compute_capability) >= 50
    assert cp.is_available() and cp.cuda.runtime.getDeviceProperties(0)["warpSize"] == 32
    assert cp.get_default_memory_pool().used_bytes() >= x.nbytes
    with pytest.raises(cp.cuda.runtime.CUDARuntimeError):
        cp.cuda.Device(99).use()


def test_pointers_copy_and_fill_bytes(cp, x):
    back = np.empty(4, np.float32)
    x.data.copy_from_device(x[2].data, 16)
    x[1].data.memset(0, 8)
    (x.data + 8).copy_to_host(back.ctypes.data, 16)
    assert back.tolist() == [10, 11, 0, 0]


def test_an_elementwise_kernel_broadcasts_and_takes_its_types_from_arrays(cp, x):
    kernel = cp.ElementwiseKernel("T x, T y, T by", "T z", "z = (x - y) * by", "difference")
    assert_array_equal(kernel(x.T, x[:, 0], 2).get(), (HOST.T - HOST[:, 0]) * 2)
    assert kernel(x[:0], x[0], 2).shape == (0, 4)
    for wrong in (x, x.astype("f8"), 2), (x, HOST, 2), (x, x):
        with pytest.raises(TypeError):
            kernel(*wrong)
    with pytest.raises(ValueError):
        kernel(x, x, 2, cp.empty(4, "f4"))


def test_an_elementwise_kernel_indexes_raw_arrays(cp, x):
    operation = "y[i] = half_of(x[_ind.size() - 1 - i]); atomicAdd(&count[0], x.shape()[0])"
    preamble = "__device__ float half_of(float x) { return x / 2; }"
    kernel = cp.ElementwiseKernel(
        "raw float32 x", "raw float16 y, raw int32 count", operation, preamble=preamble
    )
    y, count = kernel(x.T, cp.empty(12, "f2"), cp.zeros(1, "i4"), size=12)
    assert_array_equal(y.get(), HOST.T.ravel()[::-1] / 2)
    assert count.tolist() == [48]
    with pytest.raises(ValueError):
        kernel(x, y, count)


def test_a_reduction_kernel_reduces_the_axes_that_it_is_given(cp, x):
    norm = cp.ReductionKernel("T x", "T y", "x * x", "a + b", "y = sqrt(a)", "0", "norm_of")
    assert_allclose(norm(x, axis=0).get(), np.linalg.norm(HOST, axis=0), rtol=1e-6)
    assert_allclose(norm(x, keepdims=True).get(), [[np.linalg.norm(HOST)]], rtol=1e-6)


def test_results_that_cupy_leaves_strided_are_strided(cp, x):
    scale, y = cp.RawKernel(SOURCE, "scale"), cp.empty(4, "f")
    rows = cp.nonzero(x > 8)[0]
    assert rows.strides == (16,) and rows.get().tolist() == [2, 2, 2]
    spectrum = cp.fft.fft(x, axis=0)
    scale((1,), (4,), (cp.ndarray(4, "f", spectrum.data), y, np.int32(4)))
    assert_allclose(y.get().view("F"), np.fft.fft(HOST, axis=0)[:2, 0], rtol=1e-6)


def test_a_reduction_that_squares_in_its_reducing_expression_is_wrong(cp):
    values = cp.arange(1, 9, dtype="d")
    right = cp.ReductionKernel("T x", "T y", "x * x", "a + b", "y = a", "0")
    wrong = cp.ReductionKernel("T x", "T y", "x", "a + b * b", "y = a", "0")
    assert right(values).item() == 204
    assert wrong(values).item() > 1e6


def test_diag_is_a_copy_and_diagonal_is_a_view(cp, x):
    cp.diag(x)[:] = 5
    assert_array_equal(x.get(), HOST)
    x.diagonal()[:] = 5
    assert x[1, 1] == 5


def test_a_transform_that_may_overwrite_its_operand_does(cp, x):
    pytest.importorskip("scipy")
    from cupyx.scipy.fft import fft2

    y = x.astype("F")
    assert fft2(y, overwrite_x=True) is y
    assert_allclose(y.get(), np.fft.fft2(HOST), atol=1e-4)


def test_sums_down_columns_are_as_accurate_as_a_tree(cp):
    assert cp.ones((5000, 2), "e").sum(0).get().tolist() == [5000, 5000]
    host = np.random.default_rng(0).normal(1000, 2, (2**20, 2)).astype("f")
    assert_allclose(cp.asarray(host).std(0).get(), host.std(0, dtype="d"), rtol=1e-4)


def test_a_float_that_an_integer_type_cannot_hold_is_clamped(cp):
    assert cp.array([-1.5], "f").astype("u1").item() == 0
    assert cp.array([3e9, -3e9, np.nan], "f").astype("i").get().tolist() == [2**31 - 1, -(2**31), 0]
