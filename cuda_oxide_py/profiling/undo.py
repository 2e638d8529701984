"""Putting back what a function's launches, copies and fills have written.

Every submission says which bytes it writes. So before a region's first write its bytes are copied
aside, on the stream of that write, and at the end the copies go back in reverse order. Where two
regions overlap, the older copy therefore wins.

Memory that the function allocates has nothing worth putting back, and copying it on every call
would spoil the timing. Our own blocks tell their age. A library's do not, so they are copied at
first. Once the function has dropped one, whatever its pool puts at that address is known to be new.

A library may write its array before our first write to it, unseen. So the arrays that the function
is known to have are copied at the start, and such a copy is the one that goes back.
"""

import contextlib
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from ..driver import table
from ..errors import ArgumentError, BorrowError, OxideError
from ..interop import libraries
from ..interop.imports import add_arrays
from ..interop.use_protocol import from_use_protocol
from ..memory.block import Block, Origin, foreign_block
from ..order.context import current_context
from ..order.history import Mode
from ..order.timeline import Fence
from ..submit.events import wait_for
from ..submit.operands import IMMEDIATE, Operands
from ..submit.stream import Stream, reachable
from ..submit.submission import Submission
from ..support.locks import Lock
from ..typing import Arrays
from ..views.steps import work_to_copy
from ..views.storage import Storage, foreign_storage
from ..views.view import View, new_view, view_storage
from .call_observer import CallObserver

_BYTE = np.dtype(np.uint8)
_GROWTH_SHARE = 16  # Copies may grow by one part in so many of the device's memory.


_Region = tuple[int, ...]  # The start and the end, and then a pitch and a width for each level.


