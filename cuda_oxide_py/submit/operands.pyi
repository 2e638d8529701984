# Generated from operands.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""The arrays of one call as they are gathered, and the stream that they are gathered for.

The two depend on each other. A call that names no stream follows the library that owns its arrays,
while some exchange protocols have to be told a stream before they give an array up. An import needs
no more than this, and a submission is this with work to do.
"""
from typing import final
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Final, Self, TypeVar
from ..driver.work import Work
from ..memory.accesses import Accesses
from ..order.context import Context
from ..typing import StreamLike
from .sink import Sink
from .stream import Stream
_T = TypeVar('_T')
IMMEDIATE: Sink = ...

@final
class Immediate(Sink):
    """The sink for what the caller needs done now, whatever blocks it is in, such as a download."""

    def run(self, submission, work: Work) -> object:
        ...

class Operands:
    """Use it in a `with` block, at whose end the arrays' owners hear that their use is over."""
    name: Final[str]
    accesses: Final[Accesses]
    sink: Final[Sink]
    stream: Final[Stream | None]
    named_stream: Final[Stream | None]

    def __init__(self, stream: StreamLike | None=None, name: str='this call', home: Context | None=None) -> None:
        ...

    def __enter__(self) -> Self:
        ...

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        ...

    def enter(self, manager: AbstractContextManager[_T]) -> _T:
        """Enter a context manager now, and leave it at the end."""

    def meet(self, stream: Stream) -> None:
        """Order the work with another library's stream, and so with all else that meets that."""

    @property
    def tells_owners(self) -> bool:
        """Whether an array's owner has to hear of each use."""

    @property
    def is_replayed(self) -> bool:
        """Whether the work goes into a graph of ours, whose replays are submissions too."""

    def likely_context(self) -> Context:
        """The context that the work will run in, as far as the accesses so far can tell."""

    def choose_stream(self) -> Stream:
        """Settle the stream, from the accesses so far if none was given."""

    def check_contexts(self) -> None:
        ...

    def ask_producer(self, ask: Callable[[Stream], _T]) -> tuple[_T, Stream | None]:
        """Call `ask(stream)`, which puts a producer's pending work before that stream.

        Gives its result and the stream, or None in its place if the producer's work is captured.
        Not all the accesses are known yet, so no policy is asked.
        """
