# Generated from history.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""Which bytes each submission in flight touches, and so which of them a new access must follow.

Records hold absolute addresses. A block whose address nobody else knows has a history of its own,
with a record or two in it. All other memory (imports, exports, anything whose `.ptr` was read) is
in the one `shared` history, so two names for the same bytes meet without a lookup.

A sorted array would do for a few records. But a graph can have thousands of readers of one array,
or one record over a whole matrix and another for each row, and then every search would be linear.
So each mode has an interval tree, and a read never looks at other reads. The trees are treaps:
search trees that stay balanced by also being heaps of random priorities.

The columns of a matrix all reach across each other, so their bounds rule none out. Each subtree
therefore also knows where within a row its records lie, if they have one pitch.

A record is dead once its ticket is complete. Dead records are cleared in bulk, which keeps retiring
a ticket free of any work for each argument. Nothing here runs Python, so other threads never see
a history half changed.
"""
from typing import final
from enum import IntEnum

class Mode(IntEnum):
    READ = ...
    WRITE = ...
    ATOMIC = ...

@final
class History:
    """The records of some memory, in one tree for each mode."""

    def __dealloc__(self):
        ...
