cimport cython

from ..order.history cimport Mode
from ..submit.operands cimport Operands


@cython.final
cdef class Argument:
    cdef readonly object array  # type: ArrayLike
    cdef readonly str mode  # type: ModeName | Literal["atomic"] | None
    cdef readonly bint strided, cast

    cdef Mode mode_or(self, Mode otherwise) except *


cpdef tuple argument_tuple(object args, str kernel)
cdef tuple named_arrays(object read, object write)
cdef int add_named(Operands operands, tuple named) except -1
cdef object blame(object error, str where, object parameter=*)
