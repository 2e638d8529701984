"""What one piece of work touches: for each array, its bytes and whether they are read or written.

A launch, a borrow and a whole graph all come down to such a list, so it knows nothing of streams
or of enqueueing. A launch has to build one in tens of nanoseconds, so the items are C structs.
"""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Realloc
from cpython.ref cimport Py_XDECREF

from ..driver.table cimport check_alive
from .block cimport Handle, Origin
from .borrows cimport Claim, blocking_claim, refusal
from ..order.history cimport READ, WRITE, repeats_latest
from ..order.region cimport covers, overlap, same
from ..order.timeline cimport Fence, add_wait, fences_of

from ..compat.torch_private import version_bumper
from ..errors import BorrowError, ClosedError, ContextMismatchError


cdef class Extent:
    """Some bytes of a block, with the rights to them. A view adds a shape and an element type."""

    cpdef int _check_open(self) except -1:
        if self._keep_alive is None:
            raise ClosedError("this view has been closed")
        if self._borrow is not None and not self._borrow.open:
            raise ClosedError(f"this view ended with {self._borrow.description}")
        return 0

    def _overlaps(self, Extent other not None) -> bool:
        return overlap(&self.region, &other.region)

    def _covers(self, Extent other not None) -> bool:
        return covers(&self.region, &other.region)


