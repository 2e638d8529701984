# Generated from cupy_pool.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""Which stream CuPy's pool will reuse a block on. Checked on CuPy 14.2.

The pool keeps an arena for each stream, and a dropped block goes back to the one that it came from.
If our work is on that stream, the block needs no hold. CuPy does not show Python a
block's arena, so its address is read from the object's own bytes. That is tried first on a pool of
our own, and if anything looks different, no block's stream is ever known, and all are held.
"""
from typing import final
from .feature import Feature
ARENAS = Feature('cupy', 'each launch holds its CuPy arrays until it is complete', check_layout)

@final
class Reader:
    ...

def check_layout(cupy):
    ...

def is_reused_on(array: object, stream: int) -> bool:
    """Whether an array or its memory surely goes back to the arena of the stream with a handle."""
