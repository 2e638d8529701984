# Generated from policies.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""Policies choose the stream for work that names none. No choice can change a result.

They are compiled because a `choose` in Python would cost more than the rest of a launch's checks.
"""
from abc import ABC, abstractmethod
from collections.abc import Sequence
from ..order.context import Context
from ..order.scope import ScopeBlock
from ..submit.stream import Stream

class Policy(ScopeBlock, ABC):
    """The base of a policy. Inside `with policy:` it is asked for each submission's stream.

    `streams` are those that it chooses among, if it says. Allocations go to their context.
    """
    streams: Sequence[Stream] = ()

    @abstractmethod
    def choose(self, follows: Sequence[Stream]) -> Stream:
        """The stream for work that depends on the latest submission of each of `follows`."""

    def _scope_changes(self):
        ...

class RoundRobin(Policy):
    """Each submission goes to the next of `n` streams. A subclass may give its own `streams`."""
    _turn = 0

    def __init__(self, n: int=4, context: Context | None=None) -> None:
        ...

    def choose(self, follows: Sequence[Stream]) -> Stream:
        ...

class SingleStream(RoundRobin):
    """Everything goes to one stream of the policy's own."""

    def __init__(self, context: Context | None=None) -> None:
        ...

class Dataflow(RoundRobin):
    """A chain of dependent work stays on one of `n` streams; a new chain takes the next."""

    def choose(self, follows: Sequence[Stream]) -> Stream:
        ...
