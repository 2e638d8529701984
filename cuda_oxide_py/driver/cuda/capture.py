"""Graphs: stream capture with the dependencies chosen node by node, and graphs to rewrite."""

from collections.abc import Callable, Sequence
from typing import Any

from cuda.bindings import driver

from ..interface import KernelNode
from .conditional import Conditional, add_conditional, launch_test, load_test
from .driver import check
from .frontier import Frontier

# CUDA 13 added edge data to the calls below; CUDA 12 has that form under a suffix.
capture_info = getattr(driver, "cuStreamGetCaptureInfo_v3", driver.cuStreamGetCaptureInfo)
add_dependencies = getattr(driver, "cuGraphAddDependencies_v2", driver.cuGraphAddDependencies)
_AUTO_FREE = driver.CUgraphInstantiate_flags.CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH
_EXTERNAL = driver.CUevent_record_flags.CU_EVENT_RECORD_EXTERNAL
_RELAXED = driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED


def _node_parameters(node: KernelNode) -> object:
    launch = driver.CUDA_KERNEL_NODE_PARAMS()
    launch.func, launch.kernelParams = driver.CUfunction(node.function), node.parameters
    launch.gridDimX, launch.gridDimY, launch.gridDimZ = node.geometry.grid
    launch.blockDimX, launch.blockDimY, launch.blockDimZ = node.geometry.block
    launch.sharedMemBytes = node.geometry.shared_mem
    return launch


def create_kernel_graph(
    nodes: Sequence[KernelNode],
) -> tuple[int, list[int], Callable[[], object]] | None:
    graph = check(driver.cuGraphCreate(0))
    added: list[Any] = []
    for node in nodes:
        needs, launch = [added[need] for need in node.needs], _node_parameters(node)
        status, handle = driver.cuGraphAddKernelNode(graph, needs or None, len(needs), launch)
        if status:
            break
        added.append(handle)
    if not status:
        status, executable = driver.cuGraphInstantiate(graph, 0)
    if status:
        driver.cuGraphDestroy(graph)
        return None

    def destroy() -> None:
        driver.cuGraphExecDestroy(executable)
        driver.cuGraphDestroy(graph)  # It has to last this long, because the nodes are its own.

    return int(executable), list(map(int, added)), destroy


class Executable:
    """See `interface.Executable`. It owns the graph, by whose nodes it is rewritten."""

    def __init__(self, graph: object) -> None:
        # A stream-ordered allocator's results are still allocated when the next replay begins.
        self._graph, self.handle = graph, int(check(driver.cuGraphInstantiate(graph, _AUTO_FREE)))

    def destroy(self) -> None:
        driver.cuGraphExecDestroy(self.handle)
        driver.cuGraphDestroy(self._graph)


class Recorder(Frontier):
    """See `interface.Recorder`. Relaxed, so that no thread's other calls can ruin it.

    A stream captures into one graph at a time. So for a body the capture is ended and begun again
    on the body's graph, and afterwards once more on the graph around it.
    """

    def __init__(self, stream: int) -> None:
        super().__init__(stream)
        self._stream = stream
        self._around: list[Any] = []  # The graphs around the open bodies, the outermost first.
        self._conditionals: dict[int, Conditional] = {}
        check(driver.cuStreamBeginCapture(stream, _RELAXED))

    def frontier_of(self, fork: int) -> frozenset[int]:
        return Frontier(fork).frontier()

    def link(self, earlier: int, later: int) -> None:
        event = check(driver.cuEventCreate(driver.CUevent_flags.CU_EVENT_DISABLE_TIMING))
        try:
            check(driver.cuEventRecord(event, earlier))
            check(driver.cuStreamWaitEvent(later, event, 0))
        finally:
            driver.cuEventDestroy(event)

    def record_timer(self, event: int) -> None:
        check(driver.cuEventRecordWithFlags(event, self._stream, _EXTERNAL))

    def join(self, nodes: frozenset[int]) -> int:
        graph = check(capture_info(self._stream))[2]
        listed = [driver.CUgraphNode(node) for node in nodes]
        return int(check(driver.cuGraphAddEmptyNode(graph, listed, len(listed))))

    def roots(self) -> frozenset[int]:
        graph = check(capture_info(self._stream))[2]
        count = check(driver.cuGraphGetRootNodes(graph, 0))[1]
        return frozenset(map(int, check(driver.cuGraphGetRootNodes(graph, count))[0]))

    def add_edges(self, earlier: frozenset[int], later: frozenset[int]) -> None:
        graph = check(capture_info(self._stream))[2]
        starts = [driver.CUgraphNode(node) for node in earlier for _ in later]
        ends = [driver.CUgraphNode(node) for _ in earlier for node in later]
        check(add_dependencies(graph, starts, ends, None, len(starts)))

    def begin_body(self, repeats: bool) -> int:
        load_test(int(check(driver.cuCtxGetDevice())))  # If this fails, the capture is still whole.
        self._around.append(check(driver.cuStreamEndCapture(self._stream)))
        conditional = add_conditional(self._around[-1], repeats)
        self._conditionals[conditional.node] = conditional
        self._capture_into(conditional.body)
        return conditional.node

    def test_flag(self, node: int, address: int, nbytes: int) -> None:
        launch_test(self._conditionals[node], address, nbytes, self._stream)

    def end_body(self, unused: Sequence[int]) -> None:
        check(driver.cuStreamEndCapture(self._stream))
        for node in reversed(unused):
            check(driver.cuGraphDestroyNode(node))
        self._capture_into(self._around[-1])
        self._around.pop()

    def _capture_into(self, graph: object) -> None:
        check(driver.cuStreamBeginCaptureToGraph(self._stream, graph, None, None, 0, _RELAXED))

    def finish(self, unused: Sequence[int]) -> Executable:
        graph = check(driver.cuStreamEndCapture(self._stream))
        try:
            for node in reversed(unused):
                check(driver.cuGraphDestroyNode(node))
            return Executable(graph)
        except BaseException:
            driver.cuGraphDestroy(graph)
            raise

    def abandon(self) -> None:
        status, graph = driver.cuStreamEndCapture(self._stream)
        # After a ruined capture the driver may have destroyed a body, so its graph is leaked.
        if not status:
            driver.cuGraphDestroy(self._around[0] if self._around else graph)
