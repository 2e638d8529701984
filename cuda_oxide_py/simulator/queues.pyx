"""The simulator's streams, as queues of steps.

They are compiled so that Ctrl-C cannot come between enqueueing a step and saying so. A caller that
heard of a failure would take the work for not enqueued, and a batch would send it again.
"""

cimport cython

import itertools
from collections.abc import Callable, Iterable

from ..support.locks import Lock

serials = itertools.count(0x100)


@cython.final
cdef class Step:
    """Work, a wait, or a hold (when `holder`, the thread that opened it, is set)."""

    cdef public list needs  # type: list[Step]
    cdef public object work, holder
    cdef public Py_ssize_t serial, stalled_in
    cdef public double finished_at

    def __init__(self, needs: Iterable[Step], work: Callable[[], object] | None = None) -> None:
        self.needs = [step for step in needs if not (<Step?>step).finished_at]
        self.work, self.serial = work, next(serials)
        self.finished_at, self.stalled_in = 0.0, -1


@cython.final
cdef class Queue:
    """A stream. While it captures, `tail` is the frontier of `captured` instead."""

    cdef readonly Py_ssize_t handle, context, priority
    # The legacy stream and the blocking streams of its context are each other's partners.
    cdef readonly set partners
    cdef public tuple tail
    cdef public dict captured  # type: dict[int, Step] | None
    cdef object lock  # As on a GPU, any number of threads may enqueue at once.

    def __init__(self, context: int, priority: int = 0) -> None:
        self.handle, self.context, self.priority = next(serials), context, priority
        self.partners, self.tail, self.lock = set(), (), Lock()

    cdef list implicit_needs(self):
        if self.captured is not None:
            return []
        return [step for each in list(self.partners) if each.captured is None for step in each.tail]

    def end(self) -> tuple[Step, ...]:
        """The steps that an event stands for. Recording one is an operation like any other."""
        if not all([step.finished_at for step in self.implicit_needs()]):
            self.append(None)
        return self.tail

    def append(
        self, work: Callable[[], object] | None, also: Iterable[Step] = (),
        holder: int | None = None
    ) -> Step:
        cdef Step step
        with self.lock:
            step = Step((*self.tail, *self.implicit_needs(), *also), work)
            step.holder = holder
            if self.captured is not None:
                self.captured[step.serial] = step
            self.tail = (step,)
        return step
