"""Which backend this process uses. The first call decides, and starts it."""

import ctypes
import os
import threading
import warnings

from ..errors import DeviceError
from .interface import Backend

_lock = threading.RLock()
_active: Backend | None = None


def driver_installed() -> bool:
    """Whether NVIDIA's driver library is there at all, working or not."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        return not str(error).startswith("libcuda.so.1: cannot open shared object file")
    return True


def _choice() -> str:
    return os.environ.get("CUDA_OXIDE_BACKEND") or "auto"


def would_simulate() -> bool:
    """Whether the simulator is the one to start. Starts nothing."""
    return _choice() == "sim" or (_choice() == "auto" and not driver_installed())


def _start() -> Backend:
    choice = _choice()
    if choice not in ("auto", "cuda", "sim"):
        raise DeviceError(f"CUDA_OXIDE_BACKEND must be auto, cuda or sim; got {choice!r}")
    if not would_simulate():
        from .cuda.start import start

        return start()
    if choice == "auto":
        warnings.warn_explicit(  # no line of anybody's code is to blame
            "No NVIDIA driver is installed, so kernels run on the CPU simulator. "
            "Set CUDA_OXIDE_BACKEND=sim to choose it with no warning.",
            RuntimeWarning,
            "cuda-oxide-py",
            0,
        )
    from .sim.device import Simulator

    return Simulator()


def active() -> Backend:
    """The backend, started if need be."""
    global _active
    if _active is None:
        with _lock:
            if _active is None:
                _active = _start()
    return _active


def started() -> Backend | None:
    """The backend, if anything has needed it yet."""
    return _active


def backend() -> str:
    """`"cuda"` or `"sim"`, as `CUDA_OXIDE_BACKEND` and the machine decide."""
    return active().name
