"""The cached graphs by which a batch's groups go.

A node's arguments can be rewritten for a twentieth of a launch and its kernel for a half, but its
edges are fixed, and a new graph costs more than launching its nodes plainly. So a group takes the
first of these that has been wanted before:

    its own graph   The same kernels with the same edges. A loop has this from its second group on.
    a line          Nodes that each follow the one before. Call order is right for any data, so this
                    serves sequences that never repeat. Their groups vary in size, so a line's
                    length is a power of two, and the launches past its end go with no graph.
    no graph        Each launch goes by the route that it would have taken alone.
"""

cimport cython

from ..driver.work cimport KernelGraph
from ..order.deferred cimport queues
from ..submit.route cimport allows_graphs, choose_route, new_graph

cdef enum:
    FEWEST_NODES = 4
    MOST_GRAPHS = 64


@cython.final
cdef class Cache:
    """The keys begin with a stream's serial, since one graph's replays take turns."""

    cdef dict graphs  # The one that was used longest ago is the first.
    # The keys that were lately wanted in vain. There are no more than there is room for graphs, so
    # that a graph is made only if it is likely to be wanted again before it has been pushed out.
    cdef dict missed


cdef Cache cache = Cache()


def forget_graphs():
    cache.graphs, cache.missed = {}, {}


forget_graphs()


def cached_graphs():
    return len(cache.graphs)


cdef int choose_group_route(LaunchGroup group, const Node* nodes, Timeline timeline) except -1:
    cdef KernelGraph graph = None
    cdef Py_ssize_t count = len(group.launches), length = FEWEST_NODES
    if count >= FEWEST_NODES and allows_graphs():
        own = timeline.serial, (<const char*>nodes)[:count * sizeof(Node)]
        graph = cached(own, group.launches, nodes, timeline)
        if graph is None:
            while 2 * length <= count:
                length *= 2
            graph = cached((timeline.serial, length), group.launches[:length], NULL, timeline)
    group.graph = graph
    for launch in group.launches[0 if graph is None else graph.count:]:
        choose_route(launch, timeline)
    return 0


cdef KernelGraph cached(tuple key, list launches, const Node* nodes, Timeline timeline):
    """The graph for a key, or None. With no `nodes` it is a line."""
    cdef KernelGraph graph = cache.graphs.pop(key, None)
    if graph is None:
        # Making one can wait for the whole device, which would never end behind a hold.
        if not cache.missed.pop(key, False) or queues.open_holds:
            put(cache.missed, key, True)
            return None
        needs = [needs_of(nodes, index) for index in range(len(launches))]
        graph = new_graph(launches, needs, timeline.context)
    put(cache.graphs, key, graph)
    return None if graph.executable == NULL else graph


cdef int put(dict entries, tuple key, object value) except -1:
    if len(entries) >= MOST_GRAPHS:
        entries.pop(next(iter(entries)), None)
    entries[key] = value
    return 0


cdef list needs_of(const Node* nodes, Py_ssize_t index):
    cdef Py_ssize_t need
    if nodes == NULL:
        return [index - 1] if index else []
    return [need for need in range(index) if nodes[index].needs.words[need // 64] >> need % 64 & 1]
