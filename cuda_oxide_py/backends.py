"""Which backend this process uses. The first call decides, and starts it."""

import ctypes
import os
import warnings
from collections.abc import Callable

from .compat.torch_private import hide_from_dynamo
from .driver.cuda.start import start
from .driver.interface import Backend
from .errors import DeviceError
from .support.locks import Lock

_starting = Lock()
_started: list[Backend] = []  # It has one item at most.
# What higher layers do as the simulator starts, before it has any memory or work.
_before_simulating: list[Callable[[], object]] = []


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
    hide_from_dynamo()
    choice = _choice()
    if choice not in ("auto", "cuda", "sim"):
        raise DeviceError(f"CUDA_OXIDE_BACKEND must be auto, cuda or sim; got {choice!r}")
    if not would_simulate():
        return start()
    if choice == "auto":
        warnings.warn_explicit(  # no line of anybody's code is to blame
            "No NVIDIA driver is installed, so kernels run on the CPU simulator. "
            "Set CUDA_OXIDE_BACKEND=sim to choose it with no warning.",
            RuntimeWarning,
            "cuda-oxide-py",
            0,
        )
    from .simulator.device import Simulator

    for prepare in _before_simulating:
        prepare()
    return Simulator()


def when_simulating(prepare: Callable[[], object]) -> None:
    """Have a function called as the simulator starts, or now if it is already running."""
    _before_simulating.append(prepare)
    if _started and _started[0].name == "sim":
        prepare()


def active() -> Backend:
    """The backend, started if need be."""
    if not _started:
        with _starting:
            if not _started:
                _started.append(_start())
    return _started[0]


def started() -> Backend | None:
    """The backend, if anything has needed it yet."""
    return _started[0] if _started else None


def backend() -> str:
    """`"cuda"` or `"sim"`, as `CUDA_OXIDE_BACKEND` and the machine decide."""
    return active().name
