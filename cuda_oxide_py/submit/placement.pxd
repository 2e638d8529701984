cimport cython

from ..memory.block cimport Block, Sharers
from ..order.deferred cimport Holder
from ..memory.accesses cimport Accesses
from ..order.context cimport Context
from ..order.timeline cimport Timeline


@cython.final
cdef class Library(Holder):
    cdef object getter  # Gives its current stream on a device, as an object or as a handle.
    # What `getter` gave last, and our stream and timeline for that. All are None when idle.
    cdef object last_given, last_stream
    cdef Timeline last_timeline
    cdef Sharers alone  # The sharers of all its own blocks.
    cdef public object remember  # Makes a block the lasting one for an allocation of its own.

    cpdef object current(self, Context context)


cdef Library cupy_library, pytorch

cdef bint is_settled(object stream) except -1
cpdef Library torch_library()
cpdef Library running_torch()
cdef object stream_in_capture(Context context, Library besides)
cdef Block first_library_block(Accesses accesses)
cpdef object default_stream(Context context, Library library)
cdef object ask_policy(object policy, Accesses accesses)
