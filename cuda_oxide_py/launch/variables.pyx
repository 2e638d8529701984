"""A module's variables, as accesses of its launches.

Recording them on every launch would serialise kernels that only bump a counter, on streams that the
user chose. So there a variable counts only once it has been handed out, and then for every kernel.

Where the runtime chooses what overlaps, in a capture, a batch or a policy, it must not change a
result. There a launch accesses just the variables that its kernel names, handed out or not.
"""

cimport cython

from ..memory.accesses cimport Extent
from ..order.context cimport Context
from ..order.history cimport Mode
from ..submit.call_order cimport displaced_streams
from ..submit.sink cimport direct

from collections.abc import Callable

import numpy as np

from ..compiler.variables import ANY_VARIABLE
from ..memory.block import foreign_block
from ..views.storage import foreign_storage
from ..order.timeline import busy_fences
from ..submit.untracked import Untracked
from ..views.view import View, view_storage


@cython.final
cdef class Variables:
    """Those of one module on one device.

    `locate(symbol)` gives an address and a size. `named_by(kernel)` gives the mode in which the
    kernel accesses each symbol.
    """

    def __init__(
        self, context: Context, locate: Callable[[str], tuple[int, int]],
        named_by: Callable[[str], dict[str, Mode]]
    ) -> None:
        self.context, self.locate, self.named_by = context, locate, named_by
        self.views, self.named = {}, {}
        self.handed_out, self.caught_up = [], set()

    def hand_out(self, address: int, nbytes: int, mode: Mode) -> View:
        """A view for the user, with which every launch is ordered from now on."""
        view = self._view_at(address, nbytes)
        self.handed_out.append((view, mode))
        self.watched = True
        # Launches so far may have left no record on it, so all that is in flight counts as a user.
        for fence in busy_fences():
            view._block.note(fence, mode)
        return view

    cdef int add(self, Operands operands, str kernel) except -1:
        sink = operands.sink
        while isinstance(sink, Untracked):
            sink = sink.outer
        if sink is direct and operands.scope.policy is None:
            accessed = self.handed_out
            # This is where the reordered launches would have gone, so it keeps its order with them.
            if self.reordered and operands.stream in usual_streams(operands):
                accessed = accessed + self._named(kernel)
        else:
            accessed = self._named(kernel)
            if self.unreadable:
                accessed = accessed + self.handed_out
            if accessed and kernel not in self.caught_up and not operands.is_replayed:
                self._catch_up(kernel, usual_streams(operands))
        for view, mode in accessed:
            operands.accesses.add(<Extent?>view, mode)
        return 0

    def _named(self, str kernel):
        if kernel not in self.named:
            modes = self.named_by(kernel)
            found = [(self._view_at(*self.locate(symbol)), modes[symbol]) for symbol in modes]
            self.unreadable |= ANY_VARIABLE in modes
            self.named.setdefault(kernel, found)
        return self.named[kernel]

    def _catch_up(self, str kernel, list streams):
        self.watched = self.reordered = True
        timelines = [stream._timeline for stream in streams]
        for fence in [each for each in busy_fences() if each.timeline in timelines]:
            for view, mode in self.named[kernel]:
                view._block.note(fence, mode)
        self.caught_up.add(kernel)

    def _view_at(self, address, nbytes):
        if address not in self.views:
            storage = foreign_storage(foreign_block(self.context, address, nbytes), self)
            view = view_storage(View, storage, address, np.dtype(np.uint8), nbytes)
            self.views.setdefault(address, view)
        return self.views[address]


cdef list usual_streams(Operands operands):
    return displaced_streams(operands.scope, operands.timeline.context)
