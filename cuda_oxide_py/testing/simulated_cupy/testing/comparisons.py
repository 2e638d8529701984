"""The `numpy_cupy_...` decorators, which run a test with each library and compare the outcomes."""

import functools
import importlib
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..array import ndarray
from ..forwarding import Function
from ..lacking import Lacking
from ..methods import asnumpy
from ..sparse import NAMES as SPARSE
from . import assertions
from .assertions import require
from .loops import Decorator, skips, supplying

__all__ = [
    "numpy_cupy_allclose",
    "numpy_cupy_array_almost_equal",
    "numpy_cupy_array_almost_equal_nulp",
    "numpy_cupy_array_equal",
    "numpy_cupy_array_less",
    "numpy_cupy_array_list_equal",
    "numpy_cupy_array_max_ulp",
    "numpy_cupy_equal",
    "numpy_cupy_raises",
]
# Two errors are alike if a caller's `except` of any of these would treat them alike.
_KINDS_OF_ERROR = (
    *(AttributeError, DeprecationWarning, IndexError, NotImplementedError, TypeError, ValueError),
    *(np.exceptions.AxisError, np.linalg.LinAlgError),
)


@dataclass(frozen=True)
class _Twice:
    """The settings that the decorators share, in the order in which they take them."""

    name: str = "xp"
    type_check: bool = True
    accept_error: Any = False
    sp_name: str | None = None
    scipy_name: str | None = None
    contiguous_check: bool = False
    _check_sparse_format: bool = True

    def _modules(self, arrays: str, scipy: str) -> dict[str, Any]:
        paths = {self.name: arrays, self.sp_name: f"{scipy}.sparse", self.scipy_name: scipy}
        return {name: importlib.import_module(path) for name, path in paths.items() if name}

    def _check_errors(self, ours: object, theirs: object) -> None:
        __tracebackhide__ = True
        errors = [each for each in (ours, theirs) if isinstance(each, BaseException)]
        if len(errors) == 1:
            library = "cupy" if errors[0] is ours else "numpy"
            raise AssertionError(f"only {library} raises {errors[0]!r}") from errors[0]
        if all(isinstance(each, skips()) for each in errors):
            raise errors[0]
        accepted = Exception if self.accept_error is True else self.accept_error or ()
        alike = all(isinstance(ours, it) == isinstance(theirs, it) for it in _KINDS_OF_ERROR)
        if not (alike and all(isinstance(each, accepted) for each in errors)):
            raise AssertionError(f"cupy raises {ours!r}, and numpy {theirs!r}") from errors[0]

    def decorator(self, compare: Function) -> Decorator:
        """`compare` takes both results, a way to run CuPy's side again, and the test's keywords."""

        def decorate(test: Function) -> Function:
            def run_twice(*args: Any, **keywords: Any) -> None:
                __tracebackhide__ = True
                with_cupy = functools.partial(test, *args, **self._modules("cupy", "cupyx.scipy"))
                with_numpy = functools.partial(test, *args, **self._modules("numpy", "scipy"))
                ours, theirs = _outcome(with_cupy, keywords), _outcome(with_numpy, keywords)
                if isinstance(ours, BaseException) or isinstance(theirs, BaseException):
                    self._check_errors(ours, theirs)
                else:
                    compare(ours, theirs, with_cupy, keywords)

            return supplying(
                test, filter(None, (self.name, self.sp_name, self.scipy_name)), run_twice
            )

        return decorate

    def _as_arrays(self, ours: Any, theirs: Any) -> tuple[Any, Any]:
        __tracebackhide__ = True
        if self.sp_name and SPARSE["issparse"](ours):
            if self._check_sparse_format:
                require(ours.format == theirs.format, f"{ours.format} is not {theirs.format}")
            ours, theirs = ours.toarray(), theirs.toarray()
        elif np.isscalar(ours) and np.isscalar(theirs):
            ours, theirs = np.asarray(ours), np.asarray(theirs)
        else:
            fit = isinstance(ours, ndarray) and isinstance(theirs, np.ndarray | np.generic)
            require(fit, f"cupy gives a {type(ours)}, and numpy a {type(theirs)}")
            for flag in "c_contiguous", "f_contiguous":
                is_lost = getattr(theirs.flags, flag) and not getattr(ours.flags, flag)
                require(not (self.contiguous_check and is_lost), f"only numpy's result is {flag}")
        for quality in ("shape", "dtype") if self.type_check else ("shape",):
            a, b = getattr(ours, quality), getattr(theirs, quality)
            require(a == b, f"the {quality} is {a} with cupy, and {b} with numpy")
        return ours, theirs

    def of_arrays(self, check: Function, *settings: Any, **named: Any) -> Decorator:
        def compare(ours: Any, theirs: Any, again: Function, keywords: dict[str, Any]) -> None:
            __tracebackhide__ = True
            ours, theirs = _several(ours), _several(theirs)
            require(len(ours) == len(theirs), f"{len(ours)} results, and numpy {len(theirs)}")
            for index, pair in enumerate(zip(ours, theirs, strict=True)):
                a, b = self._as_arrays(*pair)
                if a.dtype.kind == "u" and (signed := _with_signed_types(keywords)):
                    # A negative number has no defined value in an unsigned type.
                    is_defined = asnumpy(_several(again(**signed))[index]) >= 0
                    a, b = asnumpy(a)[is_defined], np.asarray(b)[is_defined]
                check(a, b, *settings, **named)

        return self.decorator(compare)


