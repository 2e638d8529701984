"""Handing our memory to another library, and getting it back.

The exchange protocols order the two sides once, at the export. Nothing in them orders what either
side does later, or says that the consumer's kernels have finished when it lets go. So:

    export    The consumer's stream waits for our pending accesses, and the consumer joins the
              block's sharers.
    sharing   Each of our submissions waits for the sharers' streams, and they wait for it.
    release   Whatever is on the sharers' streams by now is recorded as a write, so later
              accesses and the free wait for it.

A finalizer cannot call the driver, so the last step is a pending release. Until that has been
made, the consumer still counts as a sharer.
"""

cimport cython
from cpython.pystate cimport PyThreadState_SetAsyncExc
from cpython.pythread cimport PyThread_get_thread_ident
from cpython.ref cimport PyObject

from ..driver.table cimport enqueuing
from ..memory.borrows cimport Borrow, Claim, blocking_claim, refusal
from ..order.deferred cimport queues
from ..order.history cimport READ, WRITE, Mode
from ..order.region cimport Region, covers
from ..order.scope cimport current_scope
from ..submit.hand_over cimport hand_over
from ..submit.placement cimport Library, is_settled
from ..submit.sink cimport current_sink, recording_stream
from ..submit.stream cimport reachable
from ..submit.unsent cimport expose
from ..memory.block cimport Origin
from .addresses cimport note_address

from functools import partial

from ..errors import OxideError
from ..submit.hand_over import record_library_work
from ..order.deferred import OnDrop


cdef bint in_use_block(Extent extent) except -1:
    """Whether an enclosing `ox.use` has named these bytes, and so has ordered them already."""
    cdef Borrow borrow
    cdef Claim claim
    for borrow in current_scope().use_blocks:
        for claim in borrow.claims:
            if covers(&claim.region, &extent.region):
                return True
    return False


cdef inline Mode mode_of(Extent extent) noexcept:
    return READ if extent._readonly or extent._block.immutable else WRITE


cdef int check_exportable(Extent extent) except -1:
    cdef Block block = extent._block
    extent._check_open()
    if block.history.claims and extent.region.start != extent.region.end:
        claim = blocking_claim(block, &extent.region, mode_of(extent), extent._borrow)
        if claim is not None and not in_use_block(extent):
            raise refusal(claim, block, &extent.region, mode_of(extent))
    return 0


cdef int order_export(
    Block block, object keep_alive, object stream, Extent extent, library
) except -1:
    """With no extent, all of the block is exported. `library` is None, or whose stream it is."""
    cdef Borrow borrow = None if extent is None else extent._borrow
    while borrow is not None:
        # Another library is now working inside the borrow, so its work must meet the sharers.
        borrow.handed_over, borrow = False, borrow.parent
    if extent is not None and in_use_block(extent):
        return 0
    if not current_sink().note_export(block, keep_alive) or stream is None:
        return 0
    block.see(stream, library)
    cdef Region region = block.region if extent is None else extent.region
    cdef Mode mode = WRITE if extent is None else mode_of(extent)
    return hand_over(block, keep_alive, stream, &region, mode)


@cython.final
cdef class Export:
    """Keeps memory alive for one consumer, which is a sharer until this object dies."""

    def __del__(self):
        """Its last use may be on the current stream. Asking which that is enqueues nothing."""
        if queues.closed or enqueuing()[0]:
            return
        try:
            note_current_streams(self)
        except KeyboardInterrupt:
            # A finalizer cannot raise, so finish, and have the thread's next Python code raise it.
            note_current_streams(self)
            PyThreadState_SetAsyncExc(PyThread_get_thread_ident(), <PyObject*>KeyboardInterrupt)


cdef int note_current_streams(Export export) except -1:
    try:
        for library in export.libraries or ():
            stream = (<Library>library).current(export.block.context)
            if is_settled(stream):
                export.streams.append(stream)
    except OxideError:
        pass  # The device is lost, so nothing will be freed.
    return 0


cdef Export joined(Block block, object keep_alive, tuple libraries):
    cdef Export export = Export.__new__(Export)
    export.block, export.keep_alive, member = block, keep_alive, object()
    export.libraries, export.streams = libraries, []
    export.on_drop = OnDrop(partial(release, block, member, keep_alive, export.streams), True)
    block.join(member, *libraries)
    return export


cdef Export new_export(Extent extent, object stream, tuple libraries):
    check_exportable(extent)
    expose(extent._block)
    note_address(extent._keep_alive)
    cdef Export export = joined(extent._block, extent._keep_alive, libraries)
    if stream is not None and extent._block.library is not None:
        export.streams.append(stream)
    library = libraries[0] if len(libraries) == 1 else None
    order_export(extent._block, extent._keep_alive, stream, extent, library)
    return export


def share_with_alias(Block block not None, storage: object, Block alias not None) -> Export:
    """Give a library's new block, which has some of this one's bytes, this one's sharers.

    Whatever uses the alias must hold the result, since that keeps the sharers from being replaced.
    """
    cdef Export export = joined(block, storage, (alias.library,))
    stream = alias.library.current(alias.context)
    if stream is not recording_stream(current_sink()):  # No work ever runs on that one.
        block.see(stream)
    alias.sharers = block.sharers
    return export


def share_for_good(Block block not None, storage, Extent extent, *libraries):
    """Export by an interface that has no release, so the libraries stay until the storage dies.

    Returns the first library's current stream. All their current streams are ordered on return.
    """
    if extent is not None:
        check_exportable(extent)
    expose(block)
    note_address(storage)
    block.join(storage._membership(), *libraries)
    stream = libraries[0].current(block.context)
    order_export(block, storage, stream, extent, None)
    return stream


def release(Block block not None, member, keep_alive, its_streams=()):
    """Remove one sharer. False if that has to be tried again later, as during a capture."""
    own = [each for each in its_streams if is_settled(reachable(each))]
    for stream in own:
        block.see(stream, block.library)
    # On our own memory the last member records for all. Foreign memory has one that never leaves.
    if (block.origin != Origin.FOREIGN and block.leave(member)) or block.sharers is None:
        return True
    joins, streams = block.sharers.joins, {reachable(each) for each in block.sharers.streams + own}
    return record_library_work(block, keep_alive, streams) and block.leave(member, joins)


cpdef object memory_pointer(start, nbytes, offset, object owner, Block block):
    """A `cupy.cuda.MemoryPointer` into some bytes, which keeps `owner` alive."""
    try:
        import cupy
    except ImportError as error:
        raise OxideError("this needs CuPy: install the cu12 or the cu13 extra") from error
    cuda = cupy.cuda
    memory = cuda.UnownedMemory(start, nbytes, owner, block.context._ordinal)
    return cuda.MemoryPointer(memory, offset)
