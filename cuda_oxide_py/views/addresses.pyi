# Generated from addresses.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""Finds our own storage from an address in it, once that address has left the runtime."""
from typing import final
from typing import Any

@final
class Known:
    ...

def note_address(storage: Any) -> int:
    """Call it whenever somebody is told where our storage is. Anything else is ignored."""

def storage_at(address: int) -> Any:
    """The storage that has this byte, or None."""
