"""`cupyx.scipy.sparse.linalg`: SciPy's solvers, around operators that work on device arrays."""

from typing import Any

import numpy as np

from .forwarding import Function
from .lacking import Partial
from .methods import asarray, asnumpy
from .sparse import SciPyCall, scipy_module, through_scipy

_MODULE = "sparse.linalg"
_SOLVERS = """
    bicgstab cg cgs eigsh factorized gmres lobpcg matrix_power norm spilu splu spsolve
    spsolve_triangular svds
"""


def _with_host_arrays(function: Function) -> Function:
    """A function of device arrays, as SciPy can call it."""
    return lambda *args: asnumpy(function(*SciPyCall("a callback").to_device(args)))


class LinearOperator:
    """Either it is given its products, or a subclass defines `_matvec` or `_matmat`."""

    __array_ufunc__ = None
    ndim = 2

    def __init__(self, dtype: Any, shape: Any) -> None:
        self.dtype, self.shape = None if dtype is None else np.dtype(dtype), tuple(shape)
        if len(self.shape) != 2:
            raise ValueError(f"an operator's shape has two lengths; got {shape}")

    def __new__(cls, *args: Any, **keywords: Any) -> "LinearOperator":
        return super().__new__(_OfFunctions if cls is LinearOperator else cls)

    def _matvec(self, x: Any) -> Any:
        if type(self)._matmat is LinearOperator._matmat:
            raise NotImplementedError(f"{type(self).__name__} defines neither _matvec nor _matmat")
        return self._matmat(x.reshape(-1, 1))

    def _matmat(self, X: Any) -> Any:
        return _by_columns(self.matvec, X)

    def _rmatvec(self, x: Any) -> Any:
        if type(self)._adjoint is LinearOperator._adjoint:
            raise NotImplementedError(f"{type(self).__name__} has no rmatvec")
        return self.H.matvec(x)

    def _rmatmat(self, X: Any) -> Any:
        return _by_columns(self.rmatvec, X)

    def _adjoint(self) -> "LinearOperator":
        return _OfFunctions(self.shape[::-1], self.rmatvec, self.matvec, dtype=self.dtype)

    def matvec(self, x: Any) -> Any:
        return _vector_product(self._matvec, x, *self.shape)

    def rmatvec(self, x: Any) -> Any:
        return _vector_product(self._rmatvec, x, *self.shape[::-1])

    def matmat(self, X: Any) -> Any:
        return self._matmat(_checked_matrix(X, self.shape[1]))

    def rmatmat(self, X: Any) -> Any:
        return self._rmatmat(_checked_matrix(X, self.shape[0]))

    def adjoint(self) -> "LinearOperator":
        return self._adjoint()

    def transpose(self) -> "LinearOperator":
        return _OfFunctions(
            self.shape[::-1],
            lambda x: self.rmatvec(x.conj()).conj(),
            lambda x: self.matvec(x.conj()).conj(),
            dtype=self.dtype,
        )

    H, T = property(adjoint), property(transpose)

    def dot(self, x: Any) -> Any:
        if isinstance(x, LinearOperator):
            if x.shape[0] != self.shape[1]:
                raise ValueError(f"operators of {self.shape} and {x.shape} have no product")
            return _OfFunctions(
                (self.shape[0], x.shape[1]),
                lambda v: self.matvec(x.matvec(v)),
                lambda v: x.rmatvec(self.rmatvec(v)),
            )
        if np.isscalar(x):
            return _OfFunctions(
                self.shape, lambda v: self.matvec(v) * x, lambda v: self.rmatvec(v) * np.conj(x)
            )
        return self.matvec(x) if x.ndim == 1 else self.matmat(x)

    __call__ = __matmul__ = __mul__ = dot

    def __rmul__(self, x: Any) -> Any:
        return self.dot(x) if np.isscalar(x) else NotImplemented

    def __add__(self, other: "LinearOperator") -> "LinearOperator":
        if other.shape != self.shape:
            raise ValueError(f"operators of {self.shape} and {other.shape} have no sum")
        return _OfFunctions(
            self.shape,
            lambda v: self.matvec(v) + other.matvec(v),
            lambda v: self.rmatvec(v) + other.rmatvec(v),
        )

    def __neg__(self) -> "LinearOperator":
        return _OfFunctions(self.shape, lambda v: -self.matvec(v), lambda v: -self.rmatvec(v))

    def __sub__(self, other: "LinearOperator") -> "LinearOperator":
        return self + -other


