"""The TMA descriptors of cuda-bindings and cuda.core, neither of which is imported here.

cuda.core has no public way to a descriptor's bytes. Its private one was checked on version 1.3.
"""

import ctypes
import sys
from typing import Any


def tensor_map_bytes(value: Any, nbytes: int) -> bytes | None:
    """None if the value is no such descriptor."""
    kind = type(value)
    if issubclass(kind, getattr(sys.modules.get("cuda.bindings.driver"), "CUtensorMap", ())):
        return ctypes.string_at(value.getPtr(), nbytes)
    if kind.__name__ == "TensorMapDescriptor" and kind.__module__.startswith("cuda.core."):
        from cuda.core._kernel_arg_handler import ParamHolder

        packed = ParamHolder([value])
        return ctypes.string_at(ctypes.c_size_t.from_address(packed.ptr).value, nbytes)
    return None
