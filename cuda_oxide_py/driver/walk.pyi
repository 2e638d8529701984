# Generated from walk.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""Copies and fills as work: one call of the driver if the bytes are contiguous, else one launch.

The launch is of a kernel in `cuda/builtin.cu`, which walks any strides. It is a launch like the
user's, so it takes the same routes. A batch can only rewrite kernel nodes, so there contiguous
bytes go `as_launch` too, unless they are so badly aligned that the kernel would be slow.
"""
from typing import final
from .work import Work

@final
class ContiguousCopy(Work):
    ...

@final
class ContiguousFill(Work):
    ...

def contiguous_copy(target: int, source: int, nbytes: int) -> Work:
    ...
