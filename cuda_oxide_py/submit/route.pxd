from ..driver.work cimport KernelGraph, KernelLaunch
from ..order.timeline cimport Timeline


cdef int choose_route(KernelLaunch launch, Timeline timeline) except -1
cdef bint allows_graphs() except -1
cdef bint honours_nodes(Timeline timeline) except -1
cdef KernelGraph new_graph(list launches, list needs, object context)
