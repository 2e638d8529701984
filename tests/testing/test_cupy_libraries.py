"""Sparse matrices, plans, bindings and allocators. On a GPU, CuPy itself passes these tests."""

import importlib

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cuda_oxide_py.testing import patch_cupy

scipy_sparse = pytest.importorskip("scipy.sparse")
DENSE = np.array([[4, 1, 0], [1, 3, 0], [0, 0, 2]], "f4")
WIDE = np.array([[1, 0, 2], [0, 3, 0]], "f4")


@pytest.fixture
def cp():
    with patch_cupy():
        yield importlib.import_module("cupy")


@pytest.fixture
def sparse(cp):
    return importlib.import_module("cupyx.scipy.sparse")


@pytest.fixture
def solvers(cp):
    return importlib.import_module("cupyx.scipy.sparse.linalg")


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_a_sparse_matrix_computes_with_device_arrays(cp, sparse, form):
    a = getattr(sparse, f"{form}_matrix")(cp.asarray(WIDE))
    assert (a.format, a.shape, a.nnz, a.dtype) == (form, (2, 3), 3, "f4")
    assert sparse.issparse(a) and not sparse.issparse(a.get()) and scipy_sparse.issparse(a.get())
    assert_array_equal((a @ cp.ones(3, "f4")).get(), [3, 3])
    assert_array_equal((cp.ones((1, 2), "f4") @ a).get(), [[1, 3, 2]])
    assert_array_equal((a @ a.T + 2 * sparse.eye(2)).toarray().get(), [[7, 0], [0, 11]])
    assert_array_equal(a.sum(axis=0).get(), [[1, 3, 2]], strict=False)
    assert type(a.sum()) is cp.ndarray
    assert_array_equal(a.tocsr()[1].toarray().get(), WIDE[1:])


def test_a_kernel_changes_a_matrix_through_the_arrays_that_it_was_made_of(cp, sparse):
    host = scipy_sparse.csr_matrix(WIDE)
    data, indices, indptr = map(cp.asarray, (host.data, host.indices, host.indptr))
    a = sparse.csr_matrix((data, indices, indptr), shape=(2, 3))
    transposed, copied = a.T, a.copy()
    twice = cp.RawKernel('extern "C" __global__ void f(float* x) { x[threadIdx.x] *= 2; }', "f")
    twice((1,), (3,), (data,))
    assert_array_equal(a.toarray().get(), 2 * WIDE)
    assert_array_equal(transposed.toarray().get(), 2 * WIDE.T)
    assert_array_equal(copied.toarray().get(), WIDE)


@pytest.mark.filterwarnings("ignore:Changing the sparsity")
def test_a_matrix_changes_in_place(cp, sparse):
    rows, columns = cp.array([0, 0, 1], "i4"), cp.array([1, 1, 0], "i4")
    a = sparse.coo_matrix((cp.array([1.0, 2, 5]), (rows, columns)), shape=(2, 2))
    a.sum_duplicates()
    assert a.nnz == 2 and a.has_canonical_format
    b = sparse.csr_matrix(a.get())
    b[1, 1] = 7
    assert_array_equal(b.toarray().get(), [[0, 3], [5, 7]])


def test_what_cupy_refuses_of_sparse_matrices_is_refused(cp, sparse):
    with pytest.raises((TypeError, ValueError)):
        sparse.csr_matrix(WIDE)
    with pytest.raises((TypeError, ValueError)):
        sparse.csr_matrix(cp.asarray(WIDE)) @ np.ones(3, "f4")
    with pytest.raises((TypeError, ValueError)):
        sparse.csr_matrix(cp.eye(2, dtype="i4"))


def test_the_seed_of_cupy_decides_a_random_matrix(cp, sparse):
    def draw(seed):
        cp.random.seed(seed)
        return sparse.rand(10, 10, 0.2).toarray().get()

    assert np.count_nonzero(draw(1)) == 20
    assert (draw(1) == draw(1)).all() and (draw(1) != draw(2)).any()


