"""One allocation as the runtime sees it: its bytes, its history, its party and its borrows."""

cimport cython

from .history cimport Record, covers, in_flight, overlap, shared
from .timeline cimport Mark

from ..errors import BorrowError, ClosedError

# A stream per request must not make a party grow for ever. One that leaves has been waited for,
# and the streams that stay have waited for that submission, so its work stays ordered.
cdef enum:
    PARTY_STREAMS = 16

cdef uint64_t serials = 0


cdef uint64_t next_serial() noexcept:
    global serials
    serials += 1
    return serials


cdef class Party:
    """The libraries that can touch a block behind our back, and the streams they were seen on."""

    def __cinit__(self):
        self.streams, self.libraries, self.members = [], [], set()

    cpdef int see(self, StreamCore stream) except -1:
        global party_changes
        if self.streams and self.streams[-1] is stream:
            return 0
        if stream in self.streams:
            self.streams.remove(stream)
        else:
            party_changes += 1
        self.streams.append(stream)
        return 0

    def trim(self):
        del self.streams[:-PARTY_STREAMS]


@cython.final
@cython.no_gc  # or a cycle through a view would finalize the owner with work in flight
cdef class Block:
    """`history` orders its uses. `usage` says when they are over: for foreign memory it is apart,
    so that one import is not kept by the uses of another over the same bytes."""

    @property
    def ptr(self):
        return self.region.start

    cpdef int share(self) except -1:
        """The address is about to be known outside, so other names for it may appear."""
        cdef Py_ssize_t index
        cdef History private = self.history
        if private is shared:
            return 0
        for index in range(private.count):
            if in_flight(&private.records[index]):
                shared.insert(private.records[index])
        self.history = self.usage = shared
        if private.claims:
            shared.claims = (shared.claims or []) + private.claims
        return 0

    def join(self, member, *libraries):
        """Let an outsider in, by any hashable name. Joining again only adds libraries."""
        global party_changes
        self.share()
        if self.party is None:
            self.party = Party()
        self.party.libraries += [each for each in libraries if each not in self.party.libraries]
        self.party.members.add(member)
        self.party.joins += 1
        party_changes += 1
        return self.party

    def leave(self, member, Py_ssize_t marked_at=-1):
        """Let an outsider out; safe to repeat. The last may go only if nobody has joined since
        the party's streams were marked, when it had `marked_at` joins."""
        if self.party is None or member not in self.party.members:
            return True
        if len(self.party.members) > 1:
            self.party.members.remove(member)
        elif self.party.joins == marked_at:
            self.party = None
        else:
            return False
        return True

    def note(self, Mark mark not None, bint write):
        """Count a submission that has been made already as a use of all of it."""
        self.history.insert(Record(self.region, <void*>mark.timeline, mark.ticket, write))

    def marks(self):
        """Its uses that are not known to be complete."""
        return [
            mark
            for mark in self.usage.conflicts(&self.region, True)
            if mark.ticket > mark.timeline.completed
        ]


cdef Block new_block(Origin origin, ContextCore context, uint64_t start, uint64_t nbytes):
    cdef Block block = Block.__new__(Block)
    block.origin, block.context, block.nbytes, block.serial = origin, context, nbytes, next_serial()
    block.region = Region(start, start + nbytes, 0, 0)
    block.usage = History.__new__(History)
    block.history = shared if origin == FOREIGN else block.usage
    return block


def foreign_block(ContextCore context not None, start, nbytes, Library library=None):
    """Someone else's memory. Its library, if given, is a party for good."""
    cdef Block block = new_block(FOREIGN, context, start, nbytes)
    if library is not None:
        block.library = library
        block.join("owner", library)
    return block


@cython.final
cdef class Borrow:
    """One `borrow`, `use` or host access. It may claim several regions."""

    def __cinit__(self, str description not None, Borrow parent=None):
        self.description, self.parent, self.open, self.claims = description, parent, True, []

    def end(self):
        cdef Claim claim
        cdef History history
        self.open = self.handed_over = False
        for claim in self.claims:
            history = claim.block.history
            history.claims = [each for each in history.claims or () if each is not claim] or None
        self.claims = []

    def covers(self, Extent extent not None):
        """Whether one of its claims holds all of the extent."""
        cdef Claim claim
        return any([covers(&claim.region, &extent.region) for claim in self.claims])


@cython.final
cdef class Claim:
    """A region that only its borrow may write, or if `exclusive`, touch."""


cdef int check_claims(Block block, const Region* region, bint write, Borrow through) except -1:
    cdef Claim claim
    cdef Borrow borrow
    for claim in block.history.claims:
        if (write or claim.exclusive) and overlap(region, &claim.region):
            borrow = through
            while borrow is not None and borrow is not claim.borrow:
                borrow = borrow.parent
            if borrow is None:
                raise BorrowError(
                    f"cannot {'write' if write else 'read'} bytes {offsets(block, region)}: "
                    f"bytes {offsets(block, &claim.region)} are held by {claim.borrow.description}"
                )
    return 0


cdef str offsets(Block block, const Region* region):
    cdef long long base = block.region.start
    return f"{<long long>region.start - base}:{<long long>region.end - base}"


cdef class Extent:
    """Bytes of a block that can be used, and the object that keeps them from being freed."""

    cpdef int _check_open(self) except -1:
        if self._keeper is None:
            raise ClosedError("this view has been closed")
        if self._borrow is not None and not self._borrow.open:
            raise ClosedError(f"this view ended with {self._borrow.description}")
        return 0

    def _overlaps(self, Extent other not None):
        return overlap(&self.region, &other.region)

    @property
    def _region(self):
        return self.region
