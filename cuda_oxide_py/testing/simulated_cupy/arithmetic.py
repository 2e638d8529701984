"""The ufuncs whose formulas in CuPy give other numbers than NumPy's."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from .call import Call
from .casts import for_type


def _divide_down(call: Call) -> Any:
    """CuPy floors the rounded quotient. So `1.0 // 0.1` is 10, where NumPy has 9."""
    usual = call.run()
    dtype = (usual[0] if call.function is np.divmod else usual).dtype
    if dtype.kind != "f":
        return usual
    x, y = (np.asarray(each, dtype).astype(np.promote_types(dtype, "f")) for each in call.args)
    quotient = np.floor(x / y)
    # The GPU fuses the product with the subtraction, so it is not rounded.
    rest = (x - quotient.astype(np.longdouble) * y).astype(dtype)
    both = quotient.astype(dtype), rest
    return both if call.function is np.divmod else both[call.function is np.remainder]


def _power(call: Call) -> Any:
    """A kernel cannot raise for a negative power of an integer, so it rounds towards zero."""
    base, exponent = call.args
    if np.result_type(base, exponent).kind != "i" or not np.any(np.less(exponent, 0)):
        return call.run()
    result = call.having(1, "", abs(exponent)).run()
    return np.where(np.less(exponent, 0) & (abs(base) != 1), 0, result)


def _sign(call: Call) -> Any:
    is_boolean = np.result_type(call.first) == np.bool_
    return (call.on(np.asarray(call.first, np.int8)) if is_boolean else call).run()


_FORMULAS: dict[np.ufunc, Callable[[Call], Any]] = {
    **dict.fromkeys((np.divmod, np.floor_divide, np.remainder), _divide_down),
    np.power: _power,
    np.sign: _sign,
}


def _special_in_double(call: Call) -> Call:
    """CuPy's special functions widen an integer, which newer versions of SciPy do not."""
    is_special = call.name.startswith("cupyx.scipy.special.") and call.function.nin == 1
    if is_special and isinstance(call.first, np.ndarray) and call.first.dtype.kind in "biu":
        return call.on(call.first.astype(np.float64))
    return call


def run_ufunc(call: Call) -> Any:
    call = _special_in_double(call)
    ufunc, casting = call.function, call.get(None, "casting", "same_kind")
    if (ufunc not in _FORMULAS and casting != "unsafe") or len(call.args) < ufunc.nin:
        return call.run()
    given = call.args[ufunc.nin :] or call.keywords.get("out")
    outputs = given if isinstance(given, tuple) else (given,)
    keywords = {key: value for key, value in call.keywords.items() if key != "out"}
    plain = replace(call, args=call.args[: ufunc.nin], keywords=keywords)
    found = _FORMULAS.get(ufunc, Call.run)(plain)
    results = list(found) if ufunc.nout > 1 else [found]
    for at, out in enumerate(outputs):
        if out is not None:
            values = np.asarray(results[at])
            np.copyto(out, for_type(values, out.dtype) if casting == "unsafe" else values, casting)
            results[at] = out
    return tuple(results) if ufunc.nout > 1 else results[0]
