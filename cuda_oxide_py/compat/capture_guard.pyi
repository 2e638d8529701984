# Generated from capture_guard.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""CuPy's refusal to call cuBLAS, cuSPARSE and cuSOLVER in a capture. Checked on CuPy 14.2.

Those libraries can be captured, and CuPy refuses only out of caution. Each of its modules for them
asks `streamIsCapturing` through a pointer that it imported. That pointer is found by its value, and
is replaced with one to a function that says no on a thread that has one of our captures open.
"""
from types import ModuleType

def find_question(runtime: ModuleType) -> bool:
    """Note CuPy's own function, given the module that exports it."""

def answer_for(module: ModuleType) -> None:
    """Have one of the libraries' modules ask us. If it has no such pointer, its refusal stands."""

def lift(lifted: bool) -> None:
    """Say whether this thread has one of our captures open."""
