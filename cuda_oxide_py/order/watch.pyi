# Generated from watch.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""Polling several fences without the GIL, so that the reactor's thread does not slow the others."""
from typing import final
from typing import Any

@final
class Watch:

    def until_any(self, fences: list[Any], seconds: float) -> None:
        """Poll until a fence may be done, the time is up, or another thread calls `interrupt`."""

    def interrupt(self) -> None:
        ...