@cython.final
@cython.freelist(8)
cdef class Accesses:
    """A list of accesses, which keeps their memory alive for as long as it lives itself."""

    def __dealloc__(self):
        self.drop_items()
        PyMem_Free(self.items)
        PyMem_Free(self.places)

    cdef int grow(self) except -1:
        cdef Py_ssize_t capacity = max(4, 4 * self.capacity)
        cdef Access* items = <Access*>PyMem_Realloc(self.items, capacity * sizeof(Access))
        if items == NULL:
            raise MemoryError
        self.items, self.capacity = items, capacity
        return 0 if self.places == NULL else index_places(self)

    cpdef int add(self, Extent extent, Mode mode) except -1:
        """Raises if the extent is closed, or read-only and to be written."""
        if not extent.unrestricted:
            extent._check_open()
            if mode != READ and extent._readonly:
                raise BorrowError(
                    "cannot write through a read-only view"
                    + ("" if extent._borrow is None else f" from {extent._borrow.description}")
                )
            if mode != READ and extent._block.immutable:
                raise BorrowError(
                    "cannot write an array that its library says is read-only; write to a copy"
                )
            if extent.region.start == extent.region.end:
                return 0
            if extent._use_hook is not None:
                self.use_hooks = extended(self.use_hooks, [(extent._use_hook, mode)])
            if mode != READ and extent._autograd is not None:
                if self.tensors is None:
                    self.tensors = []
                self.tensors.append(extent._autograd)
        return append(
            self, &extent.region, mode, <PyObject*>extent._block, <PyObject*>extent._keep_alive,
            NULL if extent._borrow is None else <PyObject*>extent._borrow,
        )

    def add_block(
        self, Block block not None, keep_alive: object, Mode mode, region: object = None
    ) -> None:
        """Add all of a block, or a region of it, whatever the rights of its views."""
        cdef Region used = block.region
        if region is not None:
            used = region
        if used.start != used.end:
            append(self, &used, mode, <PyObject*>block, <PyObject*>keep_alive, NULL)

    cdef void note_poll(self) noexcept:
        """The work waits for somebody to write what it was last given."""
        self.polls, self.items[self.count - 1].polling = True, POLLED

    cdef list leave_polls_unrecorded(self):
        """Hold the polled memory instead. Gives its regions."""
        cdef list regions = []
        for index in range(self.count):
            if self.items[index].polling == POLLED:
                self.items[index].polling = UNRECORDED
                self.hold(<object>self.items[index].keep_alive)
                regions.append(self.items[index].region)
        return regions

    def hold(self, thing: object) -> None:
        """Keep an object alive until the work is complete."""
        self.holds = extended(self.holds, [thing])

    def merge(self, Accesses other not None, list keep_alives=None) -> None:
        """Take on another's accesses, as a graph does. Only the runtime could track the result.

        With `keep_alives`, it keeps one of those for each access, in place of the other's.
        """
        self.merge_items(other, keep_alives)
        self.private = True
        self.opaque |= other.opaque
        self.holds = extended(self.holds, other.holds)
        self.use_hooks = extended(self.use_hooks, other.use_hooks)
        self.tensors = extended(self.tensors, other.tensors)

    cdef int merge_items(self, Accesses other, list keep_alives) except -1:
        """Two accesses to the same bytes in different modes become a write. It runs no Python."""
        cdef Py_ssize_t index
        cdef Py_ssize_t* place
        cdef PyObject* kept
        while self.capacity <= self.count + other.count:
            self.grow()
        if self.places == NULL:
            index_places(self)
        for index in range(other.count):
            new = &other.items[index]
            place = place_of(self, new)
            if not place[0]:
                kept = new.keep_alive if keep_alives is None else <PyObject*>keep_alives[index]
                append(self, &new.region, new.mode, new.block, kept, new.borrow)
                place[0] = self.count
            elif self.items[place[0] - 1].mode != new.mode:
                self.items[place[0] - 1].mode = WRITE
        return 0

    cpdef int tell_autograd(self) except -1:
        if self.tensors is not None:
            version_bumper()(self.tensors)
        return 0

    cdef void drop_items(self) noexcept:
        cdef Access* access
        while self.count:
            self.count -= 1
            access = &self.items[self.count]
            Py_XDECREF(access.keep_alive)
            Py_XDECREF(access.block)
            Py_XDECREF(access.borrow)

    cdef void clear(self) noexcept:
        self.drop_items()
        self.opaque = self.private = self.polls = False
        if self.holds is not None or self.use_hooks is not None or self.tensors is not None:
            self.holds = self.use_hooks = self.tensors = None

    def listed(self) -> list[tuple[Block, object, dict[str, int], Mode]]:
        """The block, keep-alive, region and mode of each access."""
        cdef list found = []
        for index in range(self.count):
            item = self.items[index]
            found.append((<Block>item.block, <object>item.keep_alive, item.region, item.mode))
        return found

    def stores_only(self) -> list[bool]:
        """For each access, whether a kernel is known to load none of its bytes."""
        return [self.items[index].only_stores for index in range(self.count)]

    def select(self, list wanted not None) -> Accesses:
        """A copy with only the accesses whose item in `wanted` is true."""
        cdef Accesses chosen = Accesses()
        for index in range(self.count):
            item = &self.items[index]
            if wanted[index]:
                append(chosen, &item.region, item.mode, item.block, item.keep_alive, item.borrow)
        chosen.opaque, chosen.private, chosen.tensors = self.opaque, self.private, self.tensors
        chosen.holds, chosen.use_hooks = self.holds, self.use_hooks
        return chosen

    def reaches(self, Extent extent not None, Mode mode) -> bool:
        """Whether any access may overlap an extent. Unless `mode` is READ, only writes count."""
        for index in range(self.count):
            item = &self.items[index]
            if (mode == READ or item.mode != READ) and overlap(&item.region, &extent.region):
                return True
        return False

    def is_shared_with(self, library: object) -> bool:
        cdef Py_ssize_t index
        for index in range(self.count):
            sharers = (<Block>self.items[index].block).sharers
            if sharers is not None and library in sharers.libraries:
                return True
        return False

    @property
    def is_merged(self) -> bool:
        """Whether others have been merged into it, as a graph's nodes are."""
        return self.places != NULL

    cpdef int check_borrows(self) except -1:
        """Raise if an open borrow forbids an access. Unless it raises, it runs no Python."""
        cdef Py_ssize_t index
        for index in range(self.count):
            if (<Block>self.items[index].block).history.claims:
                check_claims(&self.items[index])
        return 0

    def claim(self, Borrow borrow not None) -> None:
        """Put every access under a borrow: shared for reads, and exclusive for the others."""
        cdef Claim claim
        cdef list claims = [], empty
        check_alive()
        for index in range(self.count):
            claim, empty = Claim(), []
            claim.borrow, claim.block = borrow, <Block>self.items[index].block
            claim.region, claim.exclusive = self.items[index].region, self.items[index].mode != READ
            if claim.block.history.claims is None:
                claim.block.history.claims = empty
            claims.append(claim)
        # Nothing is allocated from here on, so no other thread can come between check and claim.
        self.check_borrows()
        for claim in claims:
            claim.block.history.claims.append(claim)
            borrow.claims.append(claim)

    cdef int check_contexts(self, Context context, str what, bint is_copy) except -1:
        """Raise unless a stream of this context may touch all the memory."""
        cdef Py_ssize_t index
        cdef PyObject* block
        for index in range(self.count):
            block = self.items[index].block
            if (<Block>block).context is not context or (<Block>block).devices is not None:
                check_context(<Block>block, context, what, is_copy and spans_devices(self))
        return 0

    cdef int find_conflicts(self, History history, Timeline waiter, list waits) except -1:
        """Add what `waiter` must wait for to `waits`. With no `history`, each block's is used."""
        cdef Py_ssize_t index
        cdef Access* access
        for index in range(self.count):
            access = &self.items[index]
            used = (<Block>access.block).history if history is None else history
            if not repeats_latest(used, &access.region, access.mode, waiter):
                used.find_conflicts(&access.region, access.mode, waiter, waits, index)
            if (<Block>access.block).library is not None and history is None:
                follow_import(access.keep_alive, waiter, waits, index)
        return 0

    def conflicts(self, History history=None) -> list[Fence]:
        """For each timeline, the latest fence that this work depends on, complete or not."""
        cdef list waits = []
        self.find_conflicts(history, None, waits)
        return fences_of(waits)

    cpdef int stamp(
        self, History history: History | None, Timeline timeline, uint64_t ticket
    ) except -1:
        """Record the accesses under a ticket. With no `history`, each block's is used."""
        cdef Py_ssize_t index
        cdef Access* access
        for index in range(self.count):
            access = &self.items[index]
            used = (<Block>access.block).history if history is None else history
            if access.polling != UNRECORDED:
                stamp_one(used, &access.region, access.mode, timeline, ticket)
        return 0


