"""Where blocks come from, and what becomes of one between its last handle and its last use.

    allocate --> live --drop--> parked --uses complete--> spare --idle--> CuPy's pool
                  ^               |                         |
                  +---------------+  same stream only       |
                  +-----------------------------------------+

A launch takes no hold on our own blocks: their use records say when they are free. Foreign
memory has no drop that we could see, so its owner is held from a use until its uses complete.
Only a pool's own objects die on a user's thread; any other free goes to the sweeper.
"""

from cpython.ref cimport PyObject

from ..backend cimport table
from . cimport backlog
from .block cimport next_serial, new_block
from .history cimport shared
from .timeline cimport Timeline, busy

import gc

from ..backend.select import active
from ..errors import OutOfMemoryError
from .backlog import run_chores
from .timeline import Inside

cdef enum:
    SPARE_BLOCK = 4 << 20  # a trip to CuPy's pool costs more than a whole allocation may
    SPARE_TOTAL = 32 << 20
    LOOSE_FIT = 1 << 20  # from this size on, a parked block up to twice as large will do
    PARKED_LOOKBACK = 64
    PENDING_SHARE = 16  # of a device's memory may be held by the runtime alone
    PINNED_PENDING = 512 << 20
    FOREIGN_STEP = 64 << 20  # new foreign bytes between two looks at the cap

dropped, leaked = [], []
cdef list parked = [], held = []
cdef uint64_t live = 0, peak = 0, waiting = 0, pinned_live = 0, pinned_waiting = 0
cdef uint64_t spare = 0, newly_held = 0, granule = 0, pending_cap = 0
cdef set with_spares = set()
cdef object scrub = None, on_allocation = None


cdef inline uint64_t capacity(Block block) noexcept:
    return block.region.end - block.region.start


cdef int drop_owner(Block block, object owner) except -1:
    if table.fault is not None:
        leaked.append(owner)
    elif not block.pooled and owner is not None:
        backlog.discard(owner)
    return 0


cdef int count_live(Block block) except -1:
    global live, peak, pinned_live
    if block.origin == Origin.PINNED:
        pinned_live += block.nbytes
    else:
        live += block.nbytes
        peak = max(peak, live + waiting)
    block.site = None if on_allocation is None else on_allocation()
    return 0


cdef void count_pending(Block block) noexcept:
    global live, waiting, pinned_live, pinned_waiting
    if block.origin == Origin.PINNED:
        pinned_live -= block.nbytes
        pinned_waiting += block.nbytes
    else:
        live -= block.nbytes
        waiting += block.nbytes


cdef inline void uncount(Block block) noexcept:
    global waiting, pinned_waiting
    if block.origin == Origin.PINNED:
        pinned_waiting -= block.nbytes
    else:
        waiting -= block.nbytes


cdef int drop(Block block) except -1:
    """Its last handle has gone. A finalizer may call this."""
    if block.pooled and capacity(block) > SPARE_BLOCK and not block.busy():
        return release(block)  # CuPy may be about to need the room, and its pool calls no driver
    dropped.append(block)
    backlog.wake()
    return 0


cdef int release(Block block) except -1:
    global spare
    uncount(block)
    if (
        block.origin == Origin.DEVICE
        and block.pooled
        and block.history is not shared
        and 0 < capacity(block) <= SPARE_BLOCK
        and spare + capacity(block) <= SPARE_TOTAL
    ):
        if scrub is not None:
            scrub(block.region.start, capacity(block))
        blocks = block.context.spare_blocks.get(capacity(block))
        if blocks is None:
            blocks = block.context.spare_blocks[capacity(block)] = []
        spare += capacity(block)
        (<list>blocks).append(block)
        with_spares.add(block.context)
        backlog.wake()
    else:
        drop_owner(block, block.owner)
        block.owner = None
    return 0


def return_spares():
    global spare
    cdef ContextCore context
    cdef Block block
    while with_spares:
        context = with_spares.pop()
        while context.spare_blocks:
            for block in context.spare_blocks.popitem()[1]:
                spare -= capacity(block)
                drop_owner(block, block.owner)
                block.owner = None


cdef int settle() except -1:
    cdef Block block
    while dropped:
        block = dropped.pop()
        if block.busy():
            parked.append(block)
        else:
            release(block)
    return 0


cdef list take_finished(list blocks):
    """Calls nothing that could switch threads, so nobody sees the list half done."""
    cdef Py_ssize_t index, kept = 0
    cdef list finished = []
    for index in range(len(blocks)):
        block = blocks[index]
        if (<Block>block).busy():
            blocks[kept] = block
            kept += 1
        else:
            finished.append(block)
    del blocks[kept:]
    return finished


cdef int release_finished() except -1:
    cdef Block block
    cdef list owners = []
    if parked:
        dropped.extend(take_finished(parked))  # so that Ctrl-C in one release loses no others
    settle()
    if held:
        # Every owner is detached before any dies: a death can run code that uses a block again.
        for block in take_finished(held):
            if block.pooled:
                owners.append(block.owner)
            else:
                backlog.discard(block.owner)
            block.owner = None
    return 0


cdef int hold(Block block, object owner) except -1:
    global newly_held, foreign_grew
    block.owner = owner
    held.append(block)
    if not block.was_held:  # memory that is used over and over is not what piles up
        block.was_held = True
        newly_held += block.nbytes
        foreign_grew = newly_held > FOREIGN_STEP
    return 0


cdef list abandoned_blocks():
    """Foreign memory that only the runtime keeps alive."""
    cdef Block block
    return [
        block
        for block in list(held)
        if block.owner is not None
        and backlog.references(<PyObject*>block.owner) == 1
        and (block.abandoned is None or block.abandoned(block.owner))
    ]


