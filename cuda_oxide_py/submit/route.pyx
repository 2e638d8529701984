"""Whether a launch goes by `cuLaunchKernel`, or as a cached graph of one node that is rewritten.

On the machines that we measured, the graph costs the host about half as much. It is still enqueued
at once and in stream order. But it costs the GPU a little more, a new one costs ten launches, and
other machines may differ. So it is taken only for a kernel that is launched often, on a stream that
keeps up with the host, and once both routes have been timed in this process.

The replays of one graph take turns even on different streams, so each stream has its own. Rewriting
a node's shape costs more than its arguments, so a shape that comes often has its own too.
Making one can wait for the whole device, when the driver needs more memory for graphs. So they are
made only at a moment when none of our work is in flight.
"""

cimport cython
from libc.stdint cimport uint64_t

from ..driver.work cimport Stopwatch, now
from ..order.deferred cimport queues
from ..order.timeline cimport LEGACY, in_flight

import os
import statistics

from ..backends import active
from ..errors import DeviceError
from ..order.deferred import OnDrop
from ..order.context import ContextGuard

cdef enum State:
    UNSET
    PLAIN
    TIMING
    WHEN_IT_PAYS
    ALWAYS

cdef enum:
    OFTEN = 32  # So many launches save more than a new graph costs.
    MOST_GRAPHS = 256  # Each takes 115 KB of device memory.
    TALLIES = 1024
    SAMPLES = 32

cdef double IDLE_PATIENCE = 3e-5  # The seconds in which a GPU that keeps up finishes.

cdef struct Tally:  # The launches of one key that has no graph yet.
    uint64_t key, count


@cython.final
cdef class Router:
    cdef State state
    cdef bint plain_only  # Whether the user or a tool needs every launch to be a plain one.
    cdef dict graphs  # By key, the oldest first.
    cdef dict wanted  # For each key that is to get a graph, a launch (or None) and its timeline.
    cdef Tally tallies[TALLIES]
    cdef Stopwatch plain, rewritten  # These time the two routes while the state is TIMING.


cdef Router router = Router()


def configure(setting=None):
    """Start afresh with a setting, or else with that of `CUDA_OXIDE_LAUNCH`."""
    setting = setting or os.environ.get("CUDA_OXIDE_LAUNCH") or "auto"
    if setting not in ("auto", "plain", "graph"):
        raise DeviceError(f"CUDA_OXIDE_LAUNCH must be auto, plain or graph; got {setting!r}")
    # A profiler or sanitizer should show launches as the program made them.
    injected = any([name.startswith(("CUDA", "NV")) and "INJECTION" in name for name in os.environ])
    router.plain_only = setting == "plain" or (setting == "auto" and injected)
    may_time = active().name == "cuda" and not router.plain_only
    router.graphs, router.wanted, router.plain, router.rewritten = {}, {}, Stopwatch(), Stopwatch()
    router.state = ALWAYS if setting == "graph" else TIMING if may_time else PLAIN


def cached_graphs():
    return len(router.graphs or ())


cdef bint allows_graphs() except -1:
    if router.state == UNSET:
        configure()
    return not router.plain_only


cdef bint honours_nodes(Timeline timeline) except -1:
    """Whether a node on this stream is known to run as a plain launch would."""
    with ContextGuard(timeline.context):
        priority = 0 if timeline.raw == LEGACY else active().describe_stream(timeline.raw)[2]
    return not priority and timeline.context is timeline.context._primary


cdef inline uint64_t mixed(uint64_t key, uint64_t word) noexcept:
    key = (key ^ word) * 0x9E3779B97F4A7C15ULL
    return key ^ key >> 32


