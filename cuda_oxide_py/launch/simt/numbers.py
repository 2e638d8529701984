"""The NumPy type of each number that a SIMT parameter can be, or point to."""

from typing import Any

import numpy as np

from ... import dtypes
from ...compiler.parameters import Kind, Parameter

_NAMED_TYPES = {
    Kind.BOOL: dtypes.bool_,
    Kind.HALF: dtypes.float16,
    Kind.BFLOAT16: dtypes.bf16,
    Kind.FP8_E4M3: dtypes.f8e4m3fn,
    Kind.FP8_E5M2: dtypes.f8e5m2,
}
_LETTERS = {Kind.CHAR: "i", Kind.INT: "i", Kind.UINT: "u", Kind.FLOAT: "f", Kind.COMPLEX: "c"}


def scalar_type(parameter: Parameter) -> np.dtype[Any] | None:
    """The element type for a parameter's value or pointee, if it is a number."""
    if parameter.kind in _LETTERS and (parameter.size <= 8 or parameter.kind == Kind.COMPLEX):
        return np.dtype(f"{_LETTERS[parameter.kind]}{parameter.size}")
    return _NAMED_TYPES.get(parameter.kind)
