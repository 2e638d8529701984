cimport cython
from libc.stdint cimport int64_t

from ..driver.table cimport Handle
from ..driver.work cimport Shape
from ..order.context cimport Context
from .variables cimport Variables


@cython.final
cdef class LoadedKernel:
    cdef readonly str name
    cdef readonly object function  # type: Function  # The backend's object for it.
    cdef Handle handle  # The same, as the driver takes it.
    cdef Context context  # The primary context of its device.
    cdef Variables variables  # Those that it uses. None if there are none.

    cdef object device  # The device's properties, as this kind of kernel sees them.
    cdef readonly object limits  # type: checks.KernelLimits  # What compiling has fixed.
    cdef Shape largest  # The longest that each axis of a grid and of a block can be.
    cdef int64_t max_threads  # The most that a block can have, or 0 if a cluster is compiled in.
    cdef bint fits_a_node  # False if a graph's node might not behave as its plain launch does.
    cdef bint can_start_early  # Whether the device has programmatic dependent launches.
    cdef int64_t shared_limit  # The dynamic shared memory that it has opted into.

    cdef Shape checked  # The last shape to pass the full checks,
    cdef Context checked_in  # and where. None if there is none.
    cdef object resident_blocks  # Remembers the driver's answers on occupancy.
    cdef object setting  # The lock for changing its attributes.

    cdef int check_shape(self, Context context, const Shape* shape) except -1


@cython.final
cdef class Code:
    cdef object load  # Gives the `LoadedKernel` for a context's device.
    cdef dict by_device
    cdef LoadedKernel last

    cpdef LoadedKernel on(self, Context context)
