"""One graph while it is being captured: the whole of a capture, or a body inside it.

A body is a graph of its own for the driver, and one node of the graph around it. That node's
accesses are known only when the body is complete, so it is given its edges then.
"""

from functools import partial

from ..driver.interface import Recorder
from ..driver.walk import contiguous_copy
from ..driver.work import Work
from ..memory.accesses import Accesses
from ..order.history import Mode
from ..submit.stream import Stream
from ..views.view import View, new_storage
from .layout import Layout
from .node import HIDDEN, Captured
from .temporaries import Temporaries


class Recording:
    """The caller holds the capture's lock, and has made its context current."""

    def __init__(
        self, recorder: Recorder, stream: Stream, kept: Accesses, calls: list[Captured]
    ) -> None:
        self._recorder, self._stream = recorder, stream
        self._kept = kept  # The accesses of a replay, which keep the graph's memory alive.
        self.layout = Layout(recorder, calls)
        self.temporaries = Temporaries(stream.context, self.layout)

    def keep(self, accesses: Accesses) -> None:
        self._kept.merge(accesses, self.temporaries.note(accesses))

    def touch(self, accesses: Accesses) -> None:
        """Note accesses that order a node. Only a body has any need of them."""

    def close(self) -> None:
        """Add what carries values across replays, and leave the frontier after every node."""
        self.layout.note_foreign_work()
        end, recorder = self.layout.end(), self._recorder
        carriers = list(self.temporaries.carriers())
        roots = recorder.roots() if carriers else frozenset[int]()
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


class Body(Recording):
    """What the device repeats or skips. `flag` is the access to the array `view`, which decides."""

    def __init__(self, around: Recording, kind: str, flag: Accesses, view: View) -> None:
        super().__init__(around._recorder, around._stream, around._kept, [])
        self._around, self._kind, self._flag = around, kind, flag
        self._touched = Accesses()  # It keeps nothing alive, or no temporary could die.
        around.layout.note_foreign_work()
        around.temporaries.keep_those_in_use()
        self.touch(flag)
        self._recorder.set_frontier(around.layout.end())
        self._node = self._recorder.begin_body(repeats=kind == "loop_while")
        self._test = partial(self._recorder.test_flag, self._node, view._address, view.nbytes)

    def touch(self, accesses: Accesses) -> None:
        self._touched.merge(accesses, [None] * len(accesses.listed()))

    def close(self) -> None:
        """End it, and add it to the graph around it."""
        self.layout.note_foreign_work()
        if self._kind == "loop_while":
            self.layout.add(HIDDEN, HIDDEN, self._flag, Work(), lambda _: self._test())
            self.layout.rest()
        super().close()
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
