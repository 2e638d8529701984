"""A graph's nodes as users see them, made on demand from what its capture noted."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

HIDDEN = ""  # The kind of a node that only orders others, and is shown as edges between them.


class Captured(NamedTuple):
    """A node as it was captured. Its needs count the hidden nodes, and some may be implied."""

    kind: str
    name: str
    site: str
    needs: Collection[int]
    body: tuple["Captured", ...]


@dataclass(frozen=True)
class GraphNode:
    """One captured call."""

    index: int
    kind: str
    """`"launch"`, `"copy"`, `"fill"`, `"use"`, `"event"`, `"loop_while"` or `"only_if"`; or
    `"foreign"` for a library's code or untracked work."""
    name: str
    site: str
    needs: tuple[int, ...]
    """The nodes that it waits for, without those that another of them implies."""
    body: tuple["GraphNode", ...] = ()
    """The nodes inside a `loop_while` or `only_if`, numbered from 0."""


def nodes_of(calls: Sequence[Captured]) -> list[GraphNode]:
    shown: list[Captured] = []
    stands_for: list[set[int]] = []  # For each call, the shown nodes that waiting for it means.
    for call in calls:
        needs = set[int]().union(*(stands_for[need] for need in call.needs))
        stands_for.append(needs if call.kind == HIDDEN else {len(shown)})
        if call.kind != HIDDEN:
            shown.append(call._replace(needs=needs))
    reduced = _without_implied([call.needs for call in shown])
    return [
        GraphNode(index, call.kind, call.name, call.site, needs, tuple(nodes_of(call.body)))
        for index, (call, needs) in enumerate(zip(shown, reduced, strict=True))
    ]


def _without_implied(needs: Sequence[Collection[int]]) -> list[tuple[int, ...]]:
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
