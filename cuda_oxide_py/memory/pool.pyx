"""Where blocks come from, and what becomes of one between its last handle and its last access.

    allocate --> live --drop--> parked --accesses complete--> spare --idle--> CuPy's pool
                  ^               |                             |
                  +---------------+  same stream only           |
                  +---------------------------------------------+

CuPy's pool reuses a block the moment that it is dropped, whatever other streams are doing with
it. Waiting in the drop would be safe but slow, and so would a reference from every launch to
every argument. So a dropped block is parked, and the timeline of its last access reports it once
that is complete.

Foreign memory has no drop that we could see. Unless its allocator is sure to keep it until our
work is complete, its owner is held from an access until its accesses are complete.
Only a pool's own objects die on a user's thread. Any other free can wait for the device, and goes
to the sweeper.
"""

cimport cython
from cpython.ref cimport PyObject

from ..compat.cpython cimport pop_last, references
from ..driver.table cimport check_alive, enqueuing, state
from ..order.history cimport READ, History, Record, shared
from ..order.timeline cimport in_flight
from .block cimport Handle, counters, new_block, unused
from ..order.deferred cimport discard, discard_postponed, hurry_all, queues, run_own_releases

import contextlib
import gc
import threading

from ..support.callsite import call_site
from ..backends import active
from ..errors import DeviceError
from ..order import observer
from ..order.context import ContextGuard
from .reclaim import free_pending

cdef enum:
    SPARE_BLOCK = 4 << 20  # A trip to CuPy's pool costs more than a whole allocation may.
    SPARE_PINNED_BLOCK = 1 << 20
    SPARE_TOTAL = 32 << 20
    LOOSE_FIT = 1 << 20  # From this size on, a parked block up to twice as large will do.
    PARKED_LOOKBACK = 64
    PENDING_SHARE = 16  # One part in so many of a device's memory may be held by us alone.
    PINNED_PENDING = 512 << 20
    FOREIGN_PENDING = 128 << 20
    FOREIGN_STEP = 32 << 20  # The new foreign bytes between two looks at the cap.
    SWEEP_EVERY = 128  # A sweep costs about 2 us, so only one submission in so many makes one.

cdef list observers = observer.observers


