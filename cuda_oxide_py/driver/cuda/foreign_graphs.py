"""When a graph of CuPy's or PyTorch's is done with our memory.

That takes two signals. The library's Python object for the graph dies, so there will be no more
replays. And an event that the graph records after all our nodes says that the last one is over.

A CUDA user object would say both. But with driver 580, a graph that has one can crash
`cuGraphLaunch` and `cuGraphExecDestroy`; docs/development.md says how to show that.
"""

import gc
import sys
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
    keepers = (
        _cupys([cupy.cuda.get_current_stream()], number)
        or _pytorchs(number)
        or _cupys(_instances(cupy.cuda.Stream), number)
    )
    return ForeignGraph(keepers) if keepers else None


def _instances(cls: type) -> list[Any]:
    """Neither library lists its open captures, so they have to be searched for."""
    return [each for each in gc.get_referrers(cls, *cls.__subclasses__()) if isinstance(each, cls)]


def _cupys(streams: list[Any], number: int) -> list[list[object]]:
    """The list that the stream which began the capture will hand to its graph."""
    lists = zip(streams, map(cupy_capture.list_for_graph, streams), strict=True)
    return [kept for each, kept in lists if kept is not None and capture_id(each.ptr) == number]


def _pytorchs(number: int) -> list[list[object]]:
    """A list in each graph that may be the one."""
    if not torch_private.has_started_cuda():
        return []
    current = torch_private.current_stream_getter()(cupy.cuda.runtime.getDevice())
    if not current or capture_id(current) != number:
        return []
    graphs = filter(torch_private.may_be_capturing, _instances(sys.modules["torch"].cuda.CUDAGraph))
    return [vars(graph).setdefault("_kept_by_cuda_oxide_py", []) for graph in graphs]
