"""The graphs that launches and batches go by, each rewritten for every use.

The replays of one graph take turns even on different streams, so a key names one stream.

Making a graph can wait for the whole device, and blocks for as long as another thread's launch
does. A launch must do neither. But a node's kernel can be rewritten too, so blank graphs of one
node are made while a kernel is loaded, which waits anyway, and are used over and over.
"""

cimport cython
from cpython.list cimport PyList_GET_ITEM
from cpython.ref cimport PyObject
from libc.string cimport memset

from ..compat.cpython cimport references
from ..driver.walk cimport Elements, Side, fill_work
from ..driver.work cimport KernelLaunch

from ..backends import active
from ..order.context import ContextGuard
from ..order.deferred import OnDrop


cdef struct Recent:  # It spares a launch the lookup, and is wiped whenever a graph leaves.
    uint64_t key
    PyObject* graph


@cython.final
cdef class GraphCache:
    cdef dict graphs  # By key. The one that was looked up longest ago is the first.
    cdef dict blanks  # For each primary context, its graphs of one node that have no key.
    cdef Recent recent[256]

    def __cinit__(self):
        self.graphs, self.blanks = {}, {}


cdef GraphCache cache = GraphCache()


def cached_graphs() -> int:
    return len(cache.graphs)


def forget_graphs():
    while cache.graphs:
        evict_oldest()


cdef KernelGraph cached(object key):
    """The graph for a key, or None."""
    cdef KernelGraph graph = cache.graphs.pop(key, None)
    if graph is not None:
        cache.graphs[key] = graph
    return graph


cdef KernelGraph cached_for_launch(uint64_t key, Timeline timeline):
    """The key is a hash, so the stream is compared as well. Any other mix-up only costs time."""
    cdef Recent* recent = &cache.recent[key % 256]
    cdef KernelGraph graph
    if recent.key == key and recent.graph != NULL:
        graph = <KernelGraph>recent.graph
    else:
        graph = cached(key)
        if graph is None:
            return None
        recent.key, recent.graph = key, <PyObject*>graph
    return graph if graph.timeline is timeline else None


cdef KernelGraph keep(object key, KernelGraph graph, Timeline timeline):
    """Gives the graph that the key now has, which may be another thread's."""
    graph.timeline = timeline
    while len(cache.graphs) >= MOST_GRAPHS:
        evict_oldest()
    return cache.graphs.setdefault(key, graph)


cdef int evict_oldest() except -1:
    key = next(iter(cache.graphs), None)
    memset(cache.recent, 0, sizeof(cache.recent))
    cdef KernelGraph graph = cache.graphs.pop(key, None)
    if graph is not None and graph.count == 1:
        cache.blanks.setdefault((<Timeline>graph.timeline).context, []).append(graph)
    return 0


cdef KernelGraph new_graph(list launches, list needs, Context context):
    """A node for each launch, after those that it needs. If one is refused, no executable."""
    cdef KernelGraph graph = KernelGraph()
    nodes = [(<KernelLaunch>launch).as_node(earlier) for launch, earlier in zip(launches, needs)]
    with ContextGuard(context):
        made = active().create_kernel_graph(nodes)
    if made is not None:
        executable, handles, destroy = made
        graph.adopt(executable, handles, OnDrop(destroy))
    return graph


cdef int stock_blanks(Context context) except -1:
    """Make a primary context's blank graphs, unless it has them. It may wait for the device."""
    if context not in cache.blanks:
        blanks = cache.blanks.setdefault(context, [])
        launch = fill_work(context.fill_kernel, Elements(0, NULL, 1), Side(0, NULL), b"0", True)
        blanks += [new_graph([launch], [[]], context) for _ in range(MOST_GRAPHS)]
    return 0


cdef KernelGraph take_blank(Timeline timeline):
    """A graph of one node that no other stream is using. Else None, and one may come free."""
    cdef list blanks = cache.blanks.get(timeline.context) or []
    cdef Py_ssize_t index
    cdef Timeline last
    for index in range(len(blanks) - 1, -1, -1):
        last = <Timeline>(<KernelGraph>blanks[index]).timeline
        if references(PyList_GET_ITEM(blanks, index)) == 1 and (
            last is None or last is timeline or last.completed == last.issued
        ):
            return blanks.pop(index)
    if len(cache.graphs) == MOST_GRAPHS:
        evict_oldest()
    return None
