"""The one way for a tool to watch the runtime. It costs a launch nothing while nobody does."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from ..driver.work import Work
from ..support.with_block import with_block

if TYPE_CHECKING:
    from .timeline import Fence

# Given a submission that is about to be enqueued and its work, gives the work to enqueue instead.
Wrapper = Callable[[Any, Work], Work]


class Observer:
    """While any observer is open, each allocation notes its call site. This one does no more."""

    # Whether the pool must not hand out a block that earlier work is still using.
    needs_idle_blocks = False

    def admit(self, submission: Any, work: Work) -> Work:
        """Called before any sink has the submission. It may submit work of its own first."""
        return work

    def follow(self, submission: Any) -> Wrapper | None:
        """Called once for each live submission, and once for both ends of a `use` block."""
        return None

    def kernel_loaded(self, module: Any, name: str) -> None:
        """Called for each SIMT kernel that is loaded while the observer is open. It may wait."""

    def host_waited(self, fence: "Fence", seconds: float) -> None:
        """Called on the thread that has waited, unless the fence was known to be complete."""

    def describe(self, fence: "Fence") -> str | None:
        """Words for the submission at a fence, if the observer saw it."""
        return None


observers: list[Observer] = []
# Each is called after every wait, and may raise what it has learnt from the work that is over.
after_waits: list[Callable[[], object]] = []


@with_block
def observing(observer: Observer) -> Iterator[None]:
    """Have the observer watch every thread until the block ends."""
    observers.append(observer)
    try:
        yield
    finally:
        observers.remove(observer)


class ConstCastAway(NamedTuple):
    """Among a launch's holds, it tells observers that a written array was declared `const`."""

    start: int
