from libc.stdint cimport uint64_t

from ..driver.work cimport KernelGraph
from ..order.context cimport Context
from ..order.timeline cimport Timeline

cdef enum:
    MOST_GRAPHS = 128  # Each takes at least 115 KB of device memory.

cdef KernelGraph cached(object key)
cdef KernelGraph cached_for_launch(uint64_t key, Timeline timeline)
cdef KernelGraph keep(object key, KernelGraph graph, Timeline timeline)
cdef KernelGraph new_graph(list launches, list needs, Context context)
cdef int stock_blanks(Context context) except -1
cdef KernelGraph take_blank(Timeline timeline)
