# Generated from cupti_buffers.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""CUPTI's callbacks, and the reading of its records. Checked on CUPTI 12.9 and 13.0.

CUPTI calls these from its own thread and from inside driver calls, so none may need the GIL.
"""
from collections.abc import Callable
KINDS: tuple[int, ...] = ...
CALLBACKS: tuple[int, ...] = ...

def calls_of(function: Callable[..., object], *args: object) -> tuple[int, ...]:
    """Call a function, and give CUPTI's ids for the launches, copies and fills that it makes."""

def take_records(next_record: int) -> list[tuple[int, str, bytes, int, int, int, int]]:
    """The call, kind, name, device, stream, start and end of all that has been delivered."""
