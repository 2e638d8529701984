"""The memory that a capture allocates, and its reuse once the program has dropped it.

A graph has to own every temporary, since its nodes hold their addresses. Keeping them all apart
would take as much memory as the whole program ever allocates. Reusing each at once, as a pool does,
would add edges between branches that share no data. So only the oldest are reused, and only when
many bytes are dead.

Memory can carry a value from one replay to the next, or be filled between two. So an array is
overwritten only if the graph itself wrote all of it first. The array that takes its place may turn
out to be such a carrier, when its address is in the graph already. Its bytes are then put aside
at the start of each replay, and put back before its first use.
"""

import sys
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass

from ..memory.accesses import Accesses
from ..order.context import Context
from ..order.history import Mode
from ..order.timeline import Timeline
from ..views.storage import Storage
from ..views.view import new_storage
from .layout import Layout

_MOST_DEAD = 128 << 20
_SEARCH_EVERY = 32 << 20  # The bytes that are allocated between two searches for the dead.


@dataclass(eq=False)
class Temporary:
    """One block, which the graph keeps in place of the arrays that use it in turn."""

    storage: Storage
    for_cupy: bool
    earlier: dict[Timeline, int]  # The accesses that the block had had before the capture.
    # Whether its present array needs nothing from an earlier replay. None until its first access.
    disposable: bool | None = None
    gate: tuple[frozenset[int], int] | None = None  # What `Layout.add_gate` gave for that array.

    def is_dropped(self) -> bool:
        """Whether no array is left. The two references are ours and the argument."""
        return sys.getrefcount(self.storage) == 2

    def may_be_overwritten(self) -> bool:
        """We cannot see CuPy's accesses, but its own capture would reuse what it drops, too."""
        accesses = _live_accesses(self.storage).items()
        return (
            self.disposable is not False
            and (self.for_cupy or not self.storage._block.is_shared)
            and all(ticket <= self.earlier.get(timeline, 0) for timeline, ticket in accesses)
        )


def _live_accesses(storage: Storage) -> dict[Timeline, int]:
    """The last ticket of each stream that has used it outside any capture."""
    whole = Accesses()
    whole.add_block(storage._block, None, Mode.WRITE)
    return {fence.timeline: fence.ticket for fence in whole.conflicts()}


class Temporaries:
    """Those of one capture, or of one body in it."""

    def __init__(self, context: Context, layout: Layout) -> None:
        self._context, self._layout = context, layout
        self.by_address: dict[int, Temporary] = {}
        self._undecided: list[Temporary] = []  # Those that had an array at the last search.
        self._dead = defaultdict[tuple[int, bool], deque[Temporary]](deque)  # The oldest first.
        self._dead_bytes = self._new_bytes = 0

    def take(self, nbytes: int, for_cupy: bool) -> Storage:
        """CuPy's blocks are kept apart from ours, because it stays their sharer."""
        self._new_bytes += nbytes
        if self._new_bytes >= _SEARCH_EVERY:
            self._find_dead()
        dead = self._dead[nbytes, for_cupy]
        if dead and self._dead_bytes >= _MOST_DEAD:
            temporary = dead.popleft()
            self._dead_bytes -= nbytes
            self._layout.note_foreign_work()
            try:
                temporary.gate = self._layout.add_gate(temporary.storage._block)
            finally:
                self._layout.rest()
        else:
            storage = new_storage(nbytes, self._context)
            temporary = Temporary(storage, for_cupy, _live_accesses(storage))
            self.by_address[storage._block.ptr] = temporary
        temporary.disposable = None
        self._undecided.append(temporary)
        return temporary.storage

    def _find_dead(self) -> None:
        candidates, self._undecided, self._new_bytes = self._undecided, [], 0
        for each in candidates:
            if not each.is_dropped():
                self._undecided.append(each)
            elif each.may_be_overwritten():
                self._dead[each.storage.nbytes, each.for_cupy].append(each)
                self._dead_bytes += each.storage.nbytes

    def note(self, accesses: Accesses) -> list[object]:
        """Note a node's accesses, and give what the graph has to keep for each."""
        kept: list[object] = []
        overwrites: dict[Temporary, bool] = {}
        for block, keep_alive, region, mode in accesses.listed():
            found = self.by_address.get(block.ptr)
            if found is None or block.nbytes > found.storage.nbytes:
                kept.append(keep_alive)
                continue
            kept.append(found)
            is_whole = not region["pitch"] and region["end"] - region["start"] >= block.nbytes
            overwrites[found] = overwrites.get(found, True) and is_whole and mode == Mode.WRITE
        for found, overwritten in overwrites.items():
            if found.disposable is None:
                found.disposable = overwritten
        return kept

    def keep_those_in_use(self) -> None:
        """Call it before a body, which may not run, and so may leave CuPy's an earlier value."""
        self._find_dead()
        for each in self._undecided:
            each.disposable = False
        self._undecided = []

    def carriers(self) -> Iterator[tuple[Storage, frozenset[int], int]]:
        """Each reused block whose last array may need its bytes to last, with that array's gate."""
        for each in self.by_address.values():
            if each.gate is not None and not (each.is_dropped() and each.may_be_overwritten()):
                yield each.storage, *each.gate
