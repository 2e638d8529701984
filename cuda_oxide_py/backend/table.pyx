"""The driver calls that a launch makes, as function pointers filled in at run time.

So one build serves CUDA 12, CUDA 13 and the simulator. Statuses become errors here too, which
makes this the one place that knows when the device is lost.
"""

import threading
import warnings

from ..errors import CaptureError, DeviceError, OutOfMemoryError

ENTRIES = (
    "cuLaunchKernel",
    "cuLaunchKernelEx",
    "cuGraphLaunch",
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
)

cdef frozenset STICKY = frozenset(
    (214, 220, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911)
)

cdef object describe = str
fault = None
python_errors = threading.local()


def install(addresses, describe_status):
    """Fill the table with one address for each of ENTRIES; None keeps what is there."""
    global describe
    cdef void** slots = <void**>&driver
    for index, address in enumerate(addresses or ()):
        slots[<int>index] = <void*><size_t>address
    describe = describe_status


cpdef int fail(Status status) except -1:
    """Raise the error for a status other than success."""
    if status == PYTHON_ERROR:
        raise vars(python_errors).pop("last")
    reason = describe(status)
    if status in STICKY:
        give_up(reason)
        check_alive()
    if status == 2:
        raise OutOfMemoryError(reason)
    raise (CaptureError if 900 <= status <= 908 else DeviceError)(reason)


cpdef give_up(str reason):
    """From now on nothing can be proved complete, so nothing is freed."""
    global fault
    if fault is None:
        fault = f"the device is lost to this process: {reason}"
        warnings.warn(f"{fault}. Memory in use is leaked, not freed.", RuntimeWarning, 2)


cpdef int check_alive() except -1:
    if fault is not None:
        raise DeviceError(fault)
    return 0


def set_fault(reason):
    """Set or clear the fault with no warning: after a fork, or a reset of the simulator."""
    global fault
    fault = reason


def lost():
    return fault is not None
