# Generated from staging.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""The host's part of a transfer: the copy between pinned staging and a NumPy array.

One core copies more slowly than the bus does. The driver hides that by sending small pieces as they
are staged, but a transfer of ours is one submission, so that no other thread sees half of it. So a
large copy is shared among a few threads, which last only as long as it does.
"""
from ..typing import HostArray
from .view import View

def move_if_contiguous(staging: View, array: HostArray, to_staging: bool) -> bool:
    """Copy between staging and a like array of plain numbers in C order. Else give False."""
