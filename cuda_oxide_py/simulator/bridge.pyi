# Generated from bridge.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""The driver table's entries for the simulator: C functions that call the engine.

The real driver runs no Python, so no finalizer or Ctrl-C can come in the middle of one of its
calls. The entries here hold both off where the runtime relies on that.
"""
from .engine import Engine

def current_context() -> int:
    """The handle that this thread pushed last, or 0."""

def install(simulator: Engine) -> None:
    ...
