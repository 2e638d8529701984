# Generated from state.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""The walk over a function's state, which every call makes.

It writes down all that could change what the function does: each number, string and type, the
identity of each kernel, and each array's layout and overlap with the others. That is the key. The
arrays' addresses are left out of it, since a replay can copy an array to where its graph wants it.

The order of the walk depends on the key alone. So an index into `nodes` or `arrays` means the same
thing in all states with that key.
"""
from typing import final
from typing import Any, Final, NamedTuple
from ...views.view import View
from .reach import Reach
MISSING = object()

class Edge(NamedTuple):
    """One step of a detailed walk."""
    parent: int
    label: str
    offset: int

@final
class Words:

    def __dealloc__(self):
        ...

@final
class State:
    """Raises `Unreplayable`. Only a `detailed` walk can name the place, or be asked for `edges`."""
    key: Final[bytes]
    named: Final[list[Any]]
    nodes: Final[list[Any]]
    arrays: Final[list[Any]]
    views: Final[list[View]]
    groups: Final[list[tuple[int, int, list[int]]]]
    streams: Final[list[Any]]
    edges: Final[list[Edge]]
    holders: Final[list[tuple[Any, Any]]]

    def __init__(self, reach: Reach, names: tuple[str, ...], roots: tuple[object, ...], detailed: bool=False, within: State | None=None) -> None:
        """`within` is the state of a call, if the roots are what that has made.

        The walk then takes every attribute and no globals, and stops at what that state has.
        """

    @property
    def all_but_arrays(self) -> bytes:
        """The part of the key that rebinding an array leaves as it is."""

    def path_to(self, edge: int) -> str:
        ...

    def index_of(self, thing: object) -> int | None:
        """Its place in `nodes + arrays`."""

def slot_value(slot: Any, thing: object) -> object:
    ...

def cell_value(cell: Any) -> object:
    ...

def is_copyable(array: object, view: View) -> bool:
    """Whether a plain array of its library, with the same bytes, could stand in its place."""
