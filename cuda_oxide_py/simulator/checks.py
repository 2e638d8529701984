"""The optional checks of kernels, and what a launch has to tell them.

A driver is given only a kernel and bytes. The checks also need the views behind those bytes, and
a finding names the call that made the launch, long after that has returned. So a `UserLaunch` goes
with each launch: it is current while the launch is enqueued, and again while it runs.
"""

from collections.abc import Iterable
from contextvars import ContextVar
from typing import Any, NamedTuple

from ..errors import ArgumentError

CHECKS = ("races", "uninit", "bounds", "const")


def named_checks(names: Iterable[object]) -> frozenset[str]:
    """The checks that some names stand for. Raises `ArgumentError`."""
    given = list(names)
    for name in given:
        if name not in ("all", *CHECKS):
            raise ArgumentError(f"{name!r} is no check; there are {', '.join(CHECKS)} and all")
    return frozenset(check for check in CHECKS if check in given or "all" in given)


def parse_checks(text: str) -> frozenset[str]:
    """The same, for a list such as `races,uninit`."""
    return named_checks(text.replace(",", " ").split())


class GivenBytes(NamedTuple):
    """Bytes that a launch was given: those from `start` to `end` that lie in its rows."""

    start: int
    end: int
    rows: tuple[tuple[int, int], ...] = ()  # A pitch and a width, and then those within a row.
    writable: bool = True

    def holds(self, address: Any) -> Any:
        """Whether it has the byte at an address, or at each of an array of them."""
        held, offset = (self.start <= address) & (address < self.end), address - self.start
        for pitch, width in self.rows:
            offset %= pitch
            held &= offset < width
        return held

    def extent(self, itemsize: int) -> str:
        """Its size in words, in elements."""
        count, span = 1, self.end - self.start
        for pitch, width in self.rows:
            count, span = count * ((span - width) // pitch + 1), width
        return counted(count * span // itemsize, "element") + " with gaps" * bool(self.rows)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


class UserLaunch(NamedTuple):
    """One launch as the user made it. Its views are in the order of its arguments."""

    site: str = "unknown"
    checks: frozenset[str] = frozenset()
    views: tuple[GivenBytes, ...] = ()


current_launch: ContextVar[UserLaunch | None] = ContextVar("current_launch", default=None)
