"""The part of CuPy's bindings of the runtime, the driver and NVRTC that libraries call directly."""

import ctypes
import importlib
import os
import shutil
from pathlib import Path
from typing import Any

from ...backends import active
from ...compiler import nvrtc
from . import streams
from .memory import MemoryPointer, pointer_at
from .streams import CUDARuntimeError, Device, ExternalStream

_CUDA_VERSION = 12090  # What the simulator answers to, as the runtime and as the driver.
_HOST_TO_DEVICE, _DEVICE_TO_HOST, _DEVICE_TO_DEVICE = 1, 2, 3


def memcpyAsync(dst: int, src: int, size: int, kind: int, stream: int) -> None:
    if not size:
        return
    target, source = pointer_at(dst), pointer_at(src)
    needs_target = kind in (_HOST_TO_DEVICE, _DEVICE_TO_DEVICE)
    needs_source = kind in (_DEVICE_TO_HOST, _DEVICE_TO_DEVICE)
    if (needs_target and not target) or (needs_source and not source):
        raise CUDARuntimeError("cudaErrorInvalidValue: an address is in no device allocation")
    if target:
        target.copy_from_async(source or src, size, ExternalStream(stream))
    elif source:
        source.copy_to_host_async(dst, size, ExternalStream(stream))
    else:
        ExternalStream(stream).synchronize()
        ctypes.memmove(dst, src, size)


def memsetAsync(ptr: int, value: int, size: int, stream: int) -> None:
    if size:
        _allocated(ptr).memset_async(value, size, ExternalStream(stream))


def _allocated(address: int) -> MemoryPointer:
    if pointer := pointer_at(address):
        return pointer
    raise CUDARuntimeError(f"cudaErrorInvalidValue: {address:#x} is in no device allocation")


def setDevice(device: int) -> None:
    Device(device).use()


def get_cuda_path() -> str | None:
    """The folder of a toolkit that is installed on the system, where libraries seek headers."""
    nvcc = shutil.which("nvcc")
    places = os.environ.get("CUDA_PATH"), nvcc and str(Path(nvcc).parents[1]), "/usr/local/cuda"
    return next((place for place in places if place and os.path.isdir(place)), None)


def _nvrtc(function: str) -> Any:
    """The real NVRTC answers, since it has to accept each kernel and the options chosen for it."""
    nvrtc.identity()  # It says what to install if there is none.
    return getattr(importlib.import_module("cuda.bindings.nvrtc"), function)()[1:]


RUNTIME: dict[str, Any] = {
    "CUDARuntimeError": CUDARuntimeError,
    "deviceSynchronize": lambda: Device().synchronize(),
    "driverGetVersion": lambda: _CUDA_VERSION,
    "getDevice": streams.get_device_id,
    "getDeviceCount": lambda: active().device_count(),
    "getDeviceProperties": streams.device_properties,
    "memGetInfo": lambda: Device().mem_info,
    "memcpy": lambda dst, src, size, kind: memcpyAsync(dst, src, size, kind, 0),
    "memcpyAsync": memcpyAsync,
    "memset": lambda ptr, value, size: memsetAsync(ptr, value, size, 0),
    "memsetAsync": memsetAsync,
    "runtimeGetVersion": lambda: _CUDA_VERSION,
    "setDevice": setDevice,
    "streamSynchronize": lambda stream: ExternalStream(stream).synchronize(),
}
DRIVER: dict[str, Any] = {
    "CUDADriverError": type("CUDADriverError", (RuntimeError,), {}),
    "ctxGetDevice": streams.get_device_id,
    "get_build_version": lambda: _CUDA_VERSION,
}
NVRTC: dict[str, Any] = {
    "getSupportedArchs": lambda: tuple(_nvrtc("nvrtcGetSupportedArchs")[0]),
    "getVersion": lambda: tuple(_nvrtc("nvrtcVersion")),
}
