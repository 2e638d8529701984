# Generated from replay.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""One call of a graphed function as one submission.

    the state's arrays that move --copy--> staging --+
    those that stay where they are ------------------+--> the graph --copy--> new arrays
                                                                  '---copy--> back to the state

The graph's first and last nodes make those copies, and are rewritten with each call's addresses.
So the graph owns none of the user's arrays, and no call overwrites what an earlier one gave.
"""
from typing import final
from typing import Any, Final
from ...driver.work import Work
from ...memory.accesses import Accesses
from ...order.context import Context
from ...submit.stream import Stream
from ...views.view import View
from .arrays import Copy
from .changes import Step
from .state import State

@final
class Moves:
    """Some copies of contiguous bytes, as few launches."""
    launches: Final[list[Work]]

    def __init__(self, context: Context, moves: list[tuple[int, int, int]]) -> None:
        """Each move has its target, source and size."""

@final
class Input:
    """What the graph does with one group of the state's arrays."""
    address: int
    is_staged: bool
    is_written: bool
    move_in: int
    move_back: int
    staged_views: list[View] | None

    def __init__(self, address: int, is_staged: bool) -> None:
        ...

@final
class Replay:
    """The caller lets one thread run it at a time."""
    inputs: list[Input]
    outputs: list[Copy]
    before: Moves
    after: Moves
    moved: int
    steps: list[Step]
    bumped: list[int]
    met: list[Stream]

    def adopt(self, graph: int, nodes: list[Any], own: Accesses, context: Context, owner: object) -> None:
        """Take a graph, with its nodes for the moves and the accesses that are not to the state."""

    def fits(self, state: State) -> bool:
        """Whether the arrays that are not staged are still where the graph has them."""

    def has_hidden_alias(self, state: State) -> bool:
        """Whether the graph also reaches a staged array by some way that the walk has not seen."""

    def run(self, state: State) -> Any:
        """If it raises `BorrowError`, nothing has happened."""
