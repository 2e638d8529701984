# Generated from callsite.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""Where in the user's program a call came from, and warnings that point there."""
from types import FrameType

def calling_frame() -> FrameType | None:
    """The innermost frame outside this package."""

def call_site() -> str:
    """`file:line` of the innermost frame outside this package."""

def warn(message: str, category: type[Warning]) -> None:
    ...

def warn_once(message: str, category: type[Warning]) -> None:
    """Once for each call site, even under pytest, which has Python repeat its warnings."""
