from cpython.ref cimport PyObject

from ..driver.work cimport KernelLaunch, Shape
from ..order.context cimport Context
from ..submit.operands cimport Operands
from .loaded cimport Code, LoadedKernel


cdef class Launcher:
    cdef readonly str _name  # The kernel's.
    cdef void* vectorcall  # The function that Python calls, once `fast_calls` has told it where.
    cdef Py_ssize_t positional  # How many positional arguments the usual call has.
    cdef bint takes_shared_mem  # Whether `shared_mem=` is among its keywords.
    cdef bint takes_early  # Whether `programmatic_dependent_launch=` is.
    cdef KernelLaunch spare  # The last launch, to be filled again if nobody has kept it.
    cdef object __weakref__

    cdef object call(self, PyObject** arguments, stream, shared_mem, bint early, tuple named)
    cdef Code pack(self, KernelLaunch launch, Operands operands, tuple args, bint names_memory)
    cdef int check_arguments(self, tuple args) except -1
    cdef int check_shape(self, LoadedKernel kernel, Context context, const Shape* shape) except -1
    cdef int read_shape(self, Shape* shape, object grid, object block, object shared_mem) except -1
    cdef int launch(self, const Shape* shape, object args, object stream, tuple named) except -1
