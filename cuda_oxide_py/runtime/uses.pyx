"""What one piece of work touches, and so which stream it goes on. Nothing here enqueues."""

from cpython.mem cimport PyMem_Free, PyMem_Realloc

from . cimport lock
from .block cimport Claim, Origin, check_claims
from .history cimport History, Record, overlap
from .scope cimport Rotation, default_context, default_stream
from .timeline cimport Mark, Timeline

from contextlib import ExitStack

from ..errors import BorrowError, ContextMismatchError


cdef void* grown(void* items, Py_ssize_t* capacity, size_t size) except NULL:
    items = PyMem_Realloc(items, (2 * capacity[0] + 8) * size)
    if items == NULL:
        raise MemoryError
    capacity[0] = 2 * capacity[0] + 8
    return items


cdef list joined(list first, list second):
    return first if not second else second if not first else first + second


cdef class Uses:
    """The reads, writes and holds of one piece of work. Use it in a `with` block.

    eager           run now, even inside `ox.capture()`
    across_devices  a copy, which needs no peer access
    handover        only orders memory with a party, so borrows and contexts do not bind it
    claimed         its uses are under a borrow of its own, checked when that was opened
    """

    def __init__(self, stream=None, kind=None, name=None):
        self.begin(stream)
        self.kind, self.name, self.special = kind, name, True

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        self.end(error)

    def __dealloc__(self):
        self.drop_uses()
        PyMem_Free(self.uses)

    cdef int end(self, object error) except -1:
        """Leave the third parties, and become as new."""
        try:
            if self.special:
                entered, self.special = self.entered, False
                self.holds = self.guests = self.partners = self.marks = self.entered = None
                if entered is not None:
                    entered.__exit__(error and type(error), error, error and error.__traceback__)
        finally:
            self.drop_uses()
            self.scope = self.stream = None
            if self.foreign:
                self.library = self.home = self.sighted = self.autograd = None
                self.foreign = False
        return 0

    cdef int restart(self) except -1:
        """Forget the uses gathered so far, and keep the stream."""
        scope, stream = self.scope, self.stream
        self.end(None)
        self.scope, self.stream = scope, stream
        return 0

    cdef int grow(self) except -1:
        self.uses = <Use*>grown(self.uses, &self.capacity, sizeof(Use))
        return 0

    cdef int note_library(self, Block block) except -1:
        self.library, self.home, self.foreign = block.library, block.context, True
        return 0

    cpdef int add(self, Extent extent, bint write) except -1:
        if extent._keeper is None or extent._borrow is not None:
            extent._check_open()
        if write and extent._readonly and not self.handover:
            raise BorrowError(
                "cannot write through a read-only view"
                + ("" if extent._borrow is None else f" from {extent._borrow.description}")
            )
        if extent.region.start == extent.region.end:
            return 0
        self.append(
            &extent.region, write, <PyObject*>extent._block, <PyObject*>extent._keeper,
            NULL if extent._borrow is None else <PyObject*>extent._borrow,
        )
        if extent._guest is not None:
            self.guests, self.special = joined(self.guests, [(extent._guest, write)]), True
        if write and extent._autograd is not None:
            self.autograd, self.foreign = joined(self.autograd, [extent._autograd]), True
        return 0

    def add_block(self, Block block not None, keeper, bint write, region=None):
        cdef Region used = block.region
        if region is not None:
            used = region
        if used.start != used.end:
            self.append(&used, write, <PyObject*>block, <PyObject*>keeper, NULL)

    def merge(self, Uses other not None, dict places):
        """Take on another's uses and holds. `places` finds the uses that are here already."""
        cdef Py_ssize_t index
        cdef Use* use
        for index in range(other.count):
            use = &other.uses[index]
            key = (<size_t>use.block, <size_t>use.borrow, (<char*>&use.region)[:sizeof(Region)])
            if key in places:
                self.uses[<Py_ssize_t>places[key]].write |= use.write
            else:
                places[key] = self.count
                self.append(&use.region, use.write, use.block, use.keeper, use.borrow)
        self.holds = joined(self.holds, other.holds)
        self.guests = joined(self.guests, other.guests)
        self.autograd = joined(self.autograd, other.autograd)

    def hold(self, thing):
        """Keep an object alive until the work completes."""
        self.holds, self.special = joined(self.holds, [thing]), True

    def after(self, marks):
        self.marks, self.special = joined(self.marks, list(marks)), True

    def meet(self, StreamCore stream not None):
        """Order the work with a foreign stream, as if that were in a party."""
        self.partners, self.special = joined(self.partners, [stream]), True

    def enter(self, manager):
        """Enter a context manager now, and leave it when the submission ends."""
        if self.entered is None:
            self.entered, self.special = ExitStack(), True
        return self.entered.enter_context(manager)

    def prefer(self, ContextCore context):
        """Where to look for a default stream when nothing else says."""
        if self.home is None:
            self.home, self.foreign = context, True

    def listed_uses(self):
        """Block, keeper, region and whether it is written, for each use."""
        return [
            (<Block>self.uses[i].block, <object>self.uses[i].keeper, self.uses[i].region,
             self.uses[i].write)
            for i in range(self.count)
        ]

    def conflicts(self):
        """The submissions that this one depends on, complete or not."""
        cdef Py_ssize_t index
        cdef list marks = []
        for index in range(self.count):
            marks += (<Block>self.uses[index].block).history.conflicts(
                &self.uses[index].region, self.uses[index].write
            )
        return marks

    def claim(self, Borrow borrow not None):
        """Put every use under a borrow: shared for reads, exclusive for writes."""
        cdef Py_ssize_t index
        cdef Use* use
        cdef Claim claim
        cdef list claims = [Claim() for _ in range(self.count)]
        lock.acquire()
        try:
            self.check_borrows()
            for index, claim in enumerate(claims):
                use = &self.uses[index]
                claim.borrow, claim.block = borrow, <Block>use.block
                claim.region, claim.exclusive = use.region, use.write
                claim.block.history.claims = (claim.block.history.claims or []) + [claim]
            borrow.claims += claims
            self.claimed = True
        finally:
            lock.release()

    cpdef int check_borrows(self) except -1:
        cdef Py_ssize_t index
        cdef Use* use
        if self.handover or self.claimed:
            return 0
        for index in range(self.count):
            use = &self.uses[index]
            if (<Block>use.block).history.claims is not None:
                check_claims(<Block>use.block, &use.region, use.write, borrow_of(use))
        return 0

    cpdef int check_contexts(self) except -1:
        cdef Py_ssize_t index
        if self.handover:
            return 0
        cdef ContextCore context = self.choose_stream()._timeline.context
        for index in range(self.count):
            self.check_context(<Block>self.uses[index].block, context)
        return 0

    cdef int check_context(self, Block block, ContextCore context) except -1:
        cdef ContextCore home = block.context
        if block.devices is not None and context._ordinal not in block.devices:
            raise ContextMismatchError(
                f"this virtual memory has not been granted to device {context._ordinal}"
            )
        if home is context or home in context._peers or block.origin == Origin.PINNED:
            return 0
        if home._ordinal == context._ordinal:
            if block.origin == Origin.FOREIGN and home is home._primary:
                return 0  # other libraries know devices, not contexts
        elif self.across_devices or (block.origin == Origin.FOREIGN and any(
            [(<ContextCore>peer)._ordinal == home._ordinal for peer in context._peers]
        )):
            return 0
        raise ContextMismatchError(
            f"{self.name or self.kind}: the storage belongs to {home!r}, but the stream is in "
            f"{context!r}. Use a stream of the storage's context, or call "
            "stream.context.enable_peer(storage.context)."
        )

    cpdef ContextCore likely_context(self):
        if self.stream is not None:
            return self.stream._timeline.context
        if self.scope.context is None and self.home is not None:
            return self.home
        return default_context(self.scope)

    def early_stream(self):
        """A stream to give a producer before the uses are known. It asks no policy."""
        capture = self.scope.open_capture
        if capture is not None:
            return capture.stream
        return self.stream or default_stream(self.likely_context(), self.library)

    cpdef StreamCore choose_stream(self):
        """Settle the stream. A policy is told of the streams whose latest work this needs."""
        cdef Mark mark
        if self.scope.capture is not None and self.scope.capture.open:
            capture = self.scope.capture
            if not self.eager:
                self.stream = capture.stream
            elif self.stream is None or self.stream is capture.stream:
                self.stream = self.likely_context()._side_stream
        if self.stream is not None:
            return self.stream
        if self.scope.policy is None:
            self.stream = default_stream(self.likely_context(), self.library)
            if self.library is not None and self.stream._timeline.context is self.home:
                self.sighted = self.stream
            return self.stream
        if self.scope.rotation is not None:
            self.stream = self.rotate()
            return self.stream
        follows = [
            mark.timeline.stream_ref()
            for mark in self.conflicts()
            if mark.ticket == mark.timeline.issued
        ]
        self.stream = as_stream(self.scope.policy.choose([s for s in follows if s is not None]))
        return self.stream

    cdef StreamCore rotate(self):
        """What a built-in policy would choose, found without making a list to show it."""
        cdef Rotation rotation = self.scope.rotation
        cdef Py_ssize_t index, place
        cdef Use* use
        cdef Record* record
        cdef History history
        for index in range(self.count if rotation.follow else 0):
            use = &self.uses[index]
            history = (<Block>use.block).history
            for place in range(history.first(&use.region), history.count):
                record = &history.records[place]
                if record.region.start >= use.region.end:
                    break
                if (
                    (use.write or record.write)
                    and (<Timeline>record.timeline).rotation == rotation.serial
                    and (<Timeline>record.timeline).issued == record.ticket
                    and overlap(&use.region, &record.region)
                ):
                    return rotation.streams[(<Timeline>record.timeline).place]
        return rotation.turn()