cdef int tidy() except -1:
    """The sweep that launches do now and then. Waits only at the cap on pending bytes."""
    global newly_held, foreign_grew
    if dropped or parked or held:
        release_finished()
    if foreign_grew:
        newly_held, foreign_grew = 0, False
        relieve(Origin.FOREIGN)
    return 0


cpdef int sweep(bint advance) except -1:
    """Release what has finished. With `advance`, the simulator first runs what it can."""
    table.check_alive()
    run_chores(True)
    for timeline in list(busy):
        (<Timeline>timeline).poll(advance)
    release_finished()
    shared.purge()
    return 0


cdef int relieve(Origin origin) except -1:
    """Wait while too much is pending. Two blocks of any size are allowed, to keep the GPU fed."""
    cdef uint64_t cap = PINNED_PENDING if origin == Origin.PINNED else pending_cap
    cdef bint swept = False
    while True:
        blocks = abandoned_blocks() if origin == Origin.FOREIGN else parked_blocks(origin)
        if len(blocks) <= 2 or sum([block.nbytes for block in blocks]) <= cap:
            return 0
        if swept:
            for mark in blocks[0].marks():
                mark.wait()
        sweep(False)
        swept = True


cdef list parked_blocks(Origin origin):
    return [block for block in parked if (<Block>block).origin == origin]


cdef bint may_inherit() noexcept:
    return bool(parked or dropped)


cdef Block inherit(uint64_t size, ContextCore context, Timeline timeline):
    """A parked block, with its records. Its uses must all be on `timeline`, unless that is None."""
    cdef Py_ssize_t index, count = len(parked)
    cdef uint64_t largest = 2 * size if size >= LOOSE_FIT else size
    cdef Block block
    for index in range(count - 1, -1 if timeline is None else max(count - PARKED_LOOKBACK, -1), -1):
        block = <Block>parked[index]
        if (
            size <= capacity(block) <= largest
            and block.origin == Origin.DEVICE
            and block.context is context
            and (timeline is None or block.usage.pending(&block.region, timeline) == NULL)
        ):
            del parked[index]
            uncount(block)
            return block
    return None


cdef Block from_backend(uint64_t size, ContextCore context, Origin origin):
    """None if there is no room."""
    backend = active()
    try:
        with Inside(context._primary):
            if origin == Origin.PINNED:
                ptr, owner, pooled = backend.allocate_pinned(size)
            else:
                ptr, owner, pooled = backend.allocate(size, context._ordinal)
    except MemoryError:
        return None
    cdef Block block = new_block(origin, context, ptr, size)
    block.owner, block.pooled = owner, pooled
    return block


cdef Block acquire(uint64_t size, ContextCore context, Origin origin):
    cdef Block block = None
    if origin == Origin.DEVICE and size > context._properties.total_memory:
        no_room(size, context, origin)  # CuPy would empty its pool to try, and that waits
    if parked:
        sweep(False)
        if origin == Origin.PINNED and pinned_waiting > PINNED_PENDING:
            relieve(origin)
        elif origin == Origin.DEVICE and waiting > pending_cap:
            relieve(origin)
    block = take_spare(size, context, origin) or from_backend(size, context, origin)
    if block is None and origin == Origin.DEVICE:
        block = inherit(size, context, None)
    if block is None:
        from .reclaim import free_pending
        gc.collect()
        free_pending()
        block = from_backend(size, context, origin)
    if block is None:
        no_room(size, context, origin)
    return block


cdef int no_room(uint64_t size, ContextCore context, Origin origin) except -1:
    from .report import memory_report
    where = "pinned host memory" if origin == Origin.PINNED else f"device {context._ordinal}"
    raise OutOfMemoryError(f"no room for {size:,} bytes in {where}.\n{memory_report()}")


cdef inline Block take_spare(uint64_t size, ContextCore context, Origin origin):
    global spare
    blocks = context.spare_blocks.get(size) if origin == Origin.DEVICE else None
    if not blocks:
        return None
    spare -= size
    return <Block>(<list>blocks).pop()


cdef Block take(uint64_t nbytes, ContextCore context, StreamCore stream, Origin origin):
    cdef uint64_t size = (nbytes + granule - 1) // granule * granule
    cdef Block block
    table.check_alive()
    if backlog.chores:
        run_chores()
    settle()
    if not size:
        block = new_block(origin, context, 0, 0)
    else:
        block = take_spare(size, context, origin)
        if block is None and stream is not None and origin == Origin.DEVICE:
            block = inherit(size, context, stream._timeline)
        if block is None:
            block = acquire(size, context, origin)
    block.nbytes, block.serial = nbytes, next_serial()
    return block


def configure(backend, total_memory):
    global granule, pending_cap, scrub
    granule, scrub, pending_cap = backend.granule, backend.scrub, total_memory // PENDING_SHARE


def watch_allocations(call_site):
    """Have each new block note `call_site()`; None stops it."""
    global on_allocation
    on_allocation = call_site


def stop():
    """The process is ending or has forked: from now on, free nothing."""
    global closing
    closing = True


def pending_blocks():
    """The blocks that only the runtime holds."""
    if table.fault is None:
        run_chores()
        settle()
    return parked + dropped + abandoned_blocks()


def has_work():
    return bool(busy or dropped or parked or held or spare)


def totals():
    """Live, pending, peak and pinned bytes."""
    foreign = sum([each.nbytes for each in pending_blocks() if each.origin == Origin.FOREIGN])
    return live, waiting + foreign, peak, pinned_live + pinned_waiting


def reset_peak():
    global peak
    peak = live + waiting
