# Generated from frontier.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""The frontier of a stream capture. It is read and set for every node, so this calls C directly."""

class Frontier:

    def __init__(self, stream: int) -> None:
        ...

    def frontier(self) -> frozenset[int]:
        ...

    def set_frontier(self, nodes: frozenset) -> None:
        ...
