# Generated from slots.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""A kernel's signature as a tree of C structs, which a launch can walk with no Python."""
from typing import final
from typing import Any

@final
class Signature:

    def __init__(self, parameters: tuple[Any, ...], effects):
        ...

    def __dealloc__(self):
        ...

    @property
    def modes(self) -> tuple[str | None, ...]:
        """For each parameter, what is done to the array or the arrays that it is given."""

    def written_among(self, args: tuple[Any, ...]) -> list[object] | None:
        """Those of the arguments' views that a launch writes. None if it hides memory or polls."""
