"""Claims on bytes: many readers or one writer, checked at run time and by range.

The runtime cannot order what it does not see, such as the host reading pinned memory or a library
inside `ox.use`. Making other work wait could deadlock the very thread that holds the claim, so
work that conflicts with one is refused. Claims are kept with a history, so that two names for the
same bytes meet here as their records do.
"""

cimport cython

from ..order.history cimport READ
from ..order.region cimport overlap

from ..errors import BorrowError


@cython.final
cdef class Borrow:
    """One `borrow`, `use` block or host access. `Accesses.claim` gives it its claims."""

    def __init__(self, str description not None, Borrow parent=None) -> None:
        self.description, self.parent, self.open, self.claims = description, parent, True, []

    def end(self) -> None:
        cdef Claim claim
        self.open = self.handed_over = False
        while self.claims:
            claim = self.claims.pop()
            claim.block.history.claims.remove(claim)


@cython.final
cdef class Claim:
    """A region that only its borrow may write, or if `exclusive`, touch."""


cdef Claim blocking_claim(Block block, const Region* region, Mode mode, Borrow through):
    """A claim that forbids an access which is made through a borrow's view. It runs no Python."""
    cdef Claim claim
    cdef Borrow borrow
    for claim in block.history.claims:
        if (mode != READ or claim.exclusive) and overlap(region, &claim.region):
            borrow = through
            while borrow is not None and borrow is not claim.borrow:
                borrow = borrow.parent
            if borrow is None:
                return claim
    return None


cdef object refusal(Claim claim, Block block, const Region* region, Mode mode):
    return BorrowError(
        f"cannot {'read' if mode == READ else 'write'} bytes {offsets(block, region)}: "
        f"bytes {offsets(block, &claim.region)} are held by {claim.borrow.description}"
    )


cdef str offsets(Block block, const Region* region):
    cdef long long base = block.region.start
    return f"{<long long>region.start - base}:{<long long>region.end - base}"