@cython.final
cdef class Pool(Holder):
    def __cinit__(self):
        self.dropped, self.held, self.with_spares = [], {}, set()
        self.parked = Block.__new__(Block)
        self.parked.older = self.parked.newer = self.parked

    cdef Block take(self, uint64_t nbytes, Context context, Timeline timeline, Origin origin):
        """A block that is free, or that only `timeline` still uses. None if there is no room."""
        cdef Block block = None
        check_alive()
        if self.backend is None:
            start()
        if queues.releases:
            run_own_releases()
        park_dropped()
        cdef uint64_t size = (nbytes + self.granule - 1) // self.granule * self.granule
        if not size:
            block = new_block(origin, context, 0, 0)
        else:
            block = take_spare(size, context, origin)
            if block is None and timeline is not None and not (observers and needs_idle_blocks()):
                block = take_parked(nbytes, size, context, timeline)
        if block is None:
            block = acquire(nbytes, size, context, origin)
        if block is not None:
            counters.serials += 1
            block.nbytes, block.serial, block.name = nbytes, counters.serials, None
            block.address_is_out = False
        return block

    cdef bint has_parked(self) except -1:
        park_dropped()
        return self.parked.older is not self.parked

    cdef int count_live(self, Block block) except -1:
        totals_of(block).live += block.nbytes
        self.peak = max(self.peak, self.device.live + self.device.pending)
        block.site = call_site() if observers else None
        return 0

    cdef void count_pending(self, Block block) noexcept:
        totals_of(block).live -= block.nbytes
        totals_of(block).pending += block.nbytes

    cdef int drop(self, Block block) except -1:
        """Take back a block whose last handle has gone. A finalizer may call this."""
        if block.pooled and capacity(block) > SPARE_BLOCK and last_access(block) == NULL:
            # CuPy may be about to need the room, and returning it there calls no driver.
            return release(block)
        self.dropped.append(block)
        return self.request_sweep()

    cdef int hold(self, Block block, keep_alive, Timeline timeline, uint64_t ticket) except -1:
        """Keep a foreign block's owner alive until a ticket is complete."""
        if self.backend is None:
            start()
        # Holding the owner itself, and not our storage over it, lets its reference count tell
        # when the program has let go of it.
        owner = keep_alive._foreign_owner if isinstance(keep_alive, Handle) else keep_alive
        if block.owner is None:  # An array from a pool may have had another block at its last use.
            block = self.held.get(key_of(block, owner), block)
        if block.usage is unused:
            block.usage = History.__new__(History)
        block.usage.add(&block.region, READ, timeline, ticket)
        if block.owner is not None or last_access(block) == NULL:
            return 0
        block.owner, self.held[key_of(block, owner)] = owner, block
        self.newly_held += block.nbytes
        watch(block)
        return self.request_sweep()

    cdef int after_submission(self, Timeline timeline, uint64_t ticket) except -1:
        """Now and then, release what has finished. It waits only at the cap on foreign bytes."""
        if ticket % SWEEP_EVERY == 0 or self.newly_held > FOREIGN_STEP:
            timeline.trim()
            release_reported()
        if self.newly_held > FOREIGN_STEP:
            self.newly_held = 0
            wait_at_cap(Origin.FOREIGN, timeline.context)
        return 0

    cdef bint holds_any(self) noexcept:
        return self.parked.older is not self.parked or self.spare_bytes or bool(
            self.dropped or self.held or queues.postponed
        )

    cdef int sweep(self, bint thorough) except -1:
        in_flight.sweep(thorough)
        release_reported()
        if not in_flight.timelines:
            discard_postponed()
        if thorough:
            return_spares()
            shared.purge()
        return 0


pool = Pool()


cdef int start() except -1:
    backend = active()
    if pool.backend is None:
        pool.granule, pool.backend = backend.granule, backend
        gc.callbacks.append(after_collection)
    return 0


cdef bint needs_idle_blocks() except -1:
    return any([each.needs_idle_blocks for each in observers])


cdef inline uint64_t capacity(Block block) noexcept:
    return block.region.end - block.region.start


cdef inline size_t key_of(Block block, object owner) noexcept:
    return <size_t><void*>owner if block.pooled else <size_t><void*>block


cdef inline Totals* totals_of(Block block) noexcept:
    return &pool.pinned if block.origin == Origin.PINNED else &pool.device


cdef inline Record* last_access(Block block) noexcept:
    return block.usage.last_pending(&block.region, None)


cdef bint watch(Block block) except -1:
    """Have the block reported when its last access is complete. False if it is already."""
    cdef Record* last = last_access(block)
    if last == NULL:
        return False
    if not block.watched:
        block.watched = True
        (<Timeline>last.timeline).report_at(last.ticket, block)
    return True


cdef int park_dropped() except -1:
    cdef Block block
    while pool.dropped:
        block = pop_last(pool.dropped)
        if last_access(block) == NULL:
            release(block)
        else:
            block.older, block.newer = pool.parked.older, pool.parked
            block.older.newer = block
            pool.parked.older = block
            watch(block)
    return 0


cdef void unpark(Block block) noexcept:
    block.older.newer, block.newer.older = block.newer, block.older
    block.older = block.newer = None


cdef int release_reported() except -1:
    """Take one block at a time, because a release can run code that uses the pool again."""
    cdef Block block
    park_dropped()
    while in_flight.reported:
        block = in_flight.reported.pop()
        block.watched = False
        if block.older is not None:
            if not watch(block):
                unpark(block)
                release(block)
        elif pool.held.get(key_of(block, block.owner)) is block and not watch(block):
            del pool.held[key_of(block, block.owner)]
            let_go(block)
    return 0


