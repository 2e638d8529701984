"""What is known of a register that may hold an address, and the arithmetic on that.

PTX does not tell a pointer from a 64-bit integer. So each such word that a kernel is given is an
origin, with a bit of its own in a mask. Which origins are pointers is for the signature to say.
"""

from collections.abc import Iterable, Iterator
from functools import reduce
from math import gcd
from operator import and_
from typing import NamedTuple

Cell = tuple[int, int, int]  # Some bytes: an offset, a period at which it may repeat, and a width.

_MOST_CHOICES = 64
_NO_BASE = frozenset([0])


class Value(NamedTuple):
    sources: int  # Every origin that went into it, in any way.
    choices: frozenset[int]  # It is one of these. Each is a sum of origins, and of some number.
    offset: int = 0  # That number is this, plus a multiple of `period`.
    period: int = 1

    @property
    def is_number(self) -> bool:
        """Whether it may have no origin for a base, so that as an address it could be anywhere."""
        return 0 in self.choices

    @property
    def is_constant(self) -> bool:
        return not self.period and 0 in self.choices

    @property
    def sure_bases(self) -> int:
        return reduce(and_, self.choices)


NUMBER = Value(0, _NO_BASE)


def constant(number: int) -> Value:
    return Value(0, _NO_BASE, number, 0)


def origin(bit: int) -> Value:
    return Value(bit, frozenset([bit]), 0, 0)


def blurred(sources: int) -> Value:
    """A number that has been computed from these origins."""
    return Value(sources, _NO_BASE) if sources else NUMBER


def bits(mask: int) -> Iterator[int]:
    while mask:
        yield mask & -mask
        mask &= mask - 1


def value(sources: int, choices: Iterable[int], offset: int, period: int) -> Value:
    """A value in its one normal form."""
    kept = frozenset(choices)
    if len(kept) > 1:
        if 0 in kept or len(kept) > _MOST_CHOICES:
            return blurred(sources)
        # Each choice needs a pointer among its origins, and so has one if a part of it has.
        kept = frozenset(a for a in kept if not any(a != b and a & b == b for b in kept))
    if (abs(offset) | period) >> 64:
        offset, period = 0, 1
    return Value(sources, kept, offset % period if period else offset, period)


def same(a: Value) -> Value:
    return a


def mixed(*operands: Value) -> Value:
    sources = 0
    for each in operands:
        sources |= each.sources
    return blurred(sources)


def either(a: Value, b: Value) -> Value:
    if a == b:
        return a
    period = gcd(a.period, b.period, a.offset - b.offset)
    return value(a.sources | b.sources, a.choices | b.choices, a.offset, period)


def plus(a: Value, b: Value) -> Value:
    if a.is_number or b.is_number:
        choices, period = b.choices if a.is_number else a.choices, gcd(a.period, b.period)
    else:  # One of the two is an integer of which nothing is known.
        choices, period = frozenset(x | y for x in a.choices for y in b.choices), 1
    return value(a.sources | b.sources, choices, a.offset + b.offset, period)


def minus(a: Value, b: Value) -> Value:
    """The distance between two places in one array says nothing of where that array is."""
    kept = ~(a.sure_bases & b.sure_bases)
    period = gcd(a.period, b.period) if b.is_number else 1
    choices = [each & kept for each in a.choices]
    return value((a.sources | b.sources) & kept, choices, a.offset - b.offset, period)


def times(a: Value, b: Value) -> Value:
    sources = a.sources | b.sources
    a, b = a if a.is_number else NUMBER, b if b.is_number else NUMBER
    period = gcd(a.period * b.period, a.period * b.offset, b.period * a.offset)
    return value(sources, _NO_BASE, a.offset * b.offset, period)


def multiply_add(a: Value, b: Value, c: Value) -> Value:
    return plus(times(a, b), c)


def shifted(a: Value, b: Value) -> Value:
    is_known = b.is_constant and 0 <= b.offset < 64
    return times(a, constant(1 << b.offset) if is_known else mixed(b))


def masked(a: Value, b: Value) -> Value:
    """A narrow mask leaves too little to make an address of. A wide one aligns it."""
    if b.is_constant and 0 <= b.offset < 1 << 16:
        return NUMBER
    aligns = b.is_constant and -(1 << 16) <= b.offset < 0
    return Value(a.sources, a.choices) if aligns else mixed(a, b)


def with_bits(a: Value, b: Value) -> Value:
    """The compiler writes `or` for a sum whose terms have no bits in common."""
    lowest = b.offset & -b.offset if b.is_constant else 1
    return plus(a, Value(b.sources, b.choices, 0, lowest))


def on_chip(a: Value, anywhere: Value) -> Value:
    """Whatever number a shared or local address is made from, it reaches no array."""
    return plus(a, anywhere) if a.is_number else a


def may_overlap(first: Cell, second: Cell) -> bool:
    distance, period = second[0] - first[0], gcd(first[1], second[1])
    if not period:
        return -second[2] < distance < first[2]
    return distance % period < first[2] or -distance % period < second[2]
