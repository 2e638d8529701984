"""Starts the CUDA backend, or says what is missing and what to do about it."""

import ctypes

from ...errors import DeviceError
from .. import table
from ..interface import Backend

_OLDEST_DRIVER = 12050  # green contexts got their streams in CUDA 12.5
_OR_SIMULATE = "or set CUDA_OXIDE_BACKEND=sim to use the CPU simulator"


def open_driver() -> tuple[ctypes.CDLL, int]:
    """The initialised driver, and its CUDA version as 1000 * major + 10 * minor."""
    try:
        library = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise DeviceError(
            f"the NVIDIA driver did not load ({error}). Install it, {_OR_SIMULATE}."
        ) from None
    if status := library.cuInit(0):
        name = ctypes.c_char_p()
        library.cuGetErrorName(status, ctypes.byref(name))
        raise DeviceError(
            f"the NVIDIA driver did not start: {(name.value or b'error').decode()} ({status}). "
            f"Check nvidia-smi and CUDA_VISIBLE_DEVICES, {_OR_SIMULATE}."
        )
    version = ctypes.c_int()
    library.cuDriverGetVersion(ctypes.byref(version))
    if version.value < _OLDEST_DRIVER:
        raise DeviceError(
            f"the NVIDIA driver supports CUDA {version.value // 1000}.{version.value % 1000 // 10}"
            f", and 12.5 is needed. Upgrade it, {_OR_SIMULATE}."
        )
    return library, version.value


def start() -> Backend:
    library, version = open_driver()
    try:
        from .device import Cuda
        from .driver import describe
    except ImportError as error:
        raise DeviceError(
            f"a GPU is present, but CuPy or cuda-bindings did not import ({error}). Install this "
            f"package with its cu{min(version // 1000, 13)} extra, {_OR_SIMULATE}."
        ) from error
    addresses = [ctypes.cast(library[name], ctypes.c_void_p).value or 0 for name in table.ENTRIES]
    table.install(addresses, describe)
    return Cuda()
