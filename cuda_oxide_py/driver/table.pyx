"""The driver calls that a launch, copy or fill makes, as function pointers filled in at run time.

Linking against the driver would need one build for each CUDA version, and none would import on a
machine with no GPU. With a table, one build serves CUDA 12, CUDA 13 and the simulator. Statuses
become errors here too, which makes this the one place that knows when the device is lost.
"""

cimport cython

import contextlib
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import NoReturn  # no-cython-lint

from ..errors import CaptureError, DeviceError, OutOfMemoryError


cdef extern from "Python.h":
    """
    static __thread int thread_is_enqueuing;
    """
    bint thread_is_enqueuing
    int PyGC_Disable()
    int PyGC_Enable()

ENTRIES = (
    "cuLaunchKernel",
    "cuLaunchKernelEx",
    "cuGraphLaunch",
    "cuGraphExecKernelNodeSetParams_v2",
    "cuEventCreate",
    "cuEventRecord",
    "cuEventQuery",
    "cuEventQuery",
    "cuStreamWaitEvent",
    "cuStreamIsCapturing",
    "cuStreamGetId",
    "cuCtxGetCurrent",
    "cuCtxPushCurrent_v2",
    "cuCtxPopCurrent_v2",
    "cuThreadExchangeStreamCaptureMode",
    "cuMemcpyAsync",
    "cuMemsetD8Async",
    "cuMemsetD16Async",
    "cuMemsetD32Async",
    "cuStreamGetAttribute",
    "cuPointerGetAttribute",
    "cuStreamGetCaptureInfo_v3",
    "cuStreamUpdateCaptureDependencies_v2",
)

# The errors after which a context can never be used again.
cdef frozenset STICKY = frozenset(
    (214, 220, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911)
)


@cython.final
cdef class DriverState:
    def __cinit__(self):
        self.describe, self.python_errors = str, threading.local()


state = DriverState()


def install(addresses: Sequence[int] | None, describe_status: Callable[[int], str]) -> None:
    """Fill the table with one address for each of ENTRIES; None keeps what is there."""
    cdef void** slots = <void**>&driver
    for index, address in enumerate(addresses or ()):
        slots[<int>index] = <void*><size_t>address
    state.describe = describe_status


cpdef int fail(Status status: int) except -1:  # type: (...) -> NoReturn
    """Raise the error for a status other than success."""
    if status == PYTHON_ERROR:
        raise vars(state.python_errors).pop("last")
    reason = state.describe(status)
    if status in STICKY:
        give_up(reason)
        check_alive()
    if status == 2:
        raise OutOfMemoryError(reason)
    raise (CaptureError if 900 <= status <= 908 else DeviceError)(reason)


cpdef give_up(str reason):
    """Declare the device lost. No work can be proved complete now, so nothing is freed."""
    if state.fault is None:
        state.fault = f"the device is lost to this process: {reason}"
        # A filter can make the warning an error, which must not replace the caller's DeviceError.
        with contextlib.suppress(RuntimeWarning):
            warnings.warn(f"{state.fault}. Memory in use is leaked, not freed.", RuntimeWarning, 2)


cpdef int check_alive() except -1:
    if state.fault is not None:
        raise DeviceError(state.fault)
    return 0


def set_fault(reason: str | None) -> None:
    """Set or clear the fault with no warning: after a fork, or a reset of the simulator."""
    state.fault = reason


def lost() -> bool:
    return state.fault is not None


cdef Status status_for(object error) noexcept:
    """Keep an error that cannot be raised through C, for `fail` to raise on this thread."""
    state.python_errors.last = error
    return PYTHON_ERROR


cdef bint* enqueuing() noexcept nogil:
    """This thread's flag for having reserved a place on a stream, and not yet filled it."""
    return &thread_is_enqueuing


cdef void pause_collector() noexcept:
    """Keep finalizers out of Python code that runs while its thread is enqueuing.

    One that submitted work there would wait for the very submission that it had interrupted.
    """
    if not state.collector_pauses:
        state.collector_was_on = PyGC_Disable()
    state.collector_pauses += 1


cdef void resume_collector() noexcept:
    state.collector_pauses -= 1
    if not state.collector_pauses and state.collector_was_on:
        PyGC_Enable()
