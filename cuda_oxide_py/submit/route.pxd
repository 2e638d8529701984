from ..driver.work cimport KernelLaunch, LaunchGroup
from ..order.context cimport Context
from ..order.timeline cimport Timeline

cdef int choose_route(KernelLaunch launch, Timeline timeline) except -1
cdef int choose_group_route(LaunchGroup group, list edges, Timeline timeline) except -1
cdef int prepare_route(Context context) except -1
cdef bint honours_nodes(Timeline timeline) except -1
cdef bint lasts(object stream) except -1
