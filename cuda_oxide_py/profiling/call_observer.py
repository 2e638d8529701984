"""An observer of what one function submits, while other threads and tasks go on with their own.

Observers see every thread. The function's work is told from the rest by a context variable, so
the ops, tasks and `asyncio.to_thread` calls that it starts count as its own.
"""

from collections.abc import Iterator
from contextvars import ContextVar

from ..driver.work import Work
from ..order.observer import Observer, observing
from ..submit.submission import Submission
from ..support.with_block import with_block

_watching: ContextVar[tuple["CallObserver", ...]] = ContextVar("cuda_oxide_py.calls", default=())


class CallObserver(Observer):
    """It hears of work that is going to run, and not of work that a graph only records."""

    def admit(self, submission: Submission, work: Work) -> Work:
        if submission.kind and not submission.is_recorded:
            if self in _watching.get():
                self.before_own(submission)
            else:
                self.before_other(submission)
        return work

    def before_own(self, submission: Submission) -> None:
        """The code inside `watching` is about to submit this."""

    def before_other(self, submission: Submission) -> None:
        """Some other thread or task is about to submit this."""

    @with_block
    def watching(self) -> Iterator[None]:
        token = _watching.set((*_watching.get(), self))
        try:
            with observing(self):
                yield
        finally:
            _watching.reset(token)
