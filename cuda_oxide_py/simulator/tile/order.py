"""Which accesses of earlier blocks are ordered before those of the running one.

Blocks run one at a time, and only a release and an acquire of one element order two of them. The
releases form a graph, which is searched only when two blocks have touched the same element.
"""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple


class _Release(NamedTuple):
    accesses: range  # Those of its own block so far.
    proven: frozenset[int]  # Others that the block has found to be before it, to shorten searches.
    earlier: tuple[int, ...]  # The releases that it follows.


class Order:
    """Accesses are numbered from 0, as they are made."""

    def __init__(self) -> None:
        self._releases: list[_Release] = []
        self._latest: dict[int, int] = {}  # For each address, its last release.
        self.begin_block(0)

    def begin_block(self, first_access: int) -> None:
        self._first = first_access
        self._acquired: set[int] = set()
        self._proven: set[int] = set()
        self._asked: set[int] = set()
        self._frontier: deque[int] = deque()  # A search goes on from where the last one ended.
        self._seen: set[int] = set()

    def acquire(self, addresses: Iterable[int]) -> None:
        new = {self._latest[each] for each in addresses if each in self._latest} - self._seen
        self._acquired |= new
        self._seen |= new
        self._frontier.extendleft(new)

    def release(self, addresses: list[int], last_access: int) -> None:
        earlier = self._acquired | {self._latest[it] for it in addresses if it in self._latest}
        own, number = range(self._first, last_access + 1), len(self._releases)
        self._releases.append(_Release(own, frozenset(self._asked), tuple(earlier)))
        self._latest.update(dict.fromkeys(addresses, number))
        self._acquired = {number}

    def is_before(self, access: int) -> bool:
        while access not in self._proven:
            if not self._frontier:
                return False
            release = self._releases[self._frontier.popleft()]
            self._proven.update(release.accesses, release.proven)
            self._frontier.extend(set(release.earlier) - self._seen)
            self._seen.update(release.earlier)
        self._asked.add(access)
        return True
