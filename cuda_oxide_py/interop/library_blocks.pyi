# Generated from library_blocks.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""The block for an allocation of CuPy or PyTorch.

Real programs make a new array for nearly every launch. Holding each until its launch is complete
would keep hundreds alive where the library alone reuses two. But these allocators keep a block for
work on its own stream, and PyTorch's for any that it is told of. Such work needs no hold.
"""
from typing import final

@final
class Known:
    ...
