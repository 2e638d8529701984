# Generated from steps.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""One copy or fill as one submission, and the usual transfers that need no more than that.

A solver makes as many small copies as launches, so these have to cost what a launch does. Whatever
takes several steps, or has to be refused, is left to `transfer.py`.
"""
from ..driver.work import Work
from ..order.timeline import Fence
from ..submit.sink import Sink
from ..submit.submission import Submission
from ..typing import StreamLike
from .view import View

def fill(view: View, pattern: bytes, stream: StreamLike, sink: Sink | None=None) -> None:
    ...

def work_to_copy(submission: Submission, target: View, source: View) -> Work:
    """Add a copy's accesses to a submission, and give its work."""

def copy_step(target: View, source: View, stream: StreamLike, sink: Sink | None=None, staged: bool=False, after: StreamLike | None=None) -> Fence | None:
    """One step of a transfer. It is ordered with the stream `after`, if there is one.

    A `staged` step is one of a transfer that goes through memory of the runtime's own.
    """

def copy_if_simple(target: View, source: object, stream: StreamLike) -> bool:
    """Copy from a like view on the same device, or from a small NumPy array. Else give False."""
