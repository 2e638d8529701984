cimport cython

from ..memory.accesses cimport Extent
from ..order.history cimport READ, Mode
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
cdef int add_immutable(Operands operands, Extent extent, Mode mode) except -1
cdef int warn_of_empty_grid(str kernel, tuple args) except -1


cdef inline int add_argument(Operands operands, Extent extent, Mode mode) except -1:
    if mode != READ and extent._block is not None and extent._block.immutable:
        return add_immutable(operands, extent, mode)
    return operands.accesses.add(extent, mode)
