"""Whether launches go by `cuLaunchKernel`, or as a cached graph whose nodes are rewritten.

On the machines that we measured, a graph of one node costs the host about half as much as a plain
launch. It is still enqueued at once and in stream order. But it costs the GPU a little more, and
other machines may differ. So it is taken only for a kernel that is launched often, on a stream that
keeps up with the host, and once both routes have been timed in this process. Rewriting a node's
shape costs more than its arguments, so a shape that comes often has a graph of its own.

A batch's group costs a twentieth of a launch for each node. But a graph's edges are fixed, and a
new graph costs more than launching its nodes. So a group gets one the second time that the same
kernels come with the same edges. Any other goes as a line of nodes, whose kernels are rewritten as
well, for half a launch each. Call order is right for any data, so one line serves all groups of a
length. That is a power of two, and the launches past its end go as they would have alone.
"""

cimport cython
from libc.stdint cimport uint64_t

from ..driver.work cimport KernelGraph, Stopwatch
from ..order.deferred cimport queues
from ..order.timeline cimport LEGACY, PER_THREAD
from .graph_cache cimport (
    MOST_GRAPHS, cached, cached_for_launch, keep, new_graph, stock_blanks, take_blank
)
from .stream cimport timeline_of

import os
import statistics
from functools import partial
from itertools import pairwise

from ..backends import active
from ..driver import work
from ..errors import DeviceError
from ..order.context import ContextGuard
from ..order.deferred import OnDrop
from .graph_cache import forget_graphs

cdef enum State:
    UNSET
    PLAIN
    LOST  # The plain route was the cheaper when they were last timed.
    TIMING
    WHEN_IT_PAYS
    ALWAYS

cdef enum:
    OFTEN = 32  # A kernel that has come so many times is worth one of the few graphs.
    FEWEST_NODES = 4
    TALLIES = 1024
    SAMPLES = 32
    FIRST_LOOK = 8  # The sweeper has then asked for a stream's attributes before it gets a graph.
    LOOK_EVERY = 4096
    FIRST_RETRY = 1024

cdef struct Tally:  # The launches of one key that has no graph yet.
    uint64_t key, count


@cython.final
cdef class Router:
    cdef State state
    cdef bint plain_only  # Whether the user or a tool needs every launch to be a plain one.
    # The groups that lately had no graph. There are no more than there is room for graphs, so that
    # one is made only if it is likely to be wanted again before it has been pushed out.
    cdef dict missed
    cdef Tally tallies[TALLIES]
    # A noisy moment must not decide for good. While LOST, they are timed again ever more rarely.
    cdef uint64_t retry_in, next_retry
    cdef Stopwatch plain, rewritten  # These time the two routes while the state is TIMING.


cdef Router router = Router()


def configure(setting: str | None = None) -> None:
    """Start afresh with a setting, or else with that of `CUDA_OXIDE_LAUNCH`."""
    setting = setting or os.environ.get("CUDA_OXIDE_LAUNCH") or "auto"
    if setting not in ("auto", "plain", "graph"):
        raise DeviceError(f"CUDA_OXIDE_LAUNCH must be auto, plain or graph; got {setting!r}")
    # A profiler or sanitizer should show launches as the program made them.
    injected = any([name.startswith(("CUDA", "NV")) and "INJECTION" in name for name in os.environ])
    router.plain_only = setting == "plain" or (setting == "auto" and injected)
    may_time = active().name == "cuda" and not router.plain_only
    forget_graphs()
    router.missed, router.plain, router.rewritten = {}, Stopwatch(), Stopwatch()
    router.next_retry = FIRST_RETRY
    router.state = ALWAYS if setting == "graph" else TIMING if may_time else PLAIN


cdef inline State current_state() except UNSET:
    if router.state == UNSET:
        configure()
    return router.state


cdef int prepare_route(Context context) except -1:
    """Call it as a kernel is loaded, since it may wait for the device."""
    return stock_blanks(context) if current_state() in (LOST, TIMING, WHEN_IT_PAYS) else 0


cdef bint honours_nodes(Timeline timeline) except -1:
    """Whether a node on this stream is known to run as a plain launch would."""
    with ContextGuard(timeline.context):
        priority = 0 if timeline.raw == LEGACY else active().describe_stream(timeline.raw)[2]
    return not priority and timeline.context is timeline.context._primary


cdef bint lasts(object stream) except -1:
    """Whether its handle means the same later and on another thread, as a bare one may not."""
    cdef Timeline timeline = timeline_of(stream)
    return <size_t>timeline.handle != PER_THREAD and (
        timeline.permanent
        or type(stream._owner) is OnDrop
        or type(stream._owner).__module__.startswith(("cupy.", "torch."))
    )


cdef inline bint has_attributes(Timeline timeline, uint64_t launches) except -1:
    """Count launches, and say whether the stream is known to have attributes that a node lacks.

    They can be set at any time. But asking can block, so the sweeper does it now and then.
    """
    cdef uint64_t before = timeline.launches + LOOK_EVERY - FIRST_LOOK
    timeline.launches += launches
    if before // LOOK_EVERY != (before + launches) // LOOK_EVERY:
        stream = timeline.stream_ref()
        if stream is not None and lasts(stream):
            OnDrop(partial(look_at, stream))
    return timeline.has_attributes