def _outcome(test: Function, keywords: dict[str, Any]) -> Any:
    try:
        return test(**keywords)
    except Lacking:
        raise  # CuPy would not have raised it, so it must never count as an expected error.
    except skips() as skip:
        return skip
    except Exception as error:
        if error.__traceback__ and error.__traceback__.tb_next is None:
            raise  # The test was never entered.
        return error


def _several(result: Any) -> Any:
    return result if isinstance(result, list | tuple) else [result]


def _with_signed_types(keywords: dict[str, Any]) -> dict[str, Any] | None:
    """The keywords with signed types for unsigned ones, if they mix those with signed ones."""
    types = {
        name: np.dtype(value)
        for name, value in keywords.items()
        if isinstance(value, type) and issubclass(value, np.number)
    }
    unsigned = {name: np.dtype(t.char.lower()).type for name, t in types.items() if t.kind == "u"}
    is_mixed = unsigned and any(each.kind in "if" for each in types.values())
    return keywords | unsigned if is_mixed else None


def _tolerance(given: Any, dtype: np.dtype[Any]) -> Any:
    found = given.get(dtype.type, given.get("default")) if isinstance(given, dict) else given
    if found is None:
        raise TypeError(f"the tolerances have no entry for {dtype}, and no 'default'")
    return found


def numpy_cupy_allclose(
    rtol: Any = 1e-7,
    atol: Any = 0,
    err_msg: str = "",
    verbose: bool = True,
    *args: Any,
    **more: Any,
) -> Decorator:
    def check(a: Any, b: Any) -> None:
        __tracebackhide__ = True
        tolerances = _tolerance(rtol, a.dtype), _tolerance(atol, a.dtype)
        assertions.assert_allclose(a, b, *tolerances, err_msg=err_msg, verbose=verbose)

    more.setdefault("contiguous_check", True)
    return _Twice(*args, **more).of_arrays(check)


def numpy_cupy_array_almost_equal(
    decimal: int = 6, err_msg: str = "", verbose: bool = True, *args: Any, **more: Any
) -> Decorator:
    check = assertions.assert_array_almost_equal
    return _Twice(*args, **more).of_arrays(check, decimal, err_msg, verbose)


def numpy_cupy_array_almost_equal_nulp(nulp: int = 1, *args: Any, **more: Any) -> Decorator:
    return _Twice(*args, **more).of_arrays(assertions.assert_array_almost_equal_nulp, nulp)


def numpy_cupy_array_max_ulp(
    maxulp: int = 1, dtype: Any = None, *args: Any, **more: Any
) -> Decorator:
    return _Twice(*args, **more).of_arrays(assertions.assert_array_max_ulp, maxulp, dtype)


def numpy_cupy_array_equal(
    err_msg: str = "", verbose: bool = True, *args: Any, strides_check: bool = False, **more: Any
) -> Decorator:
    check = assertions.assert_array_equal
    return _Twice(*args, **more).of_arrays(check, err_msg, verbose, strides_check=strides_check)


def numpy_cupy_array_less(
    err_msg: str = "", verbose: bool = True, *args: Any, **more: Any
) -> Decorator:
    return _Twice(*args, **more).of_arrays(assertions.assert_array_less, err_msg, verbose)


def numpy_cupy_array_list_equal(*args: Any, **more: Any) -> Decorator:
    warnings.warn("CuPy has deprecated numpy_cupy_array_list_equal", DeprecationWarning, 2)
    return numpy_cupy_array_equal(*args, type_check=False, **more)


def numpy_cupy_equal(
    name: str = "xp", sp_name: str | None = None, scipy_name: str | None = None
) -> Decorator:
    def compare(ours: Any, theirs: Any, *unused: object) -> None:
        require(ours == theirs, f"cupy gives {ours}, and numpy {theirs}")

    return _Twice(name, sp_name=sp_name, scipy_name=scipy_name).decorator(compare)


def numpy_cupy_raises(
    name: str = "xp",
    sp_name: str | None = None,
    scipy_name: str | None = None,
    accept_error: Any = Exception,
) -> Decorator:
    warnings.warn("CuPy has deprecated numpy_cupy_raises", DeprecationWarning, 2)
    settings = _Twice(name, accept_error=accept_error, sp_name=sp_name, scipy_name=scipy_name)
    return settings.decorator(lambda *results: require(False, "neither cupy nor numpy raises"))
