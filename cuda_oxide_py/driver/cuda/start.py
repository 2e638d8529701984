"""Starts the CUDA backend, or says what is missing and what to do about it."""

import ctypes

from ...errors import DeviceError
from .. import table
from ..interface import Backend
from .machine import OLDEST_CUPY, OLDEST_DRIVER, Machine, examine, release, spelled

_OR_SIMULATE = "or set CUDA_OXIDE_BACKEND=sim to use the CPU simulator"


def open_driver() -> tuple[ctypes.CDLL, Machine]:
    """The initialised driver, and what it says of the machine."""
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
    machine = examine(library)
    if machine.driver < OLDEST_DRIVER:
        raise DeviceError(
            f"the NVIDIA driver supports CUDA {spelled(machine.driver)}, and "
            f"{spelled(OLDEST_DRIVER)} is needed. Upgrade it, {_OR_SIMULATE}."
        )
    return library, machine


def start() -> Backend:
    library, machine = open_driver()
    try:
        import cupy

        if release(cupy.__version__) < OLDEST_CUPY:
            raise ImportError(f"CuPy {cupy.__version__} is older than 14.2")
        from .device import Cuda
        from .driver import describe
    except ImportError as error:
        raise DeviceError(
            f"a GPU is present, but CuPy or cuda-bindings cannot be used ({error}). Install this "
            f"package with its cu{machine.cuda} extra, {_OR_SIMULATE}."
        ) from error
    if cupy.cuda.driver.get_build_version() // 1000 > machine.cuda:
        raise DeviceError(
            f"CuPy is built for CUDA 13, but {machine.why_not_cuda_13()}. Uninstall cupy-cuda13x "
            f"and install this package with its cu12 extra, {_OR_SIMULATE}."
        )
    addresses = [ctypes.cast(library[name], ctypes.c_void_p).value or 0 for name in table.ENTRIES]
    table.install(addresses, describe)
    return Cuda(machine)
