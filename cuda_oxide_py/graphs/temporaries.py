"""The memory that a capture allocates, and its reuse once the program has dropped it.

A graph has to own every temporary, since its nodes hold their addresses. Keeping them all apart
would take as much memory as the whole program ever allocates. Reusing each at once, as a pool does,
would add edges between branches that share no data. So a dead one is reused if its next use is
going to follow its last anyway, and otherwise only when many bytes are dead.

Memory can carry a value from one replay to the next, or be filled between two. So an array of ours
is overwritten only if the graph itself first stored all of it. The array that takes its place may
turn out to be such a carrier, when its address is in the graph already. Its bytes are then put
aside at the start of each replay, and put back before its first use.

We cannot see CuPy's accesses, so its arrays follow its own rule: what is dropped is free for the
stream that it was allocated on.
"""

import sys
from bisect import bisect_left, insort
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass

from ..memory.accesses import Accesses
from ..memory.block import Block
from ..order.context import Context
from ..order.deferred import run_own_releases
from ..order.history import Mode
from ..order.timeline import Timeline
from ..submit.stream import Stream
from ..views.storage import Storage
from ..views.view import new_storage
from .layout import Layout

_MOST_DEAD = 128 << 20
_WORTH_A_GUESS = 1 << 20  # With fewer bytes dead, one needless edge is the greater loss.
_WIDEST_FIT = 16  # A small array that lives long must not keep a large block from its next use.
_SEARCH_SHARE = 16  # Each allocation pays for looking at so many arrays, to see if they are dead.


@dataclass(eq=False)
class Temporary:
    """One block, which the graph keeps in place of the arrays that use it in turn."""

    storage: Storage
    arena: Stream | None  # The stream that CuPy has it for, or None if it is for our arrays.
    earlier: dict[Timeline, int]  # The accesses that the block had had before the capture.
    nbytes: int = 0  # The size of its present array.
    # Whether that array needs nothing from an earlier replay. None until its first access.
    disposable: bool | None = None
    gate: tuple[frozenset[int], int] | None = None  # What `Layout.add_gate` gave for that array.
    first_node: int = sys.maxsize  # The first of our nodes to use that array,
    last_node: int = -1  # and the last to use the block.

    def is_dropped(self) -> bool:
        """Whether no array is left. The two references are ours and the argument."""
        return sys.getrefcount(self.storage) == 2

    def is_aliased_by(self, block: Block) -> bool:
        """Whether a block is CuPy's name for it. Its allocation was a write to all of it then."""
        return self.arena is not None and block is not self.storage._block

    def may_be_overwritten(self) -> bool:
        accesses = _live_accesses(self.storage).items()
        return (
            self.disposable is not False
            and (self.arena is not None or not self.storage._block.is_shared)
            and all(ticket <= self.earlier.get(timeline, 0) for timeline, ticket in accesses)
        )


def _live_accesses(storage: Storage) -> dict[Timeline, int]:
    """The last ticket of each stream that has used it outside any capture."""
    whole = Accesses()
    whole.add_block(storage._block, None, Mode.WRITE)
    return {fence.timeline: fence.ticket for fence in whole.conflicts()}


class _Chain:
    """The latest nodes, for as long as each has used a temporary that the one before it made.

    Arrays are allocated before their first use is known. But if the chain's newest result is still
    alive, the next node is very likely to use it. After one wrong guess there are no more.
    """

    def __init__(self) -> None:
        self._start, self._results = 0, list[Temporary]()
        self._has_guessed = self._was_wrong = False

    def note(self, node: int, used: list[Temporary]) -> None:
        if not any(each in self._results for each in used):
            self._start, self._results = node, []
            self._was_wrong |= self._has_guessed
        self._results = [each for each in used if each.first_node == node] or self._results
        self._has_guessed = False

    def guess_that_it_follows(self, dead: Temporary) -> bool:
        goes_on = not self._was_wrong and not all(each.is_dropped() for each in self._results)
        follows = goes_on and dead.first_node >= self._start
        self._has_guessed |= follows
        return follows


