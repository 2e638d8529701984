"""Policies choose the stream for work that names none. No choice can change a result."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from numbers import Integral
from typing import Self

from ..errors import ArgumentError
from ..runtime import scope
from ..runtime.context import Context
from ..runtime.stream import Stream


class Policy(ABC):
    """The base of a policy. Inside `with policy:` it is asked for each submission's stream."""

    streams: Sequence[Stream] = ()
    """The streams that it chooses among, if it says. Allocations go to their context."""

    @abstractmethod
    def choose(self, follows: Sequence[Stream]) -> Stream:
        """The stream for work that depends on the latest submission of each of `follows`."""

    def __enter__(self) -> Self:
        context = self.streams[0].context if self.streams else scope.current_scope().context
        scope.enter_scope(self, policy=self, stream=None, context=context)
        return self

    def __exit__(self, *error: object) -> None:
        scope.leave_scope(self)


class RoundRobin(Policy):
    """Each submission goes to the next of `n` streams."""

    _follow = False

    def __init__(self, n: int = 4, context: Context | None = None) -> None:
        if not (isinstance(n, int | Integral) and 1 <= n <= 1024):
            raise ArgumentError(f"a policy needs from 1 to 1024 streams; got {n!r}")
        self.streams = tuple(Stream(context=context) for _ in range(n))
        self._turns = scope.Rotation(self.streams, self._follow)
        if type(self).choose is RoundRobin.choose:
            self._rotation = self._turns  # lets a launch choose alike without calling Python

    def choose(self, follows: Sequence[Stream]) -> Stream:
        ours = (stream for stream in follows if self._follow and stream in self.streams)
        return next(ours, None) or self._turns.turn()


class SingleStream(RoundRobin):
    """Everything goes to one stream of the policy's own."""

    def __init__(self, context: Context | None = None) -> None:
        super().__init__(1, context)


class Dataflow(RoundRobin):
    """A chain of dependent work stays on one of `n` streams; a new chain takes the next."""

    _follow = True
