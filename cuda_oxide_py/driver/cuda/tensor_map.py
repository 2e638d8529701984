"""Has the driver encode a TMA descriptor.

The driver needs it aligned to 64 bytes. cuda-bindings puts it wherever Python's allocator does,
so this call goes through ctypes.
"""

import ctypes
from collections.abc import Sequence
from typing import Any

from cuda.bindings import driver

from ..interface import TENSOR_MAP_BYTES, TiledMap
from .driver import check

_ALIGNMENT, _NOT_INTERLEAVED = 64, 0


def _array(kind: Any, values: Sequence[int]) -> Any:
    return (kind * len(values))(*values)


def encode_tensor_map(described: TiledMap) -> bytes:
    room = ctypes.create_string_buffer(TENSOR_MAP_BYTES + _ALIGNMENT)
    start = -ctypes.addressof(room) % _ALIGNMENT
    element = f"CU_TENSOR_MAP_DATA_TYPE_{described.element.upper()}"
    status = ctypes.CDLL("libcuda.so.1").cuTensorMapEncodeTiled(
        ctypes.byref(room, start),
        int(getattr(driver.CUtensorMapDataType, element)),
        len(described.shape),
        ctypes.c_void_p(described.address),
        _array(ctypes.c_uint64, described.shape),
        _array(ctypes.c_uint64, (*described.strides, 0)),  # It is never empty, even for one axis.
        _array(ctypes.c_uint32, described.box),
        _array(ctypes.c_uint32, [1] * len(described.box)),
        _NOT_INTERLEAVED,
        described.swizzle,
        described.l2_promotion,
        int(described.nan_fill),
    )
    check((driver.CUresult(status),))
    return room.raw[start : start + TENSOR_MAP_BYTES]
