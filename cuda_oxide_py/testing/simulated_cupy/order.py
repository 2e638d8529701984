"""The order of the stand-in's operations, which run on the host, with kernels.

In CuPy an operation is work on the current stream. Here it waits for that stream and then runs at
once, which also covers kernels that reach their memory through plain addresses. A conflicting
launch that is unfinished even then is one that the program did not order, so that is reported.
"""

from collections.abc import Iterable

from ...errors import LaunchError, LaunchWarning
from ...interop.library_arrays import library_view
from ...memory.accesses import Accesses
from ...order.context import current_context
from ...order.history import Mode
from ...order.scope import current_scope
from ...submit.events import wait_for
from ...submit.placement import CUPY
from ...submit.sink import check_may_wait
from ...support.callsite import warn

strictness = [False]  # That of each patch in force, the innermost last.


def report(error: LaunchError) -> None:
    if strictness[-1]:
        raise error
    warn(str(error), LaunchWarning)


def wait_to_touch(name: str, read: Iterable[object] = (), write: Iterable[object] = ()) -> None:
    """Block until the host may use these arrays. Raises `DeviceError` if a kernel has faulted."""
    check_may_wait(f"{name} of the stand-in for CuPy")
    accesses = Accesses()
    for arrays, mode in (read, Mode.READ), (write, Mode.WRITE):
        for view in map(library_view, arrays):
            assert view is not None
            accesses.add(view, mode)
    if not current_scope().use_blocks:  # Inside such a block, a library is meant to work on them.
        accesses.check_borrows()
    CUPY.current(current_context()).synchronize()
    if pending := [fence for fence in accesses.conflicts() if not fence.done_by_itself()]:
        report(
            LaunchError(
                f"{name} races with an unfinished launch on another stream, which uses the same "
                "memory. The patch orders the two, and CuPy will not; make this stream wait for "
                "the other"
            )
        )
        wait_for(*pending)