cdef int release(Block block) except -1:
    """Keep a block of ours that is free as a spare, or give it back to its allocator."""
    cdef uint64_t size = capacity(block)
    totals_of(block).pending -= block.nbytes
    if not (
        block.pooled
        and block.history is not shared
        and 0 < size <= (SPARE_PINNED_BLOCK if block.origin == Origin.PINNED else SPARE_BLOCK)
        and pool.spare_bytes + size <= SPARE_TOTAL
    ):
        return let_go(block)
    scrub = pool.backend.scrub
    if scrub is not None:
        scrub(block.region.start, size)
    spares = block.context.spare_blocks.get(spare_key(size, block.origin))
    if spares is None:
        spares = block.context.spare_blocks.setdefault(spare_key(size, block.origin), [])
    (<list>spares).append(block)
    pool.spare_bytes += size
    pool.with_spares.add(block.context)
    return pool.request_sweep()


cdef int let_go(Block block) except -1:
    # A reference that is not the last frees nothing. In the trash it would only hide from
    # `abandoned_blocks` that the program has let go.
    if state.fault is not None or references(<PyObject*>block.owner) == 1:
        drop_owner(block, block.owner)
    block.owner = None
    return 0


cdef int drop_owner(Block block, object owner) except -1:
    """See to it that the caller can drop its reference to an owner without waiting."""
    if state.fault is not None:
        queues.leaked.append(owner)
    elif block.free_waits and owner is not None and in_flight.timelines:
        # The driver would make every thread's launches wait for that free, and so for the device.
        queues.postponed.append(owner)
        queues.postponed_bytes += block.nbytes
        if len(queues.postponed) > 2 and queues.postponed_bytes > FOREIGN_PENDING:
            discard_postponed()
        pool.request_sweep()
    elif not block.pooled and owner is not None:
        discard(owner)
    return 0


cdef int return_spares() except -1:
    cdef Context context
    cdef Block block
    while pool.with_spares:
        context = pool.with_spares.pop()
        while context.spare_blocks:
            for block in context.spare_blocks.popitem()[1]:
                pool.spare_bytes -= capacity(block)
                let_go(block)
    return 0


cdef inline uint64_t spare_key(uint64_t size, Origin origin) noexcept:
    return 2 * size + (origin == Origin.PINNED)


cdef inline Block take_spare(uint64_t size, Context context, Origin origin):
    spares = context.spare_blocks.get(spare_key(size, origin))
    if not spares:
        return None
    pool.spare_bytes -= size
    return <Block>pop_last(spares)


cdef Block take_parked(uint64_t nbytes, uint64_t size, Context context, Timeline timeline):
    """A parked block, with its records. Its accesses must all be on `timeline`, if one is given."""
    cdef uint64_t largest = 2 * size if size >= LOOSE_FIT else size, looked = 0
    cdef Block block = pool.parked.older
    while block is not pool.parked and (timeline is None or looked < PARKED_LOOKBACK):
        if (
            (size <= capacity(block) <= largest if block.pooled else capacity(block) == nbytes)
            and block.origin == Origin.DEVICE
            and block.context is context
            and (timeline is None or block.usage.last_pending(&block.region, timeline) == NULL)
        ):
            unpark(block)
            totals_of(block).pending -= block.nbytes
            return block
        block, looked = block.older, looked + 1
    return None


cdef Block from_backend(uint64_t nbytes, uint64_t size, Context context, Origin origin):
    """With no pool to round it up, a block ends where it was asked to, so a sanitizer sees that."""
    try:
        with ContextGuard(context._primary):
            if origin == Origin.PINNED:
                ptr, owner, pooled = pool.backend.allocate_pinned(size)
            else:
                ptr, owner, pooled = pool.backend.allocate(nbytes, context._ordinal)
    except MemoryError:
        return None
    cdef Block block = new_block(origin, context, ptr, size if pooled else nbytes)
    block.owner, block.pooled, block.free_waits = owner, pooled, not pooled
    return block


