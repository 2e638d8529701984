"""Elementwise operations. cuTile has already given all operands of one the same type and shape.

Each builder takes an operation and returns the function of its operands that computes it.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ...compiler.tile_ir import Op
from .elements import FLOATS, Unsupported, dtype_of, narrow, widen

Function = Callable[..., Any]


def _two_sum(a: Any, b: Any) -> tuple[Any, Any]:
    """The rounded sum of two float64 tiles, and exactly what the rounding lost."""
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


def _odd_sum(a: Any, b: Any) -> Any:
    """A float64 sum whose last bit is set if it is inexact, so that it can be rounded again."""
    total, lost = _two_sum(a, b)
    nudge = (abs(lost) > 0) & (total.view(np.int64) & 1 == 0)
    return np.where(nudge, np.nextafter(total, lost * np.inf), total)[()]


def _halves(x: Any) -> tuple[Any, Any]:
    scaled = x * (2.0**27 + 1)
    high = scaled - (scaled - x)
    return high, x - high


def _fma64(a: Any, b: Any, c: Any) -> Any:
    """Dekker's exact product, then a three-way sum with one rounding."""
    (a_high, a_low), (b_high, b_low), product = _halves(a), _halves(b), a * b
    low = a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low
    total, lost = _two_sum(product, c)
    rest = _odd_sum(lost, low)
    return np.where(abs(rest) > 0, total + rest, total)[()]  # NaN where the halves overflowed


_FUNCTIONS: dict[str, Function] = {
    **{name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
    **{name: getattr(operator, name) for name in ("and_", "or_", "xor", "lshift", "rshift")},
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "truediv", "neg", "abs")},
    **{name: getattr(np, name) for name in ("floor", "ceil", "sqrt", "invert")},
    "bitwise_not": np.invert,
    "floordiv": operator.floordiv,
    "cdiv": lambda a, b: a // b + (a % b != 0),
    "c_mod": np.fmod,
    "min": np.fmin,
    "max": np.fmax,
}
# Computed in float64 and rounded, which is within a device's error and alike on every host.
_TRANSCENDENTAL: dict[str, Function] = {
    **{name: getattr(np, name) for name in ("exp", "exp2", "log", "log2")},
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "pow": np.power,
    "raw_fpowi": np.power,
    "atan2": np.arctan2,
}
# For operands of up to 32 bits, these lose nothing that a rounding to their type could see.
_ROUNDABLE: dict[str, Function] = {
    "add": _odd_sum,
    "sub": lambda a, b: _odd_sum(a, -b),
    "fma": lambda a, b, c: _odd_sum(a * b, c),
    "mul": operator.mul,
    "truediv": operator.truediv,
    "sqrt": np.sqrt,
}


def _float_function(name: str, element: str, op: Op) -> Function | None:
    mode = op.attributes.get("rounding_mode")
    mode = mode if mode in ("RZ", "RM", "RP") else "RN"
    if element == "float64" and mode != "RN":
        raise Unsupported(f"float64 {name} with RoundingMode.{mode}")
    if element == "float64" and name == "fma":
        return _fma64
    if name in _TRANSCENDENTAL or name == "fma" or mode != "RN":
        wide = (_TRANSCENDENTAL | _ROUNDABLE)[name]
        return lambda *tiles: narrow(wide(*[x.astype(np.float64) for x in tiles]), element, mode)
    if name == "floordiv":
        return lambda a, b: np.floor(a / b)
    if op.attributes.get("propagate_nan"):
        return np.minimum if name == "min" else np.maximum
    return _FUNCTIONS.get(name)


def _elementwise(op: Op) -> Function:
    name, element = op.attributes.get("fn", op.code), op.results[0].element
    function = _float_function(name, element, op) if element in FLOATS else _FUNCTIONS.get(name)
    if function is None:
        raise Unsupported(f"the Tile function {name} on {element}")
    if not op.attributes.get("flush_to_zero"):
        return function
    smallest = 2.0 ** FLOATS[element].min_exponent

    def flush(tile: Any) -> Any:
        return np.where(abs(tile) < smallest, tile * 0, tile)[()]

    return lambda *tiles: flush(function(*map(flush, tiles)))


def _astype(op: Op) -> Function:
    source, target, dtype = op.operands["x"].element, op.results[0].element, dtype_of(op.results[0])
    mode = op.attributes["rounding_mode"] or "RN"
    if source not in FLOATS and (target not in FLOATS or target in ("float32", "float64")):
        return lambda x: x.astype(dtype)
    if target not in FLOATS:
        return lambda x: widen(x, source).astype(dtype)
    if target == "float64":
        return lambda x: widen(x, source)
    # The hardware's conversions to 8 bits and fewer saturate.
    limit = FLOATS[target].largest if dtype.itemsize == 1 else np.inf
    return lambda x: narrow(widen(x, source).clip(-limit, limit), target, mode)


def _where(condition: Any, x: Any, y: Any) -> Any:
    return np.where(condition, x, y)[()]


def _bitcast(op: Op) -> Function:
    if op.operands["x"].is_address or op.results[0].is_address:
        raise Unsupported("a cast between a pointer and a number")
    dtype = dtype_of(op.results[0])
    return lambda x: np.asarray(x).view(dtype)[()]


BUILDERS: dict[str, Callable[[Op], Function]] = {
    "raw_binary_arith": _elementwise,
    "raw_binary_bitwise": _elementwise,
    "raw_bitwise_shift": _elementwise,
    "raw_cmp": _elementwise,
    "raw_fpowi": _elementwise,
    "unaryop": _elementwise,
    "fma": _elementwise,
    "raw_where": lambda op: _where,
    "tile_astype": _astype,
    "tile_bitcast": _bitcast,
    "pointer_offset": lambda op: lambda pointer, offset: pointer + offset.astype(np.int64),
}
