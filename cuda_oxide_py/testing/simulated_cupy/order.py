"""The order of the stand-in's operations, which run on the host, with kernels.

In CuPy an operation is work on the current stream. Here it waits for that stream and then runs at
once, which also covers kernels that reach their memory through plain addresses. A conflicting
launch that is unfinished even then is one that the program did not order, so that is reported.

So is a launch that meets an operation of another stream. Each operation leaves a submission
in its place, which is complete only once something has waited for that stream.
"""

from collections import deque
from collections.abc import Iterable
from functools import partial

from ...backends import active
from ...driver.work import PythonWork, Work
from ...errors import LaunchError, LaunchWarning
from ...interop.library_arrays import library_view
from ...memory.accesses import Accesses
from ...order.context import current_context
from ...order.history import Mode
from ...order.observer import Observer
from ...order.scope import current_scope
from ...order.timeline import Fence
from ...submit.events import wait_for
from ...submit.operands import IMMEDIATE
from ...submit.placement import CUPY
from ...submit.sink import check_may_wait
from ...submit.stream import Stream
from ...submit.submission import Submission
from ...support.callsite import warn
from ..races import arrives_before

strictness = [False]  # That of each patch in force, the innermost last.
# The latest operations: each one's name and place, and the serial, bounds and mode of one array.
_operations: deque[tuple[str, Fence, int, dict[str, int], Mode]] = deque(maxlen=64)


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
    if listed := accesses.listed():
        place = Submission(None, CUPY.current(current_context()), sink=IMMEDIATE)
        # An event on an idle stream is complete at once, but a timer has to take its turn.
        timer, destroy = active().create_timer()
        place.close(PythonWork(partial(active().record_timer, timer)))
        destroy()
        if fence := place.fence:
            _operations.extend((name, fence, it[0].serial, it[2], it[3]) for it in listed)


class OperationFinder(Observer):
    """Reports a launch that nothing has ordered after a conflicting operation."""

    def admit(self, submission: Submission, work: Work) -> Work:
        if submission.kind != "launch" or submission.is_recorded:
            return work
        stream = submission.choose_stream()
        streams = stream, CUPY.current(stream.context)  # The launch follows both.
        ordered = [each._timeline for each in streams]
        pending = [each for each in list(_operations) if each[1].timeline not in ordered]
        for block, _, bounds, mode in submission.accesses.listed() if pending else ():
            for name, fence, serial, theirs, their_mode in pending:
                if (
                    serial == block.serial
                    and block.library is not None
                    and _conflict(bounds, mode, theirs, their_mode)
                    and not fence.done_by_itself()
                    and not any(_may_follow(each, fence) for each in streams)
                ):
                    _operations.clear()
                    report(
                        LaunchError(
                            f"{submission.name} races with CuPy's {name} on another stream, which "
                            "uses the same memory; make this stream wait for the other"
                        )
                    )
                    return work
        return work


def _conflict(a: dict[str, int], a_mode: Mode, b: dict[str, int], b_mode: Mode) -> bool:
    """Views with gaps may be interleaved, so only those without any count."""
    overlap = a["start"] < b["end"] and b["start"] < a["end"] and not (a["pitch"] or b["pitch"])
    return overlap and (a_mode, b_mode) != (Mode.READ, Mode.READ)


def _may_follow(stream: Stream, fence: Fence) -> bool:
    arrival = Submission(None, stream, sink=IMMEDIATE)
    arrival.close()
    return arrival.fence is None or not arrives_before(arrival.fence, fence)
