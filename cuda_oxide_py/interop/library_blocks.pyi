# Generated from library_blocks.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""The block for an allocation of CuPy or PyTorch, made when one of its arrays is first seen.

Real programs make a new array for nearly every launch. Holding each until its launch is complete
would keep hundreds alive where the library alone reuses two. But these allocators reuse a block in
the order of one stream. If that stream comes after our work, nothing needs to be held, so each
block notes such a stream in `reused_after`.
"""
from typing import final

@final
class Known:
    ...
