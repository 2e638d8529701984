# Generated from packing.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""Packs a Tile kernel's arguments, and finds the specialisation that fits them.

A Tile kernel is compiled for its arguments' types, alignment, strides and overlap, and describing
those in Python would cost several launches. So one pass over the leaves (the arguments, with tuples
and dataclasses opened) writes both their bytes and a key of all that compiled code may assume. The
key is compared with the last launch's before it is looked up.
"""
from typing import final
from typing import Any, Final
from ...compiler.tile import TileProgram, TileSource
from ..launcher import Launcher
from ..loaded import Code

class Nested(Exception):
    """An argument is a tuple or a dataclass, so the call has to be flattened first."""

@final
class Variant:
    """The specialisation for one key."""
    program: Final[Any]

@final
class Plan:
    """One nesting of a call, with its specialisations."""

    def __init__(self, nesting):
        ...

class TileLauncher(Launcher):
    """The subclass's `_specialise(nesting, specs)` gives a program and the code that loads it."""
    _source: Final[TileSource]

    def __init__(self, source: TileSource) -> None:
        ...

    def _variant_for(self, args: tuple[Any, ...]) -> tuple[TileProgram, Code]:
        """The program and the code that a launch with these arguments would use."""

    def _launch(self, grid: Any, block: Any, args: Any, shared_mem: Any, *options: Any) -> None:
        ...