@pytest.mark.parametrize("name", ["cg", "gmres", "minres", "lsmr", "lsqr"])
def test_a_solver_takes_a_matrix(cp, sparse, solvers, name):
    x = getattr(solvers, name)(sparse.csr_matrix(cp.asarray(DENSE)), cp.ones(3, "f4"))[0]
    assert_allclose(DENSE @ x.get(), 1, rtol=1e-3)


def test_an_operator_and_a_callback_are_given_device_arrays(cp, solvers):
    matrix, seen = cp.asarray(DENSE), []

    class Product(solvers.LinearOperator):
        def _matvec(self, x):
            return matrix @ x

    ones = solvers.LinearOperator((3, 3), lambda x: x, lambda x: x, dtype="f4")
    both = 2 * Product("f4", (3, 3)) + ones.H
    x, status = solvers.cg(both, cp.ones(3, "f4"), callback=lambda x: seen.append(type(x)))
    assert status == 0 and set(seen) == {cp.ndarray}
    assert_allclose(2 * DENSE @ x.get() + x.get(), 1, rtol=1e-3)
    wide = solvers.aslinearoperator(cp.asarray(WIDE))
    assert_array_equal((wide.T @ cp.eye(2, dtype="f4")).get(), WIDE.T)


def test_factors_solve_on_the_device(cp, sparse, solvers):
    a, b = sparse.csc_matrix(cp.asarray(DENSE)), cp.ones(3, "f4")
    for x in solvers.splu(a).solve(b), solvers.factorized(a)(b):
        assert_allclose(DENSE @ x.get(), 1, rtol=1e-5)


def test_a_plan_is_made_only_where_cufft_has_one(cp):
    from cupyx.scipy import fft

    x = cp.ones((2, 3, 4), "c8")
    with fft.get_fft_plan(x, axes=(1, 2)) as plan:
        assert fft.fft2(x)[0, 0, 0] == 12 and type(plan) is cp.cuda.cufft.PlanNd
    for array, axes in (x, (0, 2)), (x[:, :, ::2], (1, 2)), (x, 3):
        with pytest.raises(ValueError):
            fft.get_fft_plan(array, axes=axes)


def test_the_bindings_copy_between_plain_addresses(cp):
    runtime, stream = cp.cuda.runtime, cp.cuda.Stream()
    x, y, host = cp.zeros(4, "u1"), cp.zeros(4, "u1"), np.arange(4, dtype="u1")
    runtime.memcpy(x.data.ptr, host.ctypes.data, 4, runtime.memcpyHostToDevice)
    runtime.memset(x.data.ptr + 3, 9, 1)
    runtime.memcpy(y.data.ptr + 1, x.data.ptr + 1, 3, runtime.memcpyDeviceToDevice)
    runtime.memcpyAsync(host.ctypes.data, y.data.ptr, 4, runtime.memcpyDeviceToHost, stream.ptr)
    runtime.streamSynchronize(stream.ptr)
    assert_array_equal(host, [0, 1, 2, 9])
    assert cp.cuda.driver.ctxGetDevice() == 0 and cp.cuda.nvrtc.getVersion() >= (12, 0)


def test_an_allocator_decides_where_an_array_is(cp):
    mine, before = cp.cuda.alloc(16), cp.cuda.get_allocator()
    cp.cuda.set_allocator(lambda size: mine)
    try:
        first = cp.asarray(np.ones(4, "f4"))
    finally:
        cp.cuda.set_allocator(before)
    with cp.cuda.using_allocator(lambda size: mine):
        cp.asarray(np.full(2, 2, "f4"))
    assert_array_equal(first.get(), [2, 2, 1, 1])
    assert cp.empty(1).data.ptr != mine.ptr


def test_a_pool_keeps_to_its_limit(cp):
    pool = cp.cuda.MemoryPool()
    pool.set_limit(1 << 20)
    with pytest.raises(cp.cuda.memory.OutOfMemoryError):
        pool.malloc(2 << 20)


def test_an_atomic_on_a_byte_may_use_the_word_around_it(cp):
    code = """extern "C" __global__ void f(unsigned char* x) { atomicAdd((unsigned*)x, 1); }"""
    x = cp.zeros(1, "u1")
    cp.RawKernel(code, "f")((1,), (5,), (x,))
    assert x.get() == 5
