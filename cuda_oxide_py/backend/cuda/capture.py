"""Stream capture with the dependencies chosen node by node."""

from cuda.bindings import driver

from .driver import check

# CUDA 13 added edge data to the calls below; CUDA 12 has that form under a suffix.
_capture_info = getattr(driver, "cuStreamGetCaptureInfo_v3", driver.cuStreamGetCaptureInfo)
_update_dependencies = getattr(
    driver, "cuStreamUpdateCaptureDependencies_v2", driver.cuStreamUpdateCaptureDependencies
)
_SET = int(driver.CUstreamUpdateCaptureDependencies_flags.CU_STREAM_SET_CAPTURE_DEPENDENCIES)


class Executable:
    """See `interface.Executable`."""

    def __init__(self, graph: object) -> None:
        self.handle = int(check(driver.cuGraphInstantiate(graph, 0)))

    def destroy(self) -> None:
        driver.cuGraphExecDestroy(self.handle)


class Recorder:
    """See `interface.Recorder`. Relaxed, so that no thread's other calls can ruin it."""

    def __init__(self, stream: int) -> None:
        self._stream = stream
        relaxed = driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED
        check(driver.cuStreamBeginCapture(stream, relaxed))

    def frontier(self) -> frozenset[int]:
        return frozenset(map(int, check(_capture_info(self._stream))[3] or ()))

    def set_frontier(self, nodes: frozenset[int]) -> None:
        listed = [driver.CUgraphNode(node) for node in nodes]
        check(_update_dependencies(self._stream, listed, None, len(listed), _SET))

    def finish(self) -> Executable:
        graph = check(driver.cuStreamEndCapture(self._stream))
        try:
            return Executable(graph)
        finally:
            driver.cuGraphDestroy(graph)

    def abandon(self) -> None:
        status, graph = driver.cuStreamEndCapture(self._stream)
        if not status:
            driver.cuGraphDestroy(graph)
