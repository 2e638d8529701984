# Generated from graph_cache.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""The graphs that launches and batches go by, each rewritten for every use.

The replays of one graph take turns even on different streams, so a key names one stream.

Making a graph can wait for the whole device, and blocks for as long as another thread's launch
does. A launch must do neither. But a node's kernel can be rewritten too, so blank graphs of one
node are made while a kernel is loaded, which waits anyway, and are used over and over.
"""
from typing import final

@final
class GraphCache:

    def __init__(self):
        ...

def cached_graphs() -> int:
    ...

def forget_graphs():
    ...
