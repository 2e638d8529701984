"""What a launch does with each pointer that it is given: the kernel's effects, with its types.

The effects name words by where they are. A slot is a parameter, a field of a struct, or the items
of an array or a list, and its place says where its words are in the same terms.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import gcd
from typing import NamedTuple

from ...compiler.effects import Effects, Path
from ...compiler.parameters import Form, Kind, Parameter
from ...driver.interface import TENSOR_MAP_BYTES

_ENDLESS = 1 << 64


class Stretch(NamedTuple):
    """The offsets at which a slot begins, within one parameter or one list."""

    first: int = 0
    period: int = 0
    last: int = 0

    def meets(self, offset: int, period: int, nbytes: int) -> bool:
        """Whether a word that is loaded there can begin in the slot's first `nbytes`."""
        common, distance = gcd(period, self.period), offset - self.first
        is_inside = bool(period) or 0 <= distance < self.last - self.first + nbytes
        return is_inside and (not common or distance % common < nbytes)


class Place(NamedTuple):
    position: int  # That of its parameter.
    stretches: tuple[Stretch, ...] = (Stretch(),)  # One more for each list that it is in.
    table: int | None = None  # The slot that takes the innermost of those lists.

    def of_field(self, offset: int, count: int = 1, nbytes: int = 0) -> "Place":
        """The place of a field, or of `count` items of `nbytes` each."""
        *outer, (first, period, last) = self.stretches
        period, last = gcd(period, nbytes * (count > 1)), last + offset + nbytes * (count - 1)
        return self._replace(stretches=(*outer, Stretch(first + offset, period, last)))

    def of_items(self, table: int, nbytes: int) -> "Place":
        return Place(self.position, (*self.stretches, Stretch(0, nbytes, _ENDLESS)), table)


@dataclass
class Use:
    writes: bool = False
    polls: bool = False
    only_stores: bool = False  # Whether it is known to load nothing from what it writes.
    hides_with_array: bool = False  # Given an array, the launch is opaque.
    hides_with_number: bool = False  # The same for a number or for bare bytes.
    is_address: bool = False  # Whether the kernel may load or store through it.


def is_descriptor(parameter: Parameter) -> bool:
    """Whether it is a tensor map, whose first word is an address whatever its fields say."""
    is_value = parameter.form == Form.VALUE and parameter.align >= 64
    return is_value and parameter.size == TENSOR_MAP_BYTES


def _is_untyped(parameter: Parameter) -> bool:
    """Whether only the argument can say if it is an address."""
    is_struct = parameter.form in (Form.VALUE, Form.UNKNOWN) and parameter.kind == Kind.STRUCT
    return is_struct and (parameter.layout is None or is_descriptor(parameter))


def decide(
    slots: Sequence[Parameter], places: Sequence[Place], effects: Effects
) -> tuple[list[Use], bool]:
    """The use of each slot, and whether every launch is opaque."""
    if not effects.is_known:
        return [_declared_use(each) for each in slots], False
    judge = _Judge(slots, places)
    for path in effects.polled:
        for index in judge.pointers_at(path):
            judge.uses[index].polls = True
    for path in effects.written:
        judge.note_write(path)
    for path in effects.escaped:
        judge.note_escape(path)
    for terms in effects.sums:
        judge.note_address(terms)
    for use, slot, place in zip(judge.uses, slots, places, strict=True):
        # Only whole words are followed out of a list, so an item can be lost sight of.
        use.writes |= effects.strays and place.table is not None and not slot.const
        use.polls &= not use.writes
        # What a kernel finds in a table that it has written is not what the list had.
        judge.is_opaque |= (
            use.is_address and place.table is not None and judge.uses[place.table].writes
        )
    loaded = {index for path in effects.loaded for index in judge.pointers_at(path)}
    for index, use in enumerate(judge.uses):
        is_followed = not (judge.is_opaque or use.hides_with_array)
        use.only_stores = use.writes and is_followed and index not in loaded
    return judge.uses, judge.is_opaque


def _declared_use(slot: Parameter) -> Use:
    writes = not (slot.const or is_descriptor(slot))
    return Use(writes, hides_with_array=slot.may_point_to_pointers, is_address=True)


class _Judge:
    def __init__(self, slots: Sequence[Parameter], places: Sequence[Place]) -> None:
        self.slots, self.places = slots, places
        self.uses = [Use() for _ in slots]
        self.is_opaque = False
        self.leaves: dict[int, list[int]] = defaultdict(list)  # By the position of the parameter.
        for index, (slot, place) in enumerate(zip(slots, places, strict=True)):
            is_leaf = slot.layout is None and not is_descriptor(slots[place.position])
            if is_descriptor(slot) or (is_leaf and slot.nbytes >= 8):
                self.leaves[place.position].append(index)

    def slots_at(self, path: Path, whole: bool = False, beneath: bool = False) -> list[int]:
        """Those whose first word the path may lead to, or any word if `whole`.

        With `beneath`, also all that can be loaded from there.
        """
        position, *steps = path
        found = []
        for index in self.leaves.get(position, ()):
            stretches, slot = self.places[index].stretches, self.slots[index]
            widths = [
                *[8] * (len(stretches) - 1),
                slot.nbytes if whole and _is_untyped(slot) else 8,
            ]
            if (len(steps) == len(stretches) or (beneath and len(steps) < len(stretches))) and all(
                stretch.meets(step[0], step[1], width)
                for stretch, step, width in zip(stretches, steps, widths, strict=False)
            ):
                found.append(index)
        return found

    def pointers_at(self, path: Path, beneath: bool = False) -> list[int]:
        found = self.slots_at(path, beneath=beneath)
        return [i for i in found if self.slots[i].takes_array or _is_untyped(self.slots[i])]

    def note_write(self, path: Path) -> None:
        """An index can blur which array of a struct is meant. Then `const` has to be believed."""
        found = self.pointers_at(path)
        writable = [index for index in found if not self.slots[index].const]
        self.is_opaque |= 0 < len(writable) < len(found)
        for index in writable or found:
            self.uses[index].writes = True

    def note_escape(self, path: Path) -> None:
        for index in self.pointers_at(path, beneath=True):
            use, slot = self.uses[index], self.slots[index]
            use.writes |= not slot.const and not is_descriptor(slot)
            use.hides_with_array = use.is_address = True
            self.is_opaque |= slot.takes_array and self.places[index].table is None

    def note_address(self, terms: Sequence[Path]) -> None:
        """An address is accounted for if one of its terms is an array that the launch is given."""
        candidates = []
        for path in terms:
            found = self.slots_at(path, whole=True)
            # An index stays inside its array, so it does not lead to a field beside that.
            found = [i for i in found if self.places[i].stretches[-1].period] or found
            if found and all(
                self.slots[i].takes_array or _is_untyped(self.slots[i]) for i in found
            ):
                candidates.append(found)
        every = [index for found in candidates for index in found]
        for index in every:
            self.uses[index].is_address = True
        if not any(all(map(self._is_sure, found)) for found in candidates):
            self.is_opaque |= not every
            for index in every:
                self.uses[index].hides_with_number = True
                table = self.places[index].table
                while table is not None:  # Only a list says what a table points to.
                    self.uses[table].hides_with_array, table = True, self.places[table].table

    def _is_sure(self, index: int) -> bool:
        return self.slots[index].takes_array and self.places[index].table is None