cdef inline int follow_import(
    PyObject* handle, Timeline waiter, list waits, Py_ssize_t cause
) except -1:
    cdef Fence fence = (<Handle>handle).imported_at if isinstance(<object>handle, Handle) else None
    if fence is not None and fence.ticket > fence.timeline.completed and (
        waiter is None or waiter.must_wait_for(fence.timeline, fence.ticket)
    ):
        add_wait(waits, fence.timeline, fence.ticket, cause, WRITE)
    return 0


cdef inline Py_ssize_t* place_of(Accesses accesses, const Access* access) noexcept:
    """The entry of `places` that has an access to the same bytes, or else the one to put it in."""
    cdef uint64_t at = (access.region.start + 31 * access.region.end) * 0x9E3779B97F4A7C15ULL >> 32
    cdef Py_ssize_t* place
    cdef Access* old
    while True:
        place = &accesses.places[at & (2 * accesses.capacity - 1)]
        if not place[0]:
            return place
        old = &accesses.items[place[0] - 1]
        if old.block == access.block and old.borrow == access.borrow:
            if same(&old.region, &access.region):
                return place
        at += 1


cdef int index_places(Accesses accesses) except -1:
    cdef Py_ssize_t index
    PyMem_Free(accesses.places)
    accesses.places = <Py_ssize_t*>PyMem_Calloc(2 * accesses.capacity, sizeof(Py_ssize_t))
    if accesses.places == NULL:
        raise MemoryError
    for index in range(accesses.count):
        place_of(accesses, &accesses.items[index])[0] = index + 1
    return 0


cdef inline int stamp_one(
    History history, const Region* region, Mode mode, Timeline timeline, uint64_t ticket
) except -1:
    if not repeats_latest(history, region, mode, timeline):
        return history.stamp(region, mode, timeline, ticket)
    history.latest.ticket = ticket
    return 0


cdef int check_claims(const Access* access) except -1:
    cdef Block block = <Block>access.block
    through = None if access.borrow == NULL else <Borrow>access.borrow
    claim = blocking_claim(block, &access.region, access.mode, through)
    if claim is not None:
        raise refusal(claim, block, &access.region, access.mode)
    return 0


cdef list extended(list items, list more):
    if more:
        items = [] if items is None else items
        items.extend(more)
    return items


cdef bint spans_devices(Accesses accesses) except -1:
    blocks = [<Block>accesses.items[index].block for index in range(accesses.count)]
    return len({block.context._ordinal for block in blocks if block.origin != Origin.PINNED}) > 1


cdef int check_context(Block block, Context context, str what, bint copies_across) except -1:
    cdef Context home = block.context
    if block.devices is not None and context._ordinal not in block.devices:
        raise ContextMismatchError(
            f"this virtual memory has not been granted to device {context._ordinal}"
        )
    if home is context or home in context.peers or block.origin == Origin.PINNED:
        return 0
    # Other libraries know devices and not contexts, so their memory goes by its device.
    cdef bint is_foreign = block.origin == Origin.FOREIGN
    if home._ordinal == context._ordinal:
        if is_foreign and home is home._primary:
            return 0
    elif copies_across or (
        is_foreign and home._ordinal in [peer._ordinal for peer in context.peers]
    ):
        return 0
    raise ContextMismatchError(
        f"{what}: the storage belongs to {home!r}, but the stream is in {context!r}. Use a stream "
        "of the storage's context, or call stream.context.enable_peer(storage.context)."
    )
