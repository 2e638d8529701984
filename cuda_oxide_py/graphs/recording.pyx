"""One graph while it is being captured: the whole of a capture, or a body inside it.

A body is a graph of its own for the driver, and one node of the graph around it. That node's
accesses are known only when the body is complete, so it is given its edges then.
"""

from ..driver.work cimport Work
from ..memory.accesses cimport Accesses
from ..submit.placement cimport running_torch

from functools import partial

from ..driver.interface import Recorder
from ..driver.walk import contiguous_copy
from ..errors import CaptureError
from ..memory.block import foreign_block
from ..order.history import Mode
from ..submit.stream import Stream
from ..views.view import View, new_storage
from .layout import Layout
from .node import HIDDEN, Captured
from .temporaries import Temporaries
from .torch_work import TorchWork


cdef class Recording:
    """The caller holds the capture's lock, and has made its context current."""

    cdef object _recorder, _stream, _torch
    cdef Accesses _kept  # The accesses of a replay, which keep the graph's memory alive.
    cdef readonly object layout  # type: Layout
    cdef readonly object temporaries  # type: Temporaries
    cdef public bint has_forks  # Then its empty nodes must all stay, since a fork may follow one.

    def __init__(
        self, recorder: Recorder, stream: Stream, torch: TorchWork, Accesses kept,
        calls: list[Captured]
    ) -> None:
        self._recorder, self._stream, self._torch, self._kept = recorder, stream, torch, kept
        self.layout = Layout(recorder, calls)
        self.temporaries = Temporaries(stream.context, self.layout)

    def add(self, kind: str | None, str name, Accesses accesses, Work work, enqueue) -> None:
        """Make a node of what `enqueue(work)` puts on the stream."""
        self.gather(accesses, kind or "")
        try:
            self.layout.add(kind, name, accesses, work, enqueue)
        finally:
            self.layout.rest()

    cpdef gather(self, Accesses accesses, str kind):  # type: (...) -> None
        """Make the accesses of a node that is about to be added a part of the graph."""
        self.layout.note_foreign_work()
        self.keep(accesses, kind)
        library = running_torch()
        if library is not None and (kind == "use" or accesses.is_shared_with(library)):
            self._torch.order(accesses, kind == "use")
        self.touch(accesses)

    cpdef keep(self, Accesses accesses, str kind=None):  # type: (...) -> None
        """With no `kind`, the accesses are not those of a node."""
        kept = self.temporaries.note(accesses, kind) if self.temporaries.by_address else None
        cdef Accesses lasting = self._torch.without_temporaries(accesses)
        if lasting is not accesses and kept is not None:
            kept = self.temporaries.note(lasting, None)
        self._kept.merge(lasting, kept)

    @property
    def unused(self) -> list[int]:
        """The driver's empty nodes that no work depends on."""
        return [] if self.has_forks else self.layout.unused

    cdef int touch(self, Accesses accesses) except -1:
        """Note accesses that order a node. Only a body has any need of them."""
        return 0

    def close(self) -> None:
        """Add what carries values across replays, and leave the frontier after every node."""
        self.layout.note_foreign_work()
        end, recorder = self.layout.end(), self._recorder
        carriers = list(self.temporaries.carriers())
        roots = recorder.roots() if carriers else frozenset()
        for carrier, before, gate in carriers:
            storage, nbytes = carrier.storage, carrier.nbytes
            aside = new_storage(nbytes, self._stream.context)
            both = Accesses()
            for each in storage, aside:
                both.add_block(each._block, each, Mode.WRITE)
            self._kept.merge(both)
            here, there = storage._block.ptr, aside._block.ptr
            saved = self._copy(there, here, nbytes, frozenset(), roots)
            end |= self._copy(here, there, nbytes, before | saved, frozenset({gate}))
        recorder.set_frontier(end)

    def _copy(
        self, target: int, source: int, nbytes: int, after: frozenset[int], before: frozenset[int]
    ) -> frozenset[int]:
        self._recorder.set_frontier(after)
        contiguous_copy(target, source, nbytes)(self._stream.ptr)
        copied = self._recorder.frontier()
        self._recorder.add_edges(copied, before)
        return copied


cdef class Body(Recording):
    """What the device repeats or skips. `flag` is the access to the array `view`, which decides."""

    cdef Recording _around
    cdef Accesses _flag, _touched
    cdef object _kind, _view, _node, _test

    def __init__(self, Recording around, str kind, Accesses flag, view: View) -> None:
        around.gather(flag, kind)
        super().__init__(around._recorder, around._stream, around._torch, around._kept, [])
        self._around, self._kind, self._flag, self._view = around, kind, flag, view
        self._touched = Accesses()  # It keeps nothing alive, or no temporary could die.
        around.temporaries.keep_those_in_use()
        self.touch(flag)
        around.layout.leave()
        self._node = self._recorder.begin_body(repeats=kind == "loop_while")
        self._test = partial(self._recorder.test_flag, self._node, view._address, view.nbytes)

    cdef int touch(self, Accesses accesses) except -1:
        self._touched.merge(accesses, [None] * accesses.count)
        return 0

    @property
    def hides_memory(self) -> bool:
        """Whether any of its work so far may touch memory that we have not seen."""
        self.layout.note_foreign_work()
        return self._touched.opaque or self.layout.hides_memory

    def touches(self, view: View, mode: Mode = Mode.READ) -> bool:
        """Whether the work that we have seen uses some of a view, in this mode or by writing."""
        return self._touched.reaches(view, mode)

    def close(self) -> None:
        """End it, and add it to the graph around it."""
        self.layout.note_foreign_work()
        if self._kind == "loop_while":
            if not (self.hides_memory or self.touches(self._view, Mode.WRITE)):
                raise CaptureError(
                    "nothing in this loop_while writes its flag, so the loop could never end"
                )
            self.layout.add(HIDDEN, HIDDEN, self._flag, Work(), lambda _: self._test())
            self.layout.rest()
        Recording.close(self)
        self._recorder.end_body(self.unused)
        self._touched.opaque |= self.layout.hides_memory
        self._around.touch(self._touched)
        if isinstance(self._around, Body):
            # The driver can hang on two bodies side by side in a third, so each writes one byte.
            self._touched.add_block(foreign_block(self._stream.context, 2, 1), None, Mode.WRITE)
        calls = tuple(self.layout.calls)
        try:
            self._around.layout.add(
                self._kind, self._kind, self._touched, Work(), self._enter, calls
            )
        finally:
            self._around.layout.rest()

    def _enter(self, _: Work) -> None:
        self._test()
        node = frozenset({self._node})
        self._recorder.add_edges(self._recorder.frontier(), node)
        self._recorder.set_frontier(node)