def _view_of(region: _Region, storage: Storage, moved_by: int = 0) -> View:
    """Exactly the bytes of a region, so that those between its rows are left alone."""
    start, end, *levels = region
    span, shape, strides = end - start, [], []
    for pitch, width in zip(levels[::2], levels[1::2], strict=True):
        if pitch:
            shape.append((span - width) // pitch + 1)
            strides.append(pitch)
            span = width
    return view_storage(View, storage, start + moved_by, _BYTE, (*shape, span), (*strides, 1))


class _Copy(NamedTuple):
    region: _Region
    original: View
    saved: View
    stream: Stream


class UndoLog(CallObserver):
    """The earlier contents of the arrays in `write`, and of all that is written in `watching`."""

    def __init__(self, write: Arrays, candidates: Iterable[object]) -> None:
        self._lock = Lock()
        self._copies: dict[_Region, _Copy] = {}
        self._storages: dict[Block, Storage] = {}
        self._largest: dict[Block, View] = {}
        self._freed: set[int] = set()  # Where the function has dropped a library's allocation.
        self._most_bytes: int | None = None
        self._newest = _next_serial()
        self._early: list[_Copy] = []  # A library's array may have another block at each use.
        with Operands() as named:
            add_arrays(named, write, Mode.WRITE)
            named.accesses.check_borrows()
            self.before_own(named)
        self._declared = dict(self._copies)
        self._copy_early(candidates)

    def _copy_early(self, arrays: Iterable[object]) -> None:
        room = _room_for_copies()
        for array in arrays:
            # One that we cannot take is none that a launch will write.
            with contextlib.suppress(OxideError), Operands() as reading:
                add_arrays(reading, array, Mode.READ)
                reading.accesses.check_borrows()
                for block, keep_alive, bounds, _ in reading.accesses.listed():
                    region, stream = tuple(bounds.values()), reading.choose_stream()
                    original = _view_of(region, _storage_of(block, keep_alive))
                    if original.nbytes <= room and region not in self._declared:
                        room -= original.nbytes
                        self._early.append(_aside(region, original, stream))

    def before_own(self, submission: Operands) -> None:
        for block, keep_alive, bounds, mode in submission.accesses.listed():
            if mode != Mode.READ and not self._is_new(block):
                region = tuple(bounds.values())
                if region not in self._copies:
                    with self._lock:
                        self._save(submission, block, keep_alive, region)

    def before_other(self, submission: Submission) -> None:
        """Refuse a write that would be lost without a word when the bytes are put back."""
        for block, keep_alive, bounds, mode in submission.accesses.listed():
            if mode == Mode.READ:
                continue
            written = _view_of(tuple(bounds.values()), _storage_of(block, keep_alive))
            if not any(copy.original._covers(written) for copy in self._declared.values()) and any(
                written._overlaps(copy.original) for copy in list(self._copies.values())
            ):
                raise BorrowError(
                    f"{submission.name} writes bytes that ox.autotune is going to put back, for "
                    "another thread or task. If this is the tuned function's own work, name the "
                    "array in write=."
                )

    def _is_new(self, block: Block) -> bool:
        if block.origin == Origin.FOREIGN:
            return block.pooled and block.ptr in self._freed
        return block.origin != Origin.ADOPTED and block.serial > self._newest

    def _save(
        self, submission: Operands, block: Block, keep_alive: object, region: _Region
    ) -> None:
        if region in self._copies:
            return
        if block not in self._storages:
            self._storages[block] = _storage_of(block, keep_alive)
        original, largest = _view_of(region, self._storages[block]), self._largest.get(block)
        if largest is not None and largest._covers(original):
            return
        stream = submission.choose_stream()
        if submission.tells_owners:  # Such an owner orders its own work only once it is told.
            with Submission(None, stream, accesses=submission.accesses, sink=IMMEDIATE) as telling:
                telling.order()
        for early in self._early:
            if early.original._overlaps(original):
                self._copies.setdefault(early.region, early)
        if region not in self._copies:
            self._copies[region] = _aside(region, original, stream)
        if largest is None or original.nbytes > largest.nbytes:
            self._largest[block] = original

    def trim(self) -> None:
        """Keep the copies from piling up. Call it between two calls, with their work complete."""
        with self._lock:
            declared = {copy.original._block for copy in self._declared.values()}
            dropped = {
                block for block in self._storages.keys() - declared if self._is_dropped(block)
            }
            self._freed |= {block.ptr for block in dropped}
            for block in dropped:
                del self._storages[block], self._largest[block]
            self._copies = {
                region: copy
                for region, copy in self._copies.items()
                if copy.original._block not in dropped
            }
            nbytes = sum(copy.saved.nbytes for copy in self._copies.values())
            if self._most_bytes is None:
                self._most_bytes = nbytes + _room_for_copies()
            elif nbytes > self._most_bytes:
                self.put_back()

    def _is_dropped(self, block: Block) -> bool:
        """Whether only our storage keeps an allocation from going back to its library's pool."""
        storage = self._storages[block]
        return (
            block.origin == Origin.FOREIGN
            and block.pooled
            and sys.getrefcount(storage._foreign_owner) == 2  # The other one is the argument.
            and (block.is_abandoned is None or block.is_abandoned(storage._foreign_owner))
        )

    def put_back(self) -> None:
        """Restore everything and wait for that. Then only the arrays in `write` are remembered."""
        with self._lock:
            if not table.lost():
                wait_for(*filter(None, [_restore(copy) for copy in [*self._copies.values()][::-1]]))
            self._copies, self._storages, self._largest = dict(self._declared), {}, {}
            self._newest, self._most_bytes = _next_serial(), None

    def close(self) -> None:
        """Let go of all memory, although a traceback or a task may still refer to this log."""
        self._declared, self._copies, self._storages, self._largest = {}, {}, {}, {}
        self._early = []


def _room_for_copies() -> int:
    """The most bytes for the early copies, and again for those that later calls add."""
    return current_context()._properties.total_memory // _GROWTH_SHARE


def _aside(region: _Region, original: View, stream: Stream) -> _Copy:
    saved = new_view(View, original.shape, _BYTE, stream)
    _copy(saved, original, stream)
    return _Copy(region, original, saved, stream)


def _copy(target: View, source: View, stream: Stream) -> Fence | None:
    """A copy aside or back. It shadows work that has been checked, so no borrow may refuse it."""
    with Submission("copy", stream, sink=IMMEDIATE) as submission:
        submission.close(work_to_copy(submission, target, source))
    return submission.fence


def _next_serial() -> int:
    """Blocks are numbered as they are allocated, so an empty one marks the present."""
    return foreign_block(current_context(), 0, 0).serial


def _storage_of(block: Block, keep_alive: Any) -> Storage:
    """A handle that holds the allocation itself, and as little as possible besides."""
    if block.origin != Origin.FOREIGN and isinstance(keep_alive, Storage):
        return keep_alive
    owner = getattr(keep_alive, "_foreign_owner", keep_alive)
    is_cupys = block.origin == Origin.FOREIGN and block.pooled and libraries.is_cupy(owner)
    return foreign_storage(block, owner.data.mem if is_cupys else owner)


def _restore(copy: _Copy) -> Fence | None:
    target, stream = copy.original, reachable(copy.stream)
    block, owner = target._block, target.storage._foreign_owner
    try:
        block.check_not_resized()
    except ArgumentError:
        return None  # PyTorch has freed these bytes.
    with contextlib.ExitStack() as stack:
        if hasattr(owner, "__cuda_oxide_use__"):  # It must hear of every use, and may have moved.
            visit = stack.enter_context(Operands(stream))
            now = from_use_protocol(owner, Mode.WRITE, visit, lasting=False)
            target = _view_of(copy.region, now.storage, now._block.ptr - block.ptr)
        return _copy(target, copy.saved, stream)
