# Generated from driver_loop.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""The limit that a launch is measured against: the driver's own calls in a C loop."""
from typing import Any

def launch_loop(function: int, parameters: int, streams: list[Any], event: int, calls: int) -> None:
    """One block of 128 threads, on each stream in turn.

    With an event, it is recorded after each launch; with two streams, it is waited for as well.
    """

def aim(function: int, parameters: int, stream: int, event: int) -> None:
    ...

def launch_aimed(grid: object, block: object, args: object, stream: object | None=None) -> None:
    """The least that a safe launch from Python can be: a call, the GIL let go, and an event."""
