"""One graph while it is being captured: the whole of a capture, or a body inside it.

A body is a graph of its own for the driver, and one node of the graph around it. That node's
accesses are known only when the body is complete, so it is given its edges then.
"""

from ..driver.work cimport Work
from ..memory.accesses cimport Accesses
from ..submit.placement cimport running_torch
from ..submit.submission cimport Submission

from functools import partial

from ..driver.interface import Recorder
from ..driver.walk import contiguous_copy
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

    def __init__(
        self, recorder: Recorder, stream: Stream, torch: TorchWork, Accesses kept,
        calls: list[Captured]
    ) -> None:
        self._recorder, self._stream, self._torch, self._kept = recorder, stream, torch, kept
        self.layout = Layout(recorder, calls)
        self.temporaries = Temporaries(stream.context, self.layout)

    def add(self, Submission submission, Work work) -> None:
        """Make a submission's work a node."""
        self.gather(submission.accesses, False)
        try:
            self.layout.add(
                submission.kind, submission.name, submission.accesses, work, submission.enqueue_bare
            )
        finally:
            self.layout.rest()

    cpdef gather(self, Accesses accesses, bint is_use_block):  # type: (...) -> None
        """Make the accesses of a node that is about to be added a part of the graph."""
        self.layout.note_foreign_work()
        self.keep(accesses)
        library = running_torch()
        if library is not None and (is_use_block or accesses.is_shared_with(library)):
            self._torch.order(accesses, is_use_block)
        self.touch(accesses)

    cpdef keep(self, Accesses accesses):  # type: (...) -> None
        kept = self.temporaries.note(accesses) if self.temporaries.by_address else None
        self._kept.merge(accesses, kept)

    cdef int touch(self, Accesses accesses) except -1:
        """Note accesses that order a node. Only a body has any need of them."""
        return 0

    def close(self) -> None:
        """Add what carries values across replays, and leave the frontier after every node."""
        self.layout.note_foreign_work()
        end, recorder = self.layout.end(), self._recorder
        carriers = list(self.temporaries.carriers())
        roots = recorder.roots() if carriers else frozenset()
        for storage, before, gate in carriers:
            aside = new_storage(storage.nbytes, self._stream.context)
            both = Accesses()
            for each in storage, aside:
                both.add_block(each._block, each, Mode.WRITE)
            self._kept.merge(both)
            here, there = storage._block.ptr, aside._block.ptr
            saved = self._copy(there, here, storage.nbytes, frozenset(), roots)
            end |= self._copy(here, there, storage.nbytes, before | saved, frozenset({gate}))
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
    cdef object _kind, _node, _test

    def __init__(self, Recording around, str kind, Accesses flag, view: View) -> None:
        around.gather(flag, False)
        super().__init__(around._recorder, around._stream, around._torch, around._kept, [])
        self._around, self._kind, self._flag = around, kind, flag
        self._touched = Accesses()  # It keeps nothing alive, or no temporary could die.
        around.temporaries.keep_those_in_use()
        self.touch(flag)
        around.layout.leave()
        self._node = self._recorder.begin_body(repeats=kind == "loop_while")
        self._test = partial(self._recorder.test_flag, self._node, view._address, view.nbytes)

    cdef int touch(self, Accesses accesses) except -1:
        self._touched.merge(accesses, [None] * accesses.count)
        return 0

    def close(self) -> None:
        """End it, and add it to the graph around it."""
        self.layout.note_foreign_work()
        if self._kind == "loop_while":
            self.layout.add(HIDDEN, HIDDEN, self._flag, Work(), lambda _: self._test())
            self.layout.rest()
        Recording.close(self)
        self._recorder.end_body(self.layout.unused)
        self._touched.opaque |= self.layout.hides_memory
        self._around.touch(self._touched)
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