def _vector_product(product: Function, x: Any, rows: int, columns: int) -> Any:
    if x.shape not in ((columns,), (columns, 1)):
        raise ValueError(f"dimension mismatch: a vector of {columns} is needed; got {x.shape}")
    return product(x).reshape(rows, *x.shape[1:])


def _checked_matrix(X: Any, rows: int) -> Any:
    if X.ndim != 2 or X.shape[0] != rows:
        raise ValueError(f"dimension mismatch: a matrix of {rows} rows is needed; got {X.shape}")
    return X


def _by_columns(product: Function, X: Any) -> Any:
    return asarray(np.hstack([asnumpy(product(column.reshape(-1, 1))) for column in X.T]))


class _OfFunctions(LinearOperator):
    def __init__(
        self,
        shape: Any,
        matvec: Function,
        rmatvec: Function | None = None,
        matmat: Function | None = None,
        dtype: Any = None,
        rmatmat: Function | None = None,
    ) -> None:
        super().__init__(dtype, shape)
        given = {"_matvec": matvec, "_rmatvec": rmatvec, "_matmat": matmat, "_rmatmat": rmatmat}
        vars(self).update({name: function for name, function in given.items() if function})
        if dtype is None:  # The narrowest operand leaves the result with the operator's own type.
            self.dtype = self.matvec(asarray(np.zeros(self.shape[1], np.float32))).dtype


def aslinearoperator(A: Any) -> LinearOperator:
    if isinstance(A, LinearOperator):
        return A
    if hasattr(A, "matvec"):
        rmatvec, dtype = getattr(A, "rmatvec", None), getattr(A, "dtype", None)
        return _OfFunctions(A.shape, A.matvec, rmatvec, dtype=dtype)
    if isinstance(A, np.ndarray) or not hasattr(A, "dot"):
        raise TypeError(f"a device array, a sparse matrix or an operator is needed; got {type(A)}")
    return _OfFunctions(A.shape, A.dot, lambda x: A.T.conj().dot(x), A.dot, A.dtype)


class SuperLU(Partial):
    def __init__(self, factors: Any) -> None:
        self._factors, self.shape, self.nnz = factors, factors.shape, factors.nnz
        parts = factors.L, factors.U, factors.perm_r, factors.perm_c
        self.L, self.U, self.perm_r, self.perm_c = SciPyCall("SuperLU").to_device(parts)

    def solve(self, rhs: Any, trans: str = "N") -> Any:
        return SciPyCall("SuperLU.solve").run(self._factors.solve, rhs, trans)


class _SolverCall(SciPyCall):
    def to_host(self, value: Any) -> Any:
        if hasattr(value, "matvec"):
            ours = aslinearoperator(value)
            products = map(_with_host_arrays, (ours.matvec, ours.rmatvec))
            return scipy_module(_MODULE).LinearOperator(ours.shape, *products, dtype=ours.dtype)
        is_function = callable(value) and not isinstance(value, type)
        return _with_host_arrays(value) if is_function else super().to_host(value)

    def to_device(self, result: Any) -> Any:
        if isinstance(result, scipy_module(_MODULE).SuperLU):
            return SuperLU(result)
        if callable(result):
            return lambda rhs: SciPyCall(self.name).run(result, rhs)
        return super().to_device(result)


def _solver(name: str) -> Function:
    return through_scipy(_MODULE, name, _SolverCall)


# These three take other arguments than SciPy's.
def lsmr(A: Any, b: Any, x0: Any = None, *args: Any, **keywords: Any) -> Any:
    return _solver("lsmr")(A, b, *args, x0=x0, **keywords)


def lsqr(A: Any, b: Any) -> tuple[Any, ...]:
    """CuPy's solves a square system directly, and reports nothing else."""
    return _solver("spsolve")(A.tocsr(), b).astype(np.float64), *[None] * 9


def minres(
    A: Any, b: Any, x0: Any = None, shift: float = 0.0, tol: float = 1e-5, **keywords: Any
) -> Any:
    return _solver("minres")(A, b, x0, shift=shift, rtol=tol, **keywords)


NAMES: dict[str, Any] = {
    **{name: _solver(name) for name in _SOLVERS.split()},
    **{it.__name__: it for it in (LinearOperator, SuperLU, aslinearoperator, lsmr, lsqr, minres)},
}
