"""The optional checks, for one launch of a Tile kernel.

Beside each array lie others with an entry for each of its elements: whether it was given, whether
it is unwritten, and which access touched it. An operation picks the same elements from these as
from the array itself, so a whole tile is checked with a few NumPy calls.
"""

import math
from collections.abc import Callable, Sequence
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...compiler.tile_ir import Op
from ...driver.code import Dim3
from ..arena import POISON, arena
from ..checks import GivenBytes, UserLaunch
from ..function import Fault
from .order import Order

# Given an array with a row for each element of the memory, gives an array and an index into that.
Pick = Callable[[Any], tuple[Any, Any]]
# Access n is noted as _TOP - n, so the greatest note is the oldest access, and 0 is none.
_TOP = 2**31 - 1


class Use(Enum):
    LOAD = "reads"
    STORE = "writes"
    ATOMIC_LOAD = "atomically reads"
    ATOMIC_STORE = "atomically writes"
    UPDATE = "atomically updates"


_WRITES = (Use.STORE, Use.ATOMIC_STORE, Use.UPDATE)
_CONFLICTS = {
    Use.LOAD: _WRITES,
    Use.STORE: tuple(Use),
    Use.ATOMIC_LOAD: (Use.STORE,),
    Use.ATOMIC_STORE: (Use.STORE, Use.LOAD),
    Use.UPDATE: (Use.STORE, Use.LOAD),
}


class Finding(Fault):
    def __init__(self, check: str, message: str) -> None:
        super().__init__(message)
        self.check = check


class _Access(NamedTuple):
    block: Dim3
    location: str


class _Span:
    """The notes of accesses for arrays that overlap, in cells that divide all their elements."""

    def __init__(self, memories: Sequence[Any]) -> None:
        self.start = min(each.ctypes.data for each in memories)
        end = max(each.ctypes.data + each.nbytes for each in memories)
        offsets = (each.ctypes.data - self.start for each in memories)
        self.cell = math.gcd(*offsets, *(each.itemsize for each in memories))
        self.cells = (end - self.start) // self.cell
        self.notes: dict[Use, Any] = {}


class _Array:
    def __init__(self, name: str, memory: Any, span: _Span, call: UserLaunch) -> None:
        self.name, self.memory, self.address = name, memory, memory.ctypes.data
        self._span, self._first = span, (self.address - span.start) // span.cell
        self._width = memory.itemsize // span.cell
        self.marks = arena().marks(memory)
        if self.marks is not None:  # One word for each element is quicker than its bytes.
            self.marks = self.marks.view(f"u{memory.itemsize}")
        end = self.address + memory.nbytes
        views = [each for each in call.views if each.start < end and self.address < each.end]
        writable = [each for each in views if each.writable]
        self.outside = self._left_out(views) if "bounds" in call.checks else None
        self.read_only = self._left_out(writable) if "const" in call.checks else None
        self.may_race = "races" in call.checks and bool(writable or "const" not in call.checks)

    def _left_out(self, views: list[GivenBytes]) -> Any:
        """Whether each element is in none of the views. None if all are in one."""
        end = self.address + self.memory.nbytes
        if any(not it.rows and it.start <= self.address and end <= it.end for it in views):
            return None
        if not views:
            return np.ones((len(self.memory), 1), bool)
        addresses = np.arange(self.address, end, self.memory.itemsize)[:, None]
        return ~np.any([each.holds(addresses) for each in views], axis=0)

    def has_notes(self, use: Use) -> bool:
        return use in self._span.notes

    def notes(self, use: Use) -> Any:
        if use not in self._span.notes:
            self._span.notes[use] = np.zeros(self._span.cells, np.int32)
        cells = self._span.notes[use][self._first : self._first + len(self.memory) * self._width]
        return cells.reshape(-1, self._width)

    @cached_property
    def offsets(self) -> Any:
        return np.arange(len(self.memory))[:, None]

    def element(self, pick: Pick, where: Any) -> str:
        """The first of the picked elements for which `where` is true."""
        offset = np.broadcast_to(_picked(pick, self.offsets), where.shape)[where][0]
        return f"element {offset} of {self.name}"


def _picked(pick: Pick, rows: Any) -> Any:
    array, index = pick(rows)
    return array[index]


def _bits(values: Any) -> Any:
    """The values as integers along one more axis, so that equal NaNs compare equal."""
    values = np.asarray(values)
    return values.view(f"u{values.itemsize}")[..., None]