cdef Block acquire(uint64_t nbytes, uint64_t size, Context context, Origin origin):
    """Try each source of memory in turn, from the cheapest to the one that waits for everything."""
    cdef bint on_device = origin == Origin.DEVICE
    if on_device and size > context._properties.total_memory:
        return None  # CuPy would empty its pool to try, and that waits.
    # Asking the device at every small upload would keep only one block of staging in use, and so
    # cost a query each time. With more of them, the usual sweeps bring them back in bulk.
    if pool.has_parked() and (on_device or pool.pinned.pending + size > SPARE_PINNED_BLOCK):
        pool.sweep(False)
        if (pool.device if on_device else pool.pinned).pending > cap_on(origin, context):
            wait_at_cap(origin, context)
    cdef Block block = take_spare(size, context, origin)
    block = block or from_backend(nbytes, size, context, origin)
    if block is None and on_device:
        block = take_parked(nbytes, size, context, None)
    if block is None:
        gc.collect()
        free_pending()
        block = from_backend(nbytes, size, context, origin)
    return block


cdef uint64_t cap_on(Origin origin, Context context) except 0:
    if origin == Origin.DEVICE:
        return context._properties.total_memory // PENDING_SHARE
    return PINNED_PENDING if origin == Origin.PINNED else FOREIGN_PENDING


cdef int wait_at_cap(Origin origin, Context context) except -1:
    """Wait while too much is pending. Two blocks of any size are allowed, to keep the GPU fed."""
    cdef bint swept = False
    while True:
        blocks = abandoned_blocks() if origin == Origin.FOREIGN else parked_blocks()
        blocks = [block for block in blocks if (<Block>block).origin == origin]
        if len(blocks) <= 2 or sum([block.nbytes for block in blocks]) <= cap_on(origin, context):
            return 0
        if swept:
            hurry_all()
            for fence in blocks[0].fences():
                fence.wait()
        pool.sweep(False)
        swept = True


cdef list parked_blocks():
    """Oldest first."""
    cdef list blocks = []
    cdef Block block = pool.parked.newer
    while block is not pool.parked:
        blocks.append(block)
        block = block.newer
    return blocks


cdef list abandoned_blocks():
    """The foreign memory that only the runtime keeps alive."""
    cdef Block block
    return [
        block
        for block in list(pool.held.values())
        if block.owner is not None
        and references(<PyObject*>block.owner) == 1
        and (block.is_abandoned is None or block.is_abandoned(block.owner))
    ]


def after_collection(str phase, dict info):
    """CuPy collects garbage before it gives up on an allocation, so that is when to make room.

    Any other full collection looks the same. So this waits only if memory really is short.
    """
    if phase != "stop" or info["generation"] < 2 or not queues.holders:
        return
    if enqueuing()[0] or queues.closed or state.fault is not None:
        return
    # Our own threads must not wait, since the work or some other wait may depend on them.
    may_wait = not (queues.open_holds or threading.current_thread().name.startswith("cuda-oxide-"))
    with contextlib.suppress(DeviceError):  # The program hears of it from its next call.
        hurry_all()
        release_finished()
        pending = [block for block in pending_blocks() if block.origin != Origin.PINNED]
        for context in {block.context._primary for block in pending}:
            there = [block for block in pending if block.context._primary is context]
            if may_wait and context._room() < sum([each.nbytes for each in there]):
                for block in there:
                    for fence in block.fences():
                        fence.wait()
                pool.sweep(False)
        return_spares()


def release_finished() -> None:
    """Release what finished work was holding. Never waits, and makes no simulated work run."""
    check_alive()
    run_own_releases()
    pool.sweep(False)


def pending_blocks() -> list[Block]:
    """The blocks that only the runtime holds."""
    return parked_blocks() + pool.dropped + abandoned_blocks()


def totals() -> tuple[int, int, int, int]:
    """Live, pending, peak and pinned bytes."""
    foreign = sum([block.nbytes for block in abandoned_blocks()])
    pinned = pool.pinned.live + pool.pinned.pending
    return pool.device.live, pool.device.pending + foreign, pool.peak, pinned


def reset_peak() -> None:
    pool.peak = pool.device.live + pool.device.pending
