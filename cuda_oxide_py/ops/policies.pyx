"""Policies choose the stream for work that names none. No choice can change a result.

They are compiled because a `choose` in Python would cost more than the rest of a launch's checks.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from numbers import Integral

from ..errors import ArgumentError
from ..order.context import Context
from ..order.scope import ScopeBlock, current_scope
from ..submit.stream import Stream, as_stream


class Policy(ScopeBlock, ABC):
    """The base of a policy. Inside `with policy:` it is asked for each submission's stream.

    `streams` are those that it chooses among, if it says. Allocations go to their context.
    """

    streams: Sequence[Stream] = ()

    @abstractmethod
    def choose(self, follows: Sequence[Stream]) -> Stream:
        """The stream for work that depends on the latest submission of each of `follows`."""

    def _scope_changes(self):
        context = as_stream(self.streams[0]).context if self.streams else current_scope().context
        return {"policy": self, "stream": None, "context": context}


class RoundRobin(Policy):
    """Each submission goes to the next of `n` streams. A subclass may give its own `streams`."""

    _turn = 0

    def __init__(self, n: int = 4, context: Context | None = None) -> None:
        if not (isinstance(n, (int, Integral)) and 1 <= n <= 1024):
            raise ArgumentError(f"a policy needs from 1 to 1024 streams; got {n!r}")
        if not self.streams:
            self.streams = tuple([Stream(context=context) for _ in range(n)])

    def choose(self, follows: Sequence[Stream]) -> Stream:
        return next_in_turn(self, self.streams)


cdef object next_in_turn(object policy, object streams):
    cdef Py_ssize_t turn = policy._turn
    if not streams:
        raise ArgumentError(f"a {type(policy).__name__} has no streams to choose among")
    turn %= len(streams)
    policy._turn = turn + 1
    return streams[turn]


class SingleStream(RoundRobin):
    """Everything goes to one stream of the policy's own."""

    def __init__(self, context: Context | None = None) -> None:
        super().__init__(1, context)


class Dataflow(RoundRobin):
    """A chain of dependent work stays on one of `n` streams; a new chain takes the next."""

    def choose(self, follows: Sequence[Stream]) -> Stream:
        streams = self.streams
        for stream in follows:
            for own in streams:
                if own is stream:
                    return stream
        return next_in_turn(self, streams)