def look_at(stream):
    with ContextGuard(stream.context._primary):
        timeline_of(stream).has_attributes = work.has_attributes(timeline_of(stream).raw)


cdef inline uint64_t mixed(uint64_t key, uint64_t word) noexcept:
    key = (key ^ word) * 0x9E3779B97F4A7C15ULL
    return key ^ key >> 32


cdef int choose_route(KernelLaunch launch, Timeline timeline) except -1:
    """Give the launch a graph to go by, if that pays. The stream must not be capturing."""
    if not launch.fits_a_node or current_state() == PLAIN:
        return 0
    if has_attributes(timeline, 1):
        return 0
    if router.state == LOST:
        router.retry_in -= 1
        router.state = LOST if router.retry_in else TIMING
        return 0
    if timeline.behind and router.state != ALWAYS:
        return 0
    cdef uint64_t any_shape = mixed(<uint64_t>launch.function, timeline.serial << 48)
    cdef uint64_t key = mixed(any_shape, launch.shape.shared_mem + 1)
    cdef int axis
    for axis in range(3):
        key = mixed(key, launch.shape.grid[axis] << 16 | launch.shape.block[axis])
    cdef KernelGraph graph = cached_for_launch(key, timeline)
    if graph is None:
        # A shape that keeps changing counts towards a graph for any shape, and only such a one.
        is_new = count(key, launch, timeline) == 1
        graph = cached_for_launch(key, timeline) or cached_for_launch(any_shape, timeline)
        if graph is None and is_new and router.state != ALWAYS:
            count(any_shape, launch, timeline)
    if graph is None or graph.executable == NULL:
        return 0
    if router.state == TIMING:
        return time_both(launch, graph)
    launch.graph = graph
    return 0


cdef uint64_t count(uint64_t key, KernelLaunch launch, Timeline timeline) except 0:
    """Count a launch of a key that has no graph, and see to one once it has come often."""
    cdef Tally* tally = &router.tallies[key % TALLIES]
    cdef uint64_t launches = tally.count % OFTEN + 1 if tally.key == key else 1
    tally.key, tally.count = key, launches
    if launches == OFTEN or router.state == ALWAYS:
        graph = take_blank(timeline) if honours_nodes(timeline) else KernelGraph()
        if graph is None and router.state == ALWAYS:
            graph = new_graph([launch], [[]], timeline.context)
        if graph is not None:
            keep(key, graph, timeline)
    return launches


cdef int time_both(KernelLaunch launch, KernelGraph graph) except -1:
    """Take each route for a run of launches, and then keep the graph's only if it was cheaper."""
    if len(router.plain.times) < SAMPLES:
        launch.stopwatch = router.plain
    elif len(router.rewritten.times) < SAMPLES:
        launch.stopwatch, launch.graph = router.rewritten, graph
    else:
        cheaper = statistics.median(router.rewritten.times) < statistics.median(router.plain.times)
        router.plain, router.rewritten = Stopwatch(), Stopwatch()
        router.retry_in, router.next_retry = router.next_retry, min(2 * router.next_retry, 1 << 16)
        router.state = WHEN_IT_PAYS if cheaper else LOST
    return 0


cdef int choose_group_route(LaunchGroup group, list edges, Timeline timeline) except -1:
    """`edges` has the positions of two launches for each edge, the earlier first."""
    cdef KernelGraph graph = None
    cdef list launches = group.launches
    current_state()
    takes_nodes = not (router.plain_only or has_attributes(timeline, len(launches)))
    if len(launches) >= FEWEST_NODES and takes_nodes:
        functions = [<size_t>(<KernelLaunch>launch).function for launch in launches]
        key = timeline.serial, tuple(functions), tuple(edges)
        graph = cached(key) or graph_if_repeated(key, launches, edges, timeline)
        if graph is None:
            length = 1 << (<object>len(launches)).bit_length() - 1
            key = timeline.serial, length
            graph = cached(key) or graph_if_repeated(key, launches[:length], None, timeline)
    group.graph = None if graph is None or graph.executable == NULL else graph
    for launch in launches[0 if group.graph is None else graph.count:]:
        choose_route(launch, timeline)
    return 0


cdef KernelGraph graph_if_repeated(tuple key, list launches, list edges, Timeline timeline):
    """With no `edges`, it is a line."""
    # Making one can wait for the whole device, which would never end behind a hold.
    if not router.missed.pop(key, False) or queues.open_holds:
        if len(router.missed) >= MOST_GRAPHS:
            router.missed.pop(next(iter(router.missed)), None)
        router.missed[key] = True
        return None
    needs, count = [[] for _ in launches], len(launches)
    pairs = pairwise(range(count)) if edges is None else zip(edges[::2], edges[1::2])
    for earlier, later in pairs:
        needs[later].append(earlier)
    return keep(key, new_graph(launches, needs, timeline.context), timeline)
