"""A graph's nodes as users see them, made on demand from what its capture noted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .dependencies import without_implied

HIDDEN = ""  # The kind of a node that only orders others, and is shown as edges between them.


class Call(NamedTuple):
    """A node as it was captured. Its needs count the hidden nodes, and some may be implied."""

    kind: str
    name: str
    site: str
    needs: tuple[int, ...]
    body: tuple["Call", ...]


@dataclass(frozen=True)
class GraphNode:
    """One captured call."""

    index: int
    kind: str
    """`"launch"`, `"copy"`, `"fill"`, `"use"`, `"loop_while"` or `"only_if"`; or `"foreign"` for
    CuPy code or untracked work."""
    name: str
    site: str
    needs: tuple[int, ...]
    """The nodes that it waits for, without those that another of them implies."""
    body: tuple["GraphNode", ...] = ()
    """The nodes inside a `loop_while` or `only_if`, numbered from 0."""


def nodes_of(calls: Sequence[Call]) -> list[GraphNode]:
    shown: list[Call] = []
    stands_for: list[set[int]] = []  # For each call, the shown nodes that waiting for it means.
    for call in calls:
        needs = set[int]().union(*(stands_for[need] for need in call.needs))
        stands_for.append(needs if call.kind == HIDDEN else {len(shown)})
        if call.kind != HIDDEN:
            shown.append(call._replace(needs=tuple(needs)))
    reduced = without_implied([call.needs for call in shown])
    return [
        GraphNode(index, call.kind, call.name, call.site, needs, tuple(nodes_of(call.body)))
        for index, (call, needs) in enumerate(zip(shown, reduced, strict=True))
    ]
