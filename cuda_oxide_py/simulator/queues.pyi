from collections.abc import Callable, Iterable, Iterator
from typing import final

serials: Iterator[int]

@final
class Step:
    needs: list[Step]
    work: Callable[[], object] | None
    holder: int | None
    serial: int
    finished_at: float
    stalled_in: int
    def __init__(self, needs: Iterable[Step], work: Callable[[], object] | None = None) -> None: ...

@final
class Queue:
    handle: int
    context: int
    priority: int
    partners: set[Queue]
    tail: tuple[Step, ...]
    captured: dict[int, Step] | None
    def __init__(self, context: int, priority: int = 0) -> None: ...
    def end(self) -> tuple[Step, ...]: ...
    def append(
        self,
        work: Callable[[], object] | None,
        also: Iterable[Step] = (),
        holder: int | None = None,
    ) -> Step: ...
