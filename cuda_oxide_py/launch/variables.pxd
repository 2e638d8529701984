cimport cython

from ..submit.operands cimport Operands


@cython.final
cdef class Variables:
    cdef bint watched  # Whether they can matter to a launch that the runtime does not reorder.
    cdef bint reordered  # Whether a policy or a batch has had a kernel that names one.
    cdef object context, locate, named_by
    cdef dict views  # By address.
    cdef list handed_out  # Each is a view and a mode, as are the items of `named`.
    cdef dict named  # By kernel, once that has been asked.
    cdef set caught_up  # The kernels whose variables have records of the launches that left none.
    cdef bint unreadable  # Whether the code does not say, so that a kernel may name any.

    cdef int add(self, Operands operands, str kernel) except -1
