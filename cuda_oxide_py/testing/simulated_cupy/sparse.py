"""`cupyx.scipy.sparse`, through SciPy.

A matrix is nothing but its device arrays, so a kernel can read and write `A.data`. An operation
downloads them, calls SciPy, and uploads the result. Where SciPy's result shares an array with an
operand, as a transpose does, ours shares the device array.
"""

import functools
import importlib
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from ...typing import HostArray
from .array import ndarray
from .forwarding import Function, unsupported
from .lacking import Lacking, LackingAttribute
from .methods import asarray, asnumpy
from .random import get_random_state

_PARTS = {
    "coo": ("data", "row", "col"),
    "csc": ("data", "indices", "indptr"),
    "csr": ("data", "indices", "indptr"),
    "dia": ("data", "offsets"),
}
# What CuPy's classes have of SciPy's attributes.
_OF_EVERY_FORMAT = """
    T arcsin arcsinh arctan arctanh asformat astype ceil conj conjugate copy count_nonzero deg2rad
    diagonal dot expm1 floor imag log1p maximum mean minimum multiply nnz nonzero power rad2deg real
    reshape rint setdiag sign sin sinh size sqrt sum tan tanh toarray tocoo tocsc tocsr todense
    todia trace transpose trunc
"""
_OF_COMPRESSED = """
    argmax argmin eliminate_zeros has_canonical_format has_sorted_indices max min prune sort_indices
    sorted_indices sum_duplicates
"""
_OF_FORMAT = {
    "coo": "coords eliminate_zeros sum_duplicates",
    "csc": _OF_COMPRESSED,
    "csr": _OF_COMPRESSED,
    "dia": "",
}
_OF_MATRICES = "asfptype getH get_shape getcol getformat getnnz getrow"
_OPERATORS = """
    abs add bool eq ge getitem gt imul itruediv le len lt matmul mul ne neg pow radd rmatmul rmul
    round rsub setitem sub truediv
"""
_FUNCTIONS = """
    block_array block_diag bmat diags diags_array eye eye_array find hstack identity kron kronsum
    random_array spdiags tril triu vstack
"""
_TAKE_HOST_ARRAYS = {"__getitem__", "__setitem__", "diags", "diags_array", "spdiags"}


def scipy_module(name: str) -> Any:
    try:
        return importlib.import_module(f"scipy.{name}")
    except ImportError:
        raise Lacking(f"cupyx.scipy.{name}, because SciPy is not installed") from None


def _place(host: HostArray) -> object:
    return host.__array_interface__["data"][0], host.shape, host.strides, host.dtype