cdef int choose_route(KernelLaunch launch, Timeline timeline) except -1:
    """Give the launch a graph to go by, if that pays. The stream must not be capturing."""
    if router.state == UNSET:
        configure()
    if router.state == PLAIN or not launch.fits_a_node:
        return 0
    if router.wanted and is_idle():
        make_wanted_graphs()
    if timeline.behind and router.state != ALWAYS:
        return 0
    cdef uint64_t any_shape = mixed(<uint64_t>launch.function, timeline.serial << 48)
    cdef uint64_t key = mixed(any_shape, launch.shape.shared_mem + 1)
    cdef int axis
    for axis in range(3):
        key = mixed(key, launch.shape.grid[axis] << 16 | launch.shape.block[axis])
    cdef KernelGraph graph = launch.last_graph
    if graph is None or graph.key != key or graph.stream != timeline.serial:
        # A shape that keeps changing counts towards a graph for any shape, and only such a one.
        if key not in router.graphs and count(key, launch, timeline) == 1:
            if any_shape not in router.graphs and router.state != ALWAYS:
                count(any_shape, launch, timeline)
        graph = router.graphs.get(key) or router.graphs.get(any_shape)
        if graph is None or graph.stream != timeline.serial:
            return 0
        launch.last_graph = graph
    if graph.executable == NULL:
        return 0
    if router.state == TIMING:
        return time_both(launch, graph)
    launch.graph = graph
    return 0


cdef uint64_t count(uint64_t key, KernelLaunch launch, Timeline timeline) except 0:
    """Count a launch of a key that has no graph, and see to one once it has come often."""
    cdef Tally* tally = &router.tallies[key % TALLIES]
    cdef uint64_t launches = tally.count + 1 if tally.key == key else 1
    tally.key, tally.count = key, launches
    # A busy device is asked again after twice as many launches, so that asking costs little.
    if router.state == ALWAYS or (launches >= OFTEN and launches & (launches - 1) == 0):
        if len(router.wanted) < MOST_GRAPHS:
            want(key, launch, timeline)
        if router.state == ALWAYS or becomes_idle():
            make_wanted_graphs()
    return launches


cdef bint becomes_idle() except -1:
    cdef double end = now() + IDLE_PATIENCE
    while in_flight.timelines and now() < end:
        in_flight.sweep(False)
    return is_idle()


cdef inline bint is_idle() except -1:
    return not (in_flight.timelines or queues.open_holds)


cdef int want(uint64_t key, KernelLaunch launch, Timeline timeline) except -1:
    """The stream is asked now, since another library may have destroyed it by the time we act."""
    router.wanted[key] = launch if honours_nodes(timeline) else None, timeline
    return 0


cdef int make_wanted_graphs() except -1:
    cdef KernelGraph graph
    while router.wanted:
        key, (launch, timeline) = router.wanted.popitem()
        graph = KernelGraph() if launch is None else new_graph([launch], [[]], timeline.context)
        graph.key, graph.stream = key, timeline.serial
        router.tallies[graph.key % TALLIES].count = 0
        if len(router.graphs) >= MOST_GRAPHS:
            router.graphs.pop(next(iter(router.graphs)), None)
        router.graphs[key] = graph
    return 0


cdef KernelGraph new_graph(list launches, list needs, object context):
    """A node for each launch, after those that it needs. If one is refused, no executable."""
    cdef KernelGraph graph = KernelGraph()
    nodes = [(<KernelLaunch>launch).as_node(earlier) for launch, earlier in zip(launches, needs)]
    with ContextGuard(context):
        made = active().create_kernel_graph(nodes)
    if made is not None:
        executable, handles, destroy = made
        graph.adopt(executable, handles, OnDrop(destroy))
    return graph


cdef int time_both(KernelLaunch launch, KernelGraph graph) except -1:
    """Take each route for a run of launches, and then keep the graph's only if it was cheaper."""
    if len(router.plain.times) < SAMPLES:
        launch.stopwatch = router.plain
    elif len(router.rewritten.times) < SAMPLES:
        launch.stopwatch, launch.graph = router.rewritten, graph
    else:
        cheaper = statistics.median(router.rewritten.times) < statistics.median(router.plain.times)
        router.state = WHEN_IT_PAYS if cheaper else PLAIN
    return 0
