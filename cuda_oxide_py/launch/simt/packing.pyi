# Generated from packing.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""Packs a SIMT kernel's arguments by the signature that the compiler gave.

The rules, in `arguments.py`, are Python and cost several launches. So each parameter has a route
for its usual values, and remembers the element types that the rules have let through. Anything
else goes to the rules, which also word every error. The fields of a tuple and the items of a list
are packed as arguments are, the first into the struct's bytes and the second into a table.
"""
from typing import Any
from ..launcher import Launcher
from ..loaded import Code

class SimtLauncher(Launcher):
    """The subclass's `_parameters(context)` and `_effects(context)` give its signature."""

    def __init__(self, name: str, code: Code, cooperative: bool) -> None:
        ...

    def _signature_in(self, context: Any) -> Any:
        ...

    def _launch(self, grid: Any, block: Any, args: Any, shared_mem: Any, *options: Any) -> None:
        ...
