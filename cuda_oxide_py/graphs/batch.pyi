# Generated from batch.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""`ox.batch`: the speed of a graph, for code that runs every time.

A capture freezes its scalars, its arrays and its branches. A batch lets Python run as usual, and
checks each launch at its call, but keeps the launch until it has a group of them. That must never
show. So work goes at once, after the group, if anything could meet it that the runtime cannot see:
the host, another library, or a pointer that nobody has named.
"""
from typing import final
from collections.abc import Iterator
from ..driver.work import Work
from ..support.with_block import with_block
from .group import Owner

@final
class Batch(Owner):
    """The sink of `ox.batch()`."""

    def __init__(self):
        ...

    def check_may_wait(self, what):
        ...

    def run(self, submission, work: Work) -> object:
        ...

@with_block
def batch() -> Iterator[None]:
    """Send the block's launches, device copies and fills in groups, for a part of their usual cost.

    The results are those of the same code with no block. Each call is checked as usual, and its
    work is sent when its group is full, when the block ends, or before anything could see it.
    Neither end of the block waits for the GPU.

    Only our own arrays are grouped, while they are not exported and their `.ptr` has not been read.
    Work on any other is sent immediately, since a library could touch it at any moment.

    An error of the device in sending a group is raised in the block, by a later call or its end.
    """
