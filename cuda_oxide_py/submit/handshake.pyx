"""Ordering work with the streams of the other libraries that share its memory.

Their work leaves no records, so there is no ticket to wait for. Instead our stream waits for all
that is on theirs now, and theirs then wait for our work:

    theirs   --their earlier work--record-------------------------wait--their later work-->
    ours     ------------------------------wait--our work--record------------------------->

For a library's own array, theirs is its current stream and no other. Work on that stream needs none
of this, which is why it is the default.

Doing that with the legacy stream, where most programs leave their libraries, would put all our
streams in one line. But the driver orders the legacy stream with every blocking stream, and those
not with each other. So each of our streams shakes hands with a blocking stream of its own instead,
its proxy, and two of them wait for each other only if the library enqueued something between.
"""

cimport cython
from cpython.list cimport PyList_GET_ITEM
from cpython.ref cimport PyObject

from ..compat.cpython cimport item_without_gil, length_without_gil
from ..driver.table cimport Handle, driver
from ..memory.block cimport Block, Sharers
from ..memory.accesses cimport UNRECORDED, Access
from ..memory.borrows cimport Borrow
from ..order.context cimport check_default_stream, leave
from ..order.history cimport READ
from ..order.region cimport Region, overlap
from .placement cimport Library
from .stream cimport is_capturing, reachable, refuse_foreign_capture, timeline_of
from ..order.timeline cimport LEGACY, add_fences, lose_track

from ..backends import active
from ..order.deferred import OnDrop
from ..order.context import ContextGuard


cdef inline bint is_shared(const Access* access) noexcept:
    """A borrow that was handed over has been ordered with the sharers once, for all its work."""
    return (<Block>access.block).sharers is not None and access.polling != UNRECORDED and not (
        access.borrow != NULL and (<Borrow>access.borrow).handed_over
    )


cdef bint has_other_sharers(Accesses accesses, object stream, object library) noexcept:
    """False if the only sharer is `library`, and its only stream is this, its current one."""
    cdef Py_ssize_t index
    cdef PyObject* sharers
    for index in range(accesses.count):
        if is_shared(&accesses.items[index]):
            sharers = <PyObject*>(<Block>accesses.items[index].block).sharers
            if library is not None and <Sharers>sharers is (<Library>library).alone:
                continue
            if not (
                len((<Sharers>sharers).streams) == 1 == len((<Sharers>sharers).libraries)
                and PyList_GET_ITEM((<Sharers>sharers).streams, 0) == <PyObject*>stream
                and PyList_GET_ITEM((<Sharers>sharers).libraries, 0) == <PyObject*>library
            ):
                return True
    return False


cdef list sharer_streams(Accesses accesses, object stream, list also, str what):
    """The streams besides its own that some work has to be ordered with.

    If a library is capturing, it raises an error about `what`. With None it skips that library.
    """
    cdef list found = [] if also is None else list(also)
    cdef Py_ssize_t index
    cdef Block block
    cdef Library library
    asked = asked_in = current = None
    for index in range(accesses.count):
        if not is_shared(&accesses.items[index]):
            continue
        block = <Block>accesses.items[index].block
        for library in block.sharers.libraries:
            if library is not asked or block.context is not asked_in:
                asked, asked_in, current = library, block.context, library.current(block.context)
                if current is not stream and is_capturing(timeline_of(current)):
                    if what is not None:
                        refuse_foreign_capture(what)
                    current = None
                elif current is not stream and what is not None and is_legacy(current):
                    check_default_stream(block.context)
            if current is not None:
                block.see(current, library)
                if current not in found:
                    found.append(current)
        for other in () if block.sharers is None else block.sharers.streams:
            if other not in found:
                found.append(other)
    # Captured work does not run now, and a wait that is placed among it would ruin the capture.
    return [
        other for other in found
        if other is not stream
        and reachable(other) is not stream
        and not is_capturing(timeline_of(reachable(other)))
    ]


cdef inline bint is_legacy(object stream) except -1:
    return <size_t>timeline_of(stream).handle == LEGACY


cdef Wait spare_event(Timeline timeline):
    cdef Wait wait = Wait.__new__(Wait)
    wait.timeline = timeline
    wait.event = timeline.context.take_event()
    return wait


cdef list polling = []  # For each launch that may still poll, the arguments of `note_polling`.


cdef int note_polling(list flags, list stalled, ready, done) except -1:
    """Some streams are stalled from the fence `ready` on, until a flag is written."""
    polling[:] = [each for each in polling if not each[3].done_by_itself()]
    polling.append((flags, stalled, ready, done))
    return 0


