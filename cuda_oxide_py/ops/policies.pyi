from abc import ABC, abstractmethod
from collections.abc import Sequence

from ..order.context import Context
from ..order.scope import ScopeBlock
from ..submit.stream import Stream

class Policy(ScopeBlock, ABC):
    streams: Sequence[Stream]
    """The streams that it chooses among, if it says. Allocations go to their context."""
    @abstractmethod
    def choose(self, follows: Sequence[Stream]) -> Stream: ...

class RoundRobin(Policy):
    def __init__(self, n: int = 4, context: Context | None = None) -> None: ...
    def choose(self, follows: Sequence[Stream]) -> Stream: ...

class SingleStream(RoundRobin):
    def __init__(self, context: Context | None = None) -> None: ...

class Dataflow(RoundRobin):
    def choose(self, follows: Sequence[Stream]) -> Stream: ...
