from collections.abc import Callable

from .stream import Stream
from .timeline import Mark
from .uses import Uses

def set_observer(factory: Callable[[Submission, Stream], object] | None) -> None: ...

class Submission(Uses):
    may_untrack: bool
    closing: bool
    alone: bool
    def run(self, work: Callable[[int], object] | None = None) -> Mark | None: ...
    def run_now(self, work: Callable[[int], object] | None = None) -> Mark: ...
    def enqueue_only(self) -> None: ...

def replay(union: Submission, graph: int, stream: object) -> None: ...
