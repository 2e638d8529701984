# Generated from tracer.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""The observer that fills a trace. It is compiled, since it runs for every submission.

The time of a call says little about when its work ran, so each submission's work is enqueued by a
clock. The record is made there too, while the submission has its turn on the stream, so whatever it
waits for has been recorded before it.
"""
from typing import final
from typing import Any
from ..driver.work import Work
from ..order.observer import Observer, Wrapper
from ..order.timeline import Fence
from ..submit.submission import Submission

class Tracer(Observer):

    def __init__(self, trace: Any) -> None:
        ...

    def follow(self, submission: Any) -> Wrapper:
        ...

    def host_waited(self, fence: Fence, seconds: float) -> None:
        ...

    def describe(self, fence: Fence) -> str | None:
        ...

@final
class Follower:
    """Follows one submission, or the two that are the ends of a `use` block."""

    def __init__(self, tracer: Tracer, submission: Submission) -> None:
        ...

    def wrap(self, submission: Submission, work: Work) -> Work:
        ...
