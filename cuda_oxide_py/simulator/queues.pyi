# Generated from queues.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""The simulator's streams, as queues of steps.

They are compiled so that Ctrl-C cannot come between enqueueing a step and saying so. A caller that
heard of a failure would take the work for not enqueued, and a batch would send it again.
"""
from typing import final
import itertools
from collections.abc import Callable, Iterable
from typing import Any, Final
serials = itertools.count(256)

@final
class Step:
    """Work, a wait, or a hold (when `holder`, the thread that opened it, is set)."""
    needs: list[Step]
    work: Any
    holder: Any
    serial: int
    stalled_in: int
    finished_at: float

    def __init__(self, needs: Iterable[Step], work: Callable[[], object] | None=None) -> None:
        ...

@final
class Queue:
    """A stream. While it captures, `tail` is the frontier of `captured` instead."""
    handle: Final[int]
    context: Final[int]
    priority: Final[int]
    partners: Final[set[Any]]
    tail: tuple[Any, ...]
    captured: dict[int, Step] | None

    def __init__(self, context: int, priority: int=0) -> None:
        ...

    def end(self) -> tuple[Step, ...]:
        """The steps that an event stands for. Recording one is an operation like any other."""

    def append(self, work: Callable[[], object] | None, also: Iterable[Step]=(), holder: int | None=None) -> Step:
        ...
