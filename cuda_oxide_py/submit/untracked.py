"""The sink of `ox.unsafe.untracked()`, which strips work of its accesses and passes it on."""

from collections.abc import Iterator

from ..driver.work import Work
from ..memory.block import Block
from ..support.with_block import with_block
from .sink import Sink, sending_to
from .submission import Submission


class Untracked(Sink):
    def run(self, submission: Submission, work: Work) -> None:
        if submission.untrack() and submission.is_recorded:
            submission.enqueue_bare(work)
        else:
            self.outer.run(submission, work)

    def note_export(self, block: Block, keep_alive: object) -> bool:
        self.outer.note_export(block, keep_alive)
        return False


@with_block
def untracked() -> Iterator[None]:
    """Launches, device copies and fills in the block are checked, but wait for and hold nothing.

    They may go into another library's graph capture. You owe: their order, with each other and
    with every other use, and the life of their memory until they complete. A task that is made
    inside the block is tracked again once the block has ended.
    """
    with sending_to(Untracked()):
        yield
