# Generated from lists.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""A list of arrays as a Tile kernel takes it: the address of a table, and a length.

A row of the table has an item's address, lengths and strides, in 64 bits each. One piece of code
serves every row, so it may assume only what is true of all the items.
"""
from typing import final
from ...order.history import Mode
from ...submit.operands import Operands

@final
class TileList:

    def __init__(self, items, mode: Mode, operands: Operands):
        ...

    def add(self, item, mode: Mode, operands: Operands):
        ...