class Temporaries:
    """Those of one capture, or of one body in it."""

    def __init__(self, context: Context, layout: Layout) -> None:
        self._context, self._layout, self._chain = context, layout, _Chain()
        self.by_address: dict[int, Temporary] = {}
        self._undecided: list[Temporary] = []  # Those that had an array at the last search.
        # By arena and size, with the oldest first; and each arena's sizes, in order.
        self._dead: dict[tuple[Stream | None, int], deque[Temporary]] = {}
        self._sizes = defaultdict[Stream | None, list[int]](list)
        self._dead_bytes = self._search_credit = 0

    def take(self, nbytes: int, arena: Stream | None) -> Storage:
        self._search_credit += _SEARCH_SHARE
        if self._search_credit >= len(self._undecided):
            self._find_dead()
        temporary = self._take_dead(nbytes, arena)
        if temporary is None:
            storage = new_storage(nbytes, self._context)
            temporary = Temporary(storage, arena, _live_accesses(storage))
            self.by_address[storage._block.ptr] = temporary
        elif arena is None or self._layout.has_use_blocks:
            self._layout.note_foreign_work()
            try:
                temporary.gate = self._layout.add_gate(temporary.storage._block)
            finally:
                self._layout.rest()
        temporary.nbytes, temporary.first_node = nbytes, sys.maxsize
        temporary.disposable = None if arena is None else True
        self._undecided.append(temporary)
        return temporary.storage

    def _take_dead(self, nbytes: int, arena: Stream | None) -> Temporary | None:
        sizes = self._sizes[arena]
        first = bisect_left(sizes, nbytes)
        for size in sizes[first : first + _SEARCH_SHARE]:
            if size > _WIDEST_FIT * nbytes:
                break
            dead = self._dead[arena, size]
            if self._dead_bytes >= _MOST_DEAD or self._layout.is_behind_barrier(dead[0].last_node):
                found = dead.popleft()
            elif self._dead_bytes >= _WORTH_A_GUESS and self._chain.guess_that_it_follows(dead[-1]):
                found = dead.pop()
            else:
                continue
            if not dead:
                sizes.remove(size)
                del self._dead[arena, size]
            self._dead_bytes -= size
            return found
        return None

    def _find_dead(self) -> None:
        run_own_releases()  # A dead array of CuPy's has its storage until then.
        candidates, self._undecided, self._search_credit = self._undecided, [], 0
        for each in candidates:
            if not each.is_dropped():
                self._undecided.append(each)
            elif each.may_be_overwritten():
                key = each.arena, each.storage.nbytes
                if key not in self._dead:
                    insort(self._sizes[each.arena], each.storage.nbytes)
                self._dead.setdefault(key, deque()).append(each)
                self._dead_bytes += each.storage.nbytes

    def note(self, accesses: Accesses, kind: str | None) -> list[object]:
        """Note accesses, and give what the graph has to keep for each. `kind` is their node's."""
        kept: list[object] = []
        overwrites: dict[Temporary, bool] = {}
        each_access = zip(accesses.listed(), accesses.stores_only(), strict=True)
        for (block, keep_alive, region, mode), only_stores in each_access:
            found = self.by_address.get(block.ptr)
            if found is None or block.nbytes > found.storage.nbytes:
                kept.append(keep_alive)
                continue
            kept.append(found)
            is_whole = not region["pitch"] and region["end"] - region["start"] >= found.nbytes
            stores = mode == Mode.WRITE and (only_stores or kind in ("copy", "fill"))
            overwrites[found] = overwrites.get(found, True) and is_whole and stores
        node = len(self._layout.calls)
        for found, overwritten in overwrites.items():
            if found.disposable is None:
                found.disposable = overwritten
            if kind is not None:
                found.first_node, found.last_node = min(found.first_node, node), node
        if kind is not None:
            self._chain.note(node, list(overwrites))
        return kept

    def keep_those_in_use(self) -> None:
        """Call it before a body, which may not run, and so may leave CuPy's an earlier value."""
        self._find_dead()
        for each in self._undecided:
            each.disposable = False
        self._undecided = []

    def carriers(self) -> Iterator[tuple[Temporary, frozenset[int], int]]:
        """Each reused block whose last array may need its bytes to last, with that array's gate."""
        for each in self.by_address.values():
            is_gone = each.is_dropped() and each.may_be_overwritten()
            if each.gate is not None and each.arena is None and not is_gone:
                yield each, *each.gate
