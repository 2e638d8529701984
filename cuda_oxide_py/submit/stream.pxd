from ..order.context cimport Context
from ..order.timeline cimport Timeline

cdef Timeline timeline_of(object stream)
cpdef bint is_capturing(Timeline timeline) except -1
cpdef object as_stream(object stream, Context context=*)
cpdef object from_handle(size_t handle, object owner, Context context)
cpdef object own_stream(Context context, str role)
cpdef object reachable(object stream)
cdef unsigned long long identity_of(size_t handle) except? 0
cpdef int refuse_foreign_capture(str what) except -1
