# Generated from planner.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""Which earlier nodes a node of a graph has to wait for, in constant time for each node.

Captures and batches both plan with it. The nodes are numbered from 0 and laid out in chains, each
of which is a timeline that never completes. So the history that orders live work on streams orders
these too, and its answer has one node for each chain. A node's ticket is its number plus one.

Many of those edges are implied by others. The driver schedules a graph better without them, but
knowing every node's ancestors takes quadratic memory. So they are known only within a window.

Apart from `join_crowds`, nothing here runs Python or allocates what the collector tracks.
"""
from typing import final

@final
class Planner:

    def __init__(self):
        ...

    def __dealloc__(self):
        ...
