"""Which earlier nodes a node of a graph has to wait for, in constant time for each node.

The nodes are laid out in chains, each of which is a timeline that never completes. So the history
that orders live work on streams orders these too, and its answer has one node for each chain.

Many of those edges are implied by others. The driver schedules a graph better without them, but
knowing every node's ancestors takes quadratic memory. So they are known only within a window,
which finds nearly all. `without_implied` finds the rest when somebody asks to see the graph.
"""

from collections.abc import Iterable, Sequence

from ..memory.accesses import Accesses
from ..order.context import Context
from ..order.history import History
from ..order.timeline import Timeline

_WINDOW = 2048
_IN_WINDOW = (1 << _WINDOW) - 1


class Dependencies:
    """The nodes of one capture, numbered from 0. A node's ticket is its number plus one."""

    def __init__(self, context: Context) -> None:
        self._context, self._history = context, History()
        self._needs: list[set[int]] = []
        self._chain_ending_at: dict[int, Timeline] = {}
        # For the nodes in the window. Bit k says whether the node k + 1 before is an ancestor.
        self._ancestors: dict[int, int] = {}

    def needed_by(self, touched: Iterable[Accesses]) -> set[int]:
        """The nodes that these accesses conflict with."""
        return {fence.ticket - 1 for each in touched for fence in each.conflicts(self._history)}

    def direct(self, needs: set[int]) -> set[int]:
        """The needs of the next node, without most of those that another of them implies."""
        if len(needs) < 2:
            return needs
        index, ancestors = len(self._needs), self._ancestors_through(needs)
        # This catches the commonest edge beyond the window: to an input that every node reads.
        implied = set[int]().union(*(needs & self._needs[need] for need in needs))
        return {need for need in needs - implied if not ancestors >> index - 1 - need & 1}

    def add(self, needs: set[int], touched: Iterable[Accesses]) -> int:
        """Add a node that comes after `needs`, and give its number."""
        index = len(self._needs)
        parents = sum(1 << index - 1 - need for need in needs if need in self._ancestors)
        self._ancestors[index] = (parents | self._ancestors_through(needs)) & _IN_WINDOW
        self._ancestors.pop(index - _WINDOW, None)
        self._needs.append(needs)
        ends = [need for need in needs if need in self._chain_ending_at]
        chain = self._chain_ending_at.pop(max(ends)) if ends else Timeline(self._context)
        self._chain_ending_at[index] = chain
        for accesses in touched:
            accesses.stamp(self._history, chain, index + 1)
        return index

    def _ancestors_through(self, needs: set[int]) -> int:
        """The ancestors of `needs`, as bits that count back from the next node."""
        index, ancestors = len(self._needs), 0
        for need in needs:
            if need in self._ancestors:
                ancestors |= self._ancestors[need] << index - need
        return ancestors


def without_implied(needs: Sequence[Sequence[int]]) -> list[tuple[int, ...]]:
    """Each node's needs, in order, without any that another of them implies."""
    last_needed_by = {need: index for index, each in enumerate(needs) for need in each}
    ancestors: dict[int, int] = {}  # A bit for each node, kept only while a later one needs it.
    reduced = []
    for index, each in enumerate(needs):
        found = 0
        for need in each:
            found |= ancestors.pop(need) if last_needed_by[need] == index else ancestors[need]
        reduced.append(tuple(sorted(need for need in each if not found >> need & 1)))
        if index in last_needed_by:
            ancestors[index] = found | sum(1 << need for need in reduced[-1])
    return reduced