cdef list stalled_for(Accesses accesses, list streams, Timeline timeline, list waits):
    """Those of the streams that wait for this work to write a flag, or None.

    It waits for what they had before that instead.
    """
    cdef list found = None
    for flags, stalled, ready, done in tuple(polling) if polling else ():
        if writes_any(accesses, flags) and not done.done_by_itself():
            new = [each for each in stalled if each in streams and each not in (found or ())]
            if new:
                found = new + (found or [])
                add_fences(waits, timeline, (ready,))
    return found


cdef bint writes_any(Accesses accesses, list regions) except -1:
    cdef Region region
    for region in regions:
        for index in range(accesses.count):
            access = &accesses.items[index]
            if access.mode != READ and overlap(&access.region, &region):
                return True
    return False


cdef Handshake new_handshake(Timeline timeline, list streams, list also, Work work, list stalled):
    """The streams in `also` stand for memory that has no records, so they get no proxy."""
    cdef Handshake handshake = Handshake.__new__(Handshake)
    cdef Timeline theirs
    handshake.work, handshake.before = work, []
    for stream in streams:
        theirs = timeline_of(reachable(stream))
        if stalled is not None and stream in stalled:
            handshake.before.insert(0, spare_event(theirs))
            handshake.unawaited += 1
            continue
        if (
            is_legacy(stream)
            and theirs.context is timeline.context._primary
            and (also is None or stream not in also)
        ):
            theirs = proxy_for(timeline)
        if theirs is not None:
            handshake.before.append(spare_event(theirs))
    handshake.after = spare_event(timeline) if handshake.before else None
    handshake.proxy = timeline.proxy
    return handshake


cdef Timeline proxy_for(Timeline timeline):
    """None if the stream is a blocking one itself."""
    if timeline.proxy is None and not timeline.blocking:
        with ContextGuard(timeline.context._primary):
            timeline.blocking = active().is_blocking(timeline.raw)
            if not timeline.blocking:
                handle, destroy = active().create_blocking_stream()
                owner, proxy = OnDrop(destroy), Timeline(timeline.context._primary, handle)
                if timeline.proxy is None:  # Another thread may have been quicker.
                    timeline.proxy, timeline.proxy_owner = proxy, owner
    return timeline.proxy


@cython.final
cdef class Handshake(Work):
    """Other work, with the waits in both directions around it."""

    cdef Status enqueue(self, Handle stream) noexcept nogil:
        cdef Py_ssize_t index, count = length_without_gil(<PyObject*>self.before)
        cdef PyObject* theirs
        cdef Status status = 0
        if not count:
            return self.work.enqueue(stream)
        for index in range(self.unawaited, count):
            theirs = item_without_gil(<PyObject*>self.before, index)
            status = (
                status
                or record_on((<Wait>theirs).timeline, (<Wait>theirs).event.handle)
                or driver.stream_wait(stream, (<Wait>theirs).event.handle, 0)
            )
        if status:
            return status
        status = self.work.enqueue(stream)
        self.failure = driver.event_record(self.after.event.handle, stream)
        for index in range(count):
            theirs = item_without_gil(<PyObject*>self.before, index)
            self.failure = self.failure or wait_on((<Wait>theirs).timeline, self.after.event.handle)
            if <void*>(<Wait>theirs).timeline == <void*>self.proxy:
                # The legacy stream waits for a blocking stream's operations, and a wait is none.
                self.failure = self.failure or record_on(self.proxy, (<Wait>theirs).event.handle)
        return status

    cdef int finish(self, Accesses accesses) except -1:
        """Call it once the work has been enqueued without an error."""
        cdef Py_ssize_t index
        if self.failure:
            lose_track(self.failure)
        for index in range(accesses.count):
            if is_shared(&accesses.items[index]):
                (<Block>accesses.items[index].block).sharers.trim()
        return 0


cdef Status record_on(Timeline timeline, Handle event) noexcept nogil:
    cdef bint pushed
    cdef Status status = timeline.context.enter(&pushed)
    status = status or driver.event_record(event, timeline.handle)
    leave(pushed)
    return status


cdef Status wait_on(Timeline timeline, Handle event) noexcept nogil:
    cdef bint pushed
    cdef Status status = timeline.context.enter(&pushed)
    status = status or driver.stream_wait(timeline.handle, event, 0)
    leave(pushed)
    return status