class SciPyCall:
    """One call of SciPy's, with copies of the operands on the host."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._arrays: dict[object, tuple[Any, HostArray]] = {}
        self._matrices: list[tuple[_Sparse, Any]] = []

    def to_host(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return (list if isinstance(value, list) else tuple)(map(self.to_host, value))
        if isinstance(value, _Sparse):
            self._matrices.append((value, value._on_host(self.to_host)))
            return self._matrices[-1][1]
        if isinstance(value, ndarray):
            host = asnumpy(value)
            self._arrays[_place(host)] = value, host
            return host if host.ndim else host[()]
        is_host_array = isinstance(value, np.ndarray) and value.ndim
        if is_host_array and self.name.rpartition(".")[2] not in _TAKE_HOST_ARRAYS:
            raise unsupported(self.name, value)
        return value

    def to_device(self, result: Any) -> Any:
        if isinstance(result, list | tuple):
            return (list if isinstance(result, list) else tuple)(map(self.to_device, result))
        if isinstance(result, np.ndarray | np.generic):
            host = np.asarray(result)
            return self._arrays[_place(host)][0] if _place(host) in self._arrays else asarray(host)
        if not scipy_module("sparse").issparse(result):
            return result
        for ours, theirs in self._matrices:
            if theirs is result:
                return ours
        if result.format not in _PARTS:  # SciPy picks these for some products, and CuPy has none.
            result = result.tocoo()
        matrix = object.__new__(CLASSES[type(result).__name__])
        matrix._take(result, self)
        return matrix

    def run(self, function: Function, /, *args: Any, **keywords: Any) -> Any:
        args = self.to_host(args)
        keywords = {key: self.to_host(value) for key, value in keywords.items()}
        before = {place: host.tobytes() for place, (_, host) in self._arrays.items()}
        with np.errstate(all="ignore"):  # A GPU has no floating-point warnings.
            result = function(*args, **keywords)
        # SciPy changes operands in place, both on request and to put their entries in order.
        for place, (array, host) in self._arrays.items():
            if host.tobytes() != before[place]:
                array[...] = asarray(host)
        for ours, theirs in self._matrices:
            ours._take(theirs, self)
        return self.to_device(result)


class _Sparse:
    format: ClassVar[str]
    _scipy_name: ClassVar[str]
    __array_ufunc__ = None  # With a dense array on the left, the operator is still this class's.
    __hash__ = None  # type: ignore[assignment]
    data: Any
    shape: tuple[int, ...]

    def __init__(self, arg1: Any, shape: Any = None, dtype: Any = None, copy: bool = False) -> None:
        call, module = SciPyCall(self._scipy_name), scipy_module("sparse")
        if isinstance(arg1, list):
            raise unsupported(self._scipy_name, arg1)

        def build(source: Any) -> None:
            kind = getattr(module, self._scipy_name)
            self._take(kind(source, shape=shape, dtype=dtype, copy=copy), call)

        call.run(build, arg1)

    def _take(self, host: Any, call: SciPyCall) -> None:
        if host.dtype.char not in "?fdFD":
            raise ValueError(
                f"a sparse matrix of CuPy holds bool, float32, float64, complex64 or complex128; "
                f"got {host.dtype}"
            )
        self.shape = host.shape
        for part in _PARTS[self.format]:
            setattr(self, part, call.to_device(getattr(host, part)))
        if self.format == "coo":  # The other formats work this out from their arrays.
            self.has_canonical_format = host.has_canonical_format

    def _on_host(self, download: Function) -> Any:
        data, *indices = (download(getattr(self, part)) for part in _PARTS[self.format])
        kind = getattr(scipy_module("sparse"), self._scipy_name)
        if self.format != "coo":
            return kind((data, *indices), shape=self.shape)
        host = kind((data, tuple(indices[-len(self.shape) :])), shape=self.shape)
        host.has_canonical_format = self.has_canonical_format
        return host

    def get(self, stream: Any = None) -> Any:
        return self._on_host(functools.partial(asnumpy, stream=stream))

    dtype = property(lambda self: self.data.dtype)
    device = property(lambda self: self.data.device)
    ndim = property(lambda self: len(self.shape))

    def __iter__(self) -> Iterator[Any]:
        yield from SciPyCall("sparse.__iter__").run(list, self)

    def __repr__(self) -> str:
        return repr(self.get())

    def __getattr__(self, name: str) -> Any:
        names = f"{_OF_EVERY_FORMAT} {_OF_FORMAT[self.format]}"
        if name not in f"{names} {_OF_MATRICES * isinstance(self, spmatrix)}".split():
            raise LackingAttribute(f"{type(self).__name__}.{name}")
        if callable(getattr(getattr(scipy_module("sparse"), self._scipy_name), name, None)):
            return functools.partial(_method(name), self)
        return SciPyCall(name).run(lambda host: getattr(host, name), self)


def _method(name: str) -> Function:
    def on_host(host: Any, /, *args: Any, **keywords: Any) -> Any:
        if not hasattr(host, name):
            raise TypeError(f"{type(host).__name__} does not support {name}")
        return getattr(host, name)(*args, **keywords)

    return lambda *args, **keywords: SciPyCall(f"sparse.{name}").run(on_host, *args, **keywords)


for _name in _OPERATORS.split():
    setattr(_Sparse, f"__{_name}__", _method(f"__{_name}__"))


class spmatrix(_Sparse):
    A = property(lambda self: self.toarray())
    H = property(lambda self: self.getH())


class sparray(_Sparse):
    pass


CLASSES: dict[str, type[_Sparse]] = {
    name: type(name, (base,), {"format": form, "_scipy_name": name})
    for form in _PARTS
    for name, base in ((f"{form}_matrix", spmatrix), (f"{form}_array", sparray))
}
for _kind in CLASSES.values():
    _kind.__module__ = "cupyx.scipy.sparse"  # So a pickle finds the class.


def through_scipy(module: str, name: str, call: type[SciPyCall] = SciPyCall) -> Function:
    def function(*args: Any, **keywords: Any) -> Any:
        theirs = getattr(scipy_module(module), name)
        return call(f"cupyx.scipy.{module}.{name}").run(theirs, *args, **keywords)

    function.__name__ = function.__qualname__ = name
    return function


def random(
    m: int,
    n: int,
    density: float = 0.01,
    format: str = "coo",
    dtype: Any = None,
    random_state: Any = None,
    data_rvs: Function | None = None,
) -> Any:
    """It draws from the generators of `cupy.random`, so that their seeds decide the result."""
    if not isinstance(random_state, int | np.integer):
        state = random_state or get_random_state()
        random_state = int(state.randint(1 << 31))
    if np.dtype(dtype).char not in "fd":
        raise NotImplementedError(f"CuPy makes no random sparse matrix of {np.dtype(dtype)}")
    draw = data_rvs and (lambda count: asnumpy(data_rvs(count)))
    return through_scipy("sparse", "random")(m, n, density, format, dtype, random_state, draw)


def rand(
    m: int,
    n: int,
    density: float = 0.01,
    format: str = "coo",
    dtype: Any = None,
    random_state: Any = None,
) -> Any:
    return random(m, n, density, format, dtype, random_state)


def _is_instance_of(kind: type) -> Function:
    return lambda x: isinstance(x, kind)


NAMES: dict[str, Any] = {
    **CLASSES,
    **{name: through_scipy("sparse", name) for name in _FUNCTIONS.split()},
    **{f"isspmatrix_{form}": _is_instance_of(CLASSES[f"{form}_matrix"]) for form in _PARTS},
    "issparse": _is_instance_of(_Sparse),
    "isspmatrix": _is_instance_of(spmatrix),
    "rand": rand,
    "random": random,
    "sparray": sparray,
    "spmatrix": spmatrix,
}
