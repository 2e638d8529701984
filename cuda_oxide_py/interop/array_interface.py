"""Reading another library's `__cuda_array_interface__`, which may hold anything."""

import operator
from typing import Any

import numpy as np

from ..errors import ArgumentError
from .dlpack import Described
from .wrapping import described


def _interface_element(typestr: object, fields: Any) -> np.dtype[Any]:
    if not isinstance(typestr, str):
        raise ValueError(f"typestr must be a string; got {typestr!r}")
    dtype = np.dtype(typestr)
    if dtype.type is not np.void:
        return dtype
    if not any(field[0] for field in fields or ()):
        raise ValueError(f"{dtype} does not say what its elements are; use DLPack")
    record: np.dtype[Any] = np.lib.format.descr_to_dtype(fields)
    if record.itemsize != dtype.itemsize:
        raise ValueError(f"typestr says {dtype.itemsize} bytes, and descr {record.itemsize}")
    return record


def _interface_stream(interface: Any) -> int | None:
    stream = interface.get("stream")
    if stream is not None and not 0 < operator.index(stream) < 1 << 64:
        raise ValueError(f"stream {stream} is not allowed")
    return None if stream is None else operator.index(stream)


def read_interface(interface: Any) -> tuple[Described, int | None]:
    try:
        if interface.get("mask") is not None:
            raise ValueError("masks are not supported")
        address, readonly = interface["data"]
        dtype = _interface_element(interface["typestr"], interface.get("descr"))
        layout = tuple(interface["shape"]), dtype, interface.get("strides")
        return described(address or 0, *layout, bool(readonly)), _interface_stream(interface)
    except Exception as error:  # Each wrong type or value fails in a way of its own.
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise ArgumentError(f"bad __cuda_array_interface__: {cause}") from None


def beyond_dlpack(array: Any) -> tuple[int | None, bool]:
    """The producer's stream, which DLPack never names, and the read-only flag, which JAX omits."""
    try:
        interface = array.__cuda_array_interface__
        return _interface_stream(interface), bool(interface["data"][1])
    except Exception:  # Each library refuses a type with an error of its own.
        return None, False
