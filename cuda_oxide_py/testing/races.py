"""The sink of a patched CuPy kernel, which reports the waits that the program itself lacks.

Code that is checked under the patch runs without it later, so our waits must not hide its races.
We cannot see the program's own events. But the device can show their effect: if the launch's
stream arrives at this point while a conflicting launch is unfinished, nothing ordered the two.
So there are no false alarms, and a race whose earlier launch has already finished is missed.
"""

import time
from collections.abc import Callable

from ..driver.work import Work
from ..errors import LaunchError
from ..order.timeline import Fence
from ..submit.sink import Sink
from ..submit.submission import Submission

_PATIENCE = 1.0  # The seconds to watch two streams, if neither gets anywhere.


def arrives_before(arrival: Fence, earlier: Fence) -> bool:
    end = time.monotonic() + _PATIENCE
    while time.monotonic() < end:
        arrived = arrival.done()  # This is asked first, so that the two answers prove an order.
        if earlier.done_by_itself():
            return False
        if arrived:
            return True
    return False


class RaceFinder(Sink):
    def __init__(self, report: Callable[[LaunchError], None]) -> None:
        self._report = report

    def run(self, submission: Submission, work: Work) -> None:
        # What CuPy's own operations touch is unknown, so they are left as unordered as CuPy would.
        submission.ignore_sharers()
        stream = submission.choose_stream()
        if not submission.is_recorded:
            pending = [
                fence
                for fence in submission.accesses.conflicts()
                if fence.timeline is not stream._timeline and not fence.done_by_itself()
            ]
            arrival = stream.record()._fence if pending else None
            if arrival and any(arrives_before(arrival, fence) for fence in pending):
                self._report(
                    LaunchError(
                        f"{submission.name}: this launch races with an unfinished one on another "
                        "stream, which uses the same memory. The patch orders the two, and CuPy "
                        "will not; make this stream wait for the other"
                    )
                )
        self.outer.run(submission, work)
