"""When a graph of CuPy's or PyTorch's is done with our memory.

That takes two signals. The library's Python object for the graph dies, so there will be no more
replays. And an event that the graph records after all our nodes says that the last one is over.

A CUDA user object would say both. But with driver 580, a graph that has one can crash
`cuGraphLaunch` and `cuGraphExecDestroy`; docs/testing.md says how to show that.
"""

import gc
import weakref
from typing import Any

import cupy
from cuda.bindings import driver

from ...compat import cupy_capture, torch_private
from .capture import add_dependencies, capture_info
from .driver import check
from .frontier import Frontier


def capture_id(stream: int) -> int:
    """It is 0 for a stream that is not capturing."""
    status, number, *_ = check(capture_info(stream))
    return int(number) if status else 0


class ForeignGraph:
    """See `interface.ForeignGraph`."""

    def __init__(self, keepers: list[list[object]]) -> None:
        self._keepers = keepers
        self._event = check(driver.cuEventCreate(driver.CUevent_flags.CU_EVENT_DISABLE_TIMING))
        weakref.finalize(self, driver.cuEventDestroy, self._event).atexit = False
        self._node: Any = None  # One serves them all, since each would slow a replay down.
        self._followed: set[int] = set()

    def keep(self, thing: object) -> None:
        while self._keepers:
            self._keepers.pop().append(thing)

    def note_work(self, stream: int) -> None:
        graph = check(capture_info(stream))[2]
        if self._node is None:
            self._node = check(driver.cuGraphAddEventRecordNode(graph, None, 0, self._event))
        for node in Frontier(stream).frontier() - self._followed:
            check(add_dependencies(graph, [driver.CUgraphNode(node)], [self._node], None, 1))
            self._followed.add(node)

    def wait(self, stream: int) -> None:
        check(driver.cuStreamWaitEvent(stream, self._event, 0))


def foreign_graph(stream: int) -> ForeignGraph | None:
    number = capture_id(stream)
    keepers = _cupys([cupy.cuda.get_current_stream()], number)
    if not keepers:  # Neither library lists its open captures, so this takes a search.
        everything = gc.get_objects()
        keepers = _cupys(everything, number) or _pytorchs(everything, number)
    return ForeignGraph(keepers) if keepers else None


def _cupys(things: list[Any], number: int) -> list[list[object]]:
    """The list that the stream which began the capture will hand to its graph."""
    lists = cupy_capture.lists_for_graphs(things)
    return [kept for stream, kept in lists if capture_id(stream.ptr) == number]


def _pytorchs(things: list[Any], number: int) -> list[list[object]]:
    """A list in each graph that may be the one."""
    if not torch_private.has_started_cuda():
        return []
    current = torch_private.current_stream_getter()(cupy.cuda.runtime.getDevice())
    graphs = torch_private.unfinished_graphs(things) if current else []
    if not graphs or capture_id(current) != number:
        return []
    return [vars(graph).setdefault("_kept_by_cuda_oxide_py", []) for graph in graphs]
