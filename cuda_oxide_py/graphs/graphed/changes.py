"""What a call has rebound: how to undo that, and how to do the same to another state."""

import copy
from collections import deque
from collections.abc import Callable, Iterator
from operator import setitem
from types import CellType, MemberDescriptorType
from typing import Any, NamedTuple

import numpy as np

from ...interop import libraries
from ...storage.transfer import to_numpy
from .kinds import Kind, Unreplayable, kind_of, slots_of
from .state import MISSING, State, cell_value, slot_value

# It is given a replay's values: the nodes and arrays of its state, and then all that it has made.
Step = Callable[[list[Any]], object]


class Change(NamedTuple):
    holder: Any
    key: Any
    old: object
    new: object


def _is_host_array(holder: object) -> bool:
    return isinstance(holder, np.ndarray | np.void | bytearray) or libraries.is_torch(holder)


def _contents(holder: Any, names: Any) -> dict[Any, object]:
    if type(names) is list:
        return {slot: slot_value(slot, holder) for slot in names}
    if type(names) is tuple:
        return {name: holder.get(name, MISSING) for name in names}
    if type(holder) is CellType:
        return {None: cell_value(holder)}
    if isinstance(holder, dict | type):
        items = list((vars(holder) if isinstance(holder, type) else holder).items())
        return {key: value for key, value in items if names is None or key in names}
    return dict(enumerate(holder))


def put(holder: Any, key: Any, value: object) -> None:
    """Bind or unbind, without running any `__setattr__` of the user's."""
    if type(key) is MemberDescriptorType:
        key.__delete__(holder) if value is MISSING else key.__set__(holder, value)
    elif type(holder) is CellType:
        delattr(holder, "cell_contents") if value is MISSING else _fill(holder, value)
    elif isinstance(holder, type):
        type.__delattr__(holder, key) if value is MISSING else type.__setattr__(holder, key, value)
    elif value is MISSING:
        del holder[key]
    else:
        holder[key] = value


def _fill(cell: CellType, value: object) -> None:
    cell.cell_contents = value


class Snapshot:
    """The contents of all that a detailed walk has found."""

    def __init__(self, state: State) -> None:
        holders = [
            each for each in state.holders if type(each[1]) is list or not _is_host_array(each[0])
        ]
        self._held = [(holder, names, _contents(holder, names)) for holder, names in holders]
        arrays = [to_numpy(each) for each, _ in state.holders if _is_host_array(each)]
        self._host = [(each, each.copy()) for each in arrays]

    def changes(self) -> Iterator[Change]:
        for holder, names, before in self._held:
            after = _contents(holder, names)
            for key in {**before, **after}:
                old, new = before.get(key, MISSING), after.get(key, MISSING)
                if old is not new:
                    yield Change(holder, key, old, new)

    def has_written_on_host(self) -> bool:
        return any(array.tobytes() != saved.tobytes() for array, saved in self._host)

    def restore(self) -> None:
        for holder, key, old, _ in list(self.changes()):
            if not isinstance(holder, list | deque | set):
                put(holder, key, old)
        for holder, names, before in self._held:
            if names is None and isinstance(holder, list | deque | set):
                _refill(holder, list(before.values()))
        for array, saved in self._host:
            if array.tobytes() != saved.tobytes():
                array[...] = saved

    def replace(self, replacements: dict[int, object]) -> None:
        """Bind other objects in the place of those with these ids, wherever that is possible."""
        for holder, _, before in self._held:
            for key, old in () if isinstance(holder, set | frozenset) else before.items():
                if (new := replaced(old, replacements)) is not old:
                    put(holder, key, new)


def _refill(holder: Any, items: list[object]) -> None:
    if list(map(id, holder)) != list(map(id, items)):
        holder.clear()
        (holder.update if isinstance(holder, set) else holder.extend)(items)


def replaced(thing: Any, replacements: dict[int, object]) -> Any:
    """A tuple cannot change, so one with a replacement in it is made again."""
    if isinstance(thing, tuple):
        items = [replaced(each, replacements) for each in thing]
        if any(new is not old for new, old in zip(items, thing, strict=True)):
            return tuple.__new__(type(thing), items)
    return replacements.get(id(thing), thing)


class Script:
    """The steps that do to any state with the same key what one call did to this one.

    Each step adds one value. `made` has the index of each array that a replay supplies.
    """

    def __init__(self, state: State, made: dict[int, int]) -> None:
        self._state, self._known = state, dict(made)
        self._next = len(state.nodes) + len(state.arrays) + len(made)
        self._open: set[int] = set()
        self.steps: list[Step] = []
        # A namespace is found through its owner, and the globals are always the same.
        self._owners = {
            id(vars(node)): index
            for index, node in enumerate(state.nodes)
            if type(node).__dictoffset__ and not isinstance(node, type)
        }

    def add(self, step: Step) -> int:
        self.steps.append(step)
        self._next += 1
        return self._next - 1

    def alias(self, thing: object, index: int) -> None:
        self._known[id(thing)] = index

    def rebind(self, change: Change) -> None:
        holder, key, old, new = change
        if old is MISSING or new is MISSING or isinstance(holder, set):
            raise Unreplayable(f"it adds to a {type(holder).__name__}, or takes from it")
        value, target = self.index_of(new), self._state.index_of(holder)
        if target is not None:
            self.add(lambda values: put(values[target], key, values[value]))
        elif (owner := self._owners.get(id(holder))) is not None:
            self.add(lambda values: setitem(values[owner].__dict__, key, values[value]))
        else:
            self.add(lambda values: put(holder, key, values[value]))

    def index_of(self, thing: Any) -> int:
        """Where a replay's values will have what corresponds to this."""
        index = self._known.get(id(thing), self._state.index_of(thing))
        if index is None:
            if id(thing) in self._open:
                raise Unreplayable("it makes a container that holds itself")
            self._open.add(id(thing))
            index = self._known[id(thing)] = self.add(self._maker(thing))
        return index

    def _maker(self, thing: Any) -> Step:
        cls = type(thing)
        kind = Kind.VALUE if thing is None else kind_of(cls)
        if kind in (Kind.VALUE, Kind.CONSTANT, Kind.CLASS) or cls in (frozenset, slice):
            return lambda _: thing
        if cls in (np.ndarray, bytearray) and getattr(thing, "base", None) is None:
            saved = copy.copy(thing)
            return lambda _: copy.copy(saved)
        if kind == Kind.TUPLE or cls is list:
            items = list(map(self.index_of, thing))
            make = list if cls is list else lambda each: tuple.__new__(cls, each)
            return lambda values: make([values[index] for index in items])
        if cls is dict:
            pairs = [(self.index_of(key), self.index_of(each)) for key, each in thing.items()]
            return lambda values: {values[key]: values[each] for key, each in pairs}
        if kind == Kind.INSTANCE and not hasattr(cls, "__del__"):
            return self._instance_maker(thing)
        raise Unreplayable(f"it makes a {cls.__qualname__}, which a replay cannot make again")

    def _instance_maker(self, thing: object) -> Step:
        cls = type(thing)
        fields = {**getattr(thing, "__dict__", {}), **_contents(thing, slots_of(cls))}
        indices = [(key, self.index_of(it)) for key, it in fields.items() if it is not MISSING]
        blank: Any = next(
            each.__new__ for each in cls.__mro__ if each.__module__ in ("builtins", "types")
        )

        def make(values: list[Any]) -> object:
            made: object = blank(cls)
            for key, index in indices:
                put(vars(made) if type(key) is str else made, key, values[index])
            return made

        return make
