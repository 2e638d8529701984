"""The TMA descriptors of cuda-bindings and cuda.core.

cuda.core has no public way to a descriptor's bytes. Its private one was checked on version 1.3.
"""

import ctypes
import sys
from collections.abc import Callable
from typing import Any

from ..errors import ArgumentError
from .feature import Feature


def _find_packer(core: Any) -> Callable[[object, int], bytes]:
    from cuda.core._kernel_arg_handler import ParamHolder

    def pack(value: object, nbytes: int) -> bytes:
        holder = ParamHolder([value])
        return ctypes.string_at(ctypes.c_size_t.from_address(holder.ptr).value, nbytes)

    if pack(ctypes.c_uint8(7), 1) != b"\7":
        raise TypeError("ParamHolder has another layout")
    return pack


PACKER = Feature("cuda.core", "cuda.core's tensor maps are refused", _find_packer)


def tensor_map_bytes(value: Any, nbytes: int) -> bytes | None:
    """None if the value is no such descriptor."""
    kind = type(value)
    if issubclass(kind, getattr(sys.modules.get("cuda.bindings.driver"), "CUtensorMap", ())):
        return ctypes.string_at(value.getPtr(), nbytes)
    if kind.__name__ == "TensorMapDescriptor" and kind.__module__.startswith("cuda.core."):
        return bytes(PACKER.require(ArgumentError)(value, nbytes))
    return None
