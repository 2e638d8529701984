# Generated from sink.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""Sinks: what a submission is given to. Each block that changes the fate of work adds one.

    untracked --> batch --> direct --+--> live             enqueues it
                                     +--> foreign capture  puts it in another library's graph
    untracked --> capture                                  makes it a node of our graph

Blocks nest in any order, and each sink passes on whatever it does not take. Behind them all is the
direct sink, which hands the submission to its outlet: the one of the last two that its stream
calls for. A sink closes with its block for everybody, also for tasks that were made inside it.
"""
from typing import final
from collections.abc import Iterator
from typing import Any, Final
from ..driver.work import Work
from ..support.with_block import with_block

class Sink:
    """It has a method for each of a submission's three ways in. These pass everything on."""
    block: Final[Any]
    stream: Any

    @property
    def outer(self) -> Sink:
        """The nearest open sink behind this one."""

    def run(self, submission: Any, work: Work) -> object:
        ...

    def order(self, submission: Any) -> object:
        ...

    def close(self, submission: Any, work: Work) -> object:
        ...

    def check_may_wait(self, what: str) -> None:
        """Raise if the host cannot wait for work that is submitted here."""

    def record(self, stream: Any, event: Any) -> None:
        """What `Stream.record` does here."""

    def wait(self, stream: Any, awaited: Any) -> None:
        """What `Stream.wait` does here. It is given an event or stream of ours, or a handle."""

    def note_export(self, block: Any, keep_alive: object) -> bool:
        """Another library is given a block. True if its stream has to be ordered now."""

    def storage_for(self, nbytes: int, context: Any) -> Any:
        """Device memory from the sink's own supply, or None to take it from the pool."""

@final
class Direct(Sink):
    """The sink outside every block."""

    def run(self, submission, work: Work) -> object:
        ...

    def order(self, submission) -> object:
        ...

    def close(self, submission, work: Work) -> object:
        ...

    def check_may_wait(self, what):
        ...

    def record(self, stream, event):
        ...

    def wait(self, stream, awaited):
        ...

    def note_export(self, block, keep_alive):
        ...

    def storage_for(self, nbytes, context):
        ...

@with_block
def sending_to(sink: Sink) -> Iterator[None]:
    """Put a sink in front of the others for a block. One that has a `stream` is a recorder."""

def current_sink() -> Sink:
    ...

def check_may_wait(what: str) -> int:
    """Send the work that `what` waits for. Raise `CaptureError` if it is only being recorded."""

def current_recorder() -> Sink | None:
    """The sink that records the work which is submitted now, or None if that is to run."""
