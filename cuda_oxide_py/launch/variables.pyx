"""The module variables that one kernel uses, as accesses of its launches."""

cimport cython

from ..memory.accesses cimport Extent
from ..order.history cimport Mode

from ..views.view import View


@cython.final
cdef class Variables:
    """`used` may grow later. With `hides`, the kernel may write others, and so is opaque."""

    def __init__(self, list used: list[tuple[View, Mode, bool]], bint hides) -> None:
        self.used, self.hides = used, hides

    cdef int add(self, Accesses accesses) except -1:
        for view, mode, polls in self.used:
            accesses.add(<Extent>view, <Mode>mode)
            if polls:
                accesses.note_poll()
        accesses.opaque |= self.hides
        return 0