def _spans(memories: Sequence[Any]) -> list[_Span]:
    groups: list[list[int]] = []
    end = 0
    for number in sorted(range(len(memories)), key=lambda each: memories[each].ctypes.data):
        start = memories[number].ctypes.data
        if start >= end:
            groups.append([])
        groups[-1].append(number)
        end = max(end, start + memories[number].nbytes)
    spans: dict[int, _Span] = {}
    for group in groups:
        spans |= dict.fromkeys(group, _Span([memories[number] for number in group]))
    return [spans[number] for number in range(len(memories))]


class Checker:
    """`guesses` says that plain loads may race with atomics, as a compare-and-swap loop's do."""

    def __init__(self, arrays: Sequence[tuple[str, Any]], call: UserLaunch, guesses: bool) -> None:
        self.checks, self._guesses = call.checks, guesses
        spans = _spans([memory for _, memory in arrays])
        self._arrays = [_Array(*each, span, call) for each, span in zip(arrays, spans, strict=True)]
        self._accesses: list[_Access] = []
        self._order = Order()

    def begin_block(self, block: Dim3) -> None:
        self._block, self._own_notes = block, _TOP - len(self._accesses)
        self._order.begin_block(len(self._accesses))

    def check(self, op: Op, use: Use, number: int, pick: Pick, values: Any = None) -> None:
        """Raises `Finding`. It comes before the access, and a plain store gives its `values`."""
        array = self._arrays[number]

        def refuse(check: str, where: Any, why: str) -> None:
            if where.any():
                element = array.element(pick, where)
                raise Finding(check, f"{op.location}: it {use.value} {element}, {why}")

        if array.outside is not None:
            refuse("bounds", _picked(pick, array.outside), "which lies in a gap of that view")
        if use in _WRITES and array.read_only is not None:
            refuse("const", _picked(pick, array.read_only), "which the launch may only read")
        if array.may_race:
            self._check_races(op, use, array, pick, values)
        if array.marks is not None:
            marks, index = pick(array.marks)
            if (
                use not in (Use.STORE, Use.ATOMIC_STORE)
                and "uninit" in self.checks
                and marks[index].any()
            ):
                poison = int.from_bytes(bytes([POISON]) * array.memory.itemsize)
                unwritten = (marks[index] != 0) & (_picked(pick, _bits(array.memory)) == poison)
                refuse("uninit", unwritten, "which nothing has written")
            if use in _WRITES:
                marks[index] = 0

    def _check_races(self, op: Op, use: Use, array: _Array, pick: Pick, values: Any) -> None:
        order = op.attributes.get("memory_order")
        addresses = []
        if order in ("ACQUIRE", "RELEASE", "ACQ_REL") and op.attributes["memory_scope"] != "BLOCK":
            offsets = _picked(pick, array.offsets).ravel()
            addresses = (array.address + offsets * array.memory.itemsize).tolist()
            if order != "RELEASE":
                self._order.acquire(addresses)
        for other in filter(array.has_notes, _CONFLICTS[use]):
            if self._guesses and {use, other} == {Use.LOAD, Use.UPDATE}:
                continue
            notes = _picked(pick, array.notes(other))
            if notes.max(initial=0) <= self._own_notes:
                continue
            if use is other is Use.STORE:  # Two stores of one value are no race.
                notes = notes * (_picked(pick, _bits(array.memory)) != _bits(values))
            for note in np.unique(notes[notes > self._own_notes]).tolist():
                if not self._order.is_before(_TOP - note):
                    block, location = self._accesses[_TOP - note]
                    raise Finding(
                        "races",
                        f"{op.location}: it {use.value} {array.element(pick, notes == note)}, "
                        f"which block {block} {other.value} at {location}, and nothing orders "
                        "the two",
                    )
        note = _TOP - len(self._accesses)
        self._accesses.append(_Access(self._block, op.location))
        if use is Use.STORE:  # It stands for the accesses before it.
            for other in filter(array.has_notes, Use):
                notes, index = pick(array.notes(other))
                notes[index] = 0
        notes, index = pick(array.notes(use))
        notes[index] = note if use is Use.STORE else np.maximum(notes[index], note)
        if addresses and order != "ACQUIRE":
            self._order.release(addresses, _TOP - note)

    def check_lanes(self, op: Op, number: int, offsets: Any, values: Any) -> None:
        """The lanes of one scatter race too, if they give an element different values."""
        if "races" not in self.checks or (offsets[1:] > offsets[:-1]).all():
            return
        order = np.argsort(offsets, kind="stable")
        offsets, values = offsets[order], _bits(values)[order, 0]
        if (clashes := (offsets[1:] == offsets[:-1]) & (values[1:] != values[:-1])).any():
            element = f"element {offsets[1:][clashes][0]} of {self._arrays[number].name}"
            raise Finding("races", f"{op.location}: two lanes write different values to {element}")
