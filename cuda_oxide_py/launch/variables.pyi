# Generated from variables.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""The module variables that one kernel uses, as accesses of its launches."""
from typing import final
from ..order.history import Mode
from ..views.view import View

@final
class Variables:
    """`used` may grow later. With `hides`, the kernel may write others, and so is opaque."""

    def __init__(self, used: list[tuple[View, Mode, bool]], hides: bool) -> None:
        ...
