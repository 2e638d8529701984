"""What the arguments of both kinds of kernel have in common: `ox.arg`, `read=` and `write=`."""

cimport cython

from ..order.history cimport ATOMIC, READ, WRITE

from typing import Literal

from ..errors import ArgumentError, BorrowError, ClosedError
from ..interop.imports import add_arrays
from ..interop.libraries import TracedTensor
from ..support.nesting import brief
from ..typing import ArrayLike, ModeName


@cython.final
cdef class Argument:
    """An array with some of its checks overridden. Made by `ox.arg`."""

    def __init__(self, array: object, str mode: str | None, bint strided, bint cast) -> None:
        self.array, self.mode, self.strided, self.cast = array, mode, strided, cast

    cdef Mode mode_or(self, Mode otherwise) except *:
        if self.mode is None:
            return otherwise
        return READ if self.mode == "read" else WRITE if self.mode == "write" else ATOMIC


def arg(
    array: ArrayLike, mode: ModeName | Literal["atomic"] | None = None, strided: bool = False,
    cast: bool = False
) -> Argument:
    """One array argument with its checks overridden.

    `mode` replaces what the kernel says of it, as for a write that never happens. `"atomic"` is a
    write that does not wait for other atomic uses; any other mode raises `ArgumentError`.
    `strided` lets a view that is not C-contiguous through, for a kernel that is told the strides.
    `cast` lets any element type through, except to or from writable bool.
    """
    if mode is not None and mode not in ("read", "write", "atomic"):
        raise ArgumentError(f'mode must be "read", "write", "atomic" or None; got {brief(mode)}')
    return Argument(array, mode, strided, cast)


cpdef tuple argument_tuple(object args, str kernel):
    if not isinstance(args, (tuple, list)):
        raise ArgumentError(
            f"{kernel}: the arguments go in a tuple, such as (x,); got {type(args).__name__}"
        )
    return tuple(args)


cdef inline bint names_any(object arrays) noexcept:
    return arrays is not None and not (type(arrays) in (tuple, list) and not arrays)


cdef tuple named_arrays(object read, object write):
    """What `read=` and `write=` were given, or None if that is nothing. Such pairs can be added."""
    return (read, write) if names_any(read) or names_any(write) else None


cdef int add_named(Operands operands, tuple named) except -1:
    try:
        for index, arrays in enumerate(named):
            if names_any(arrays):
                add_arrays(operands, arrays, WRITE if index % 2 else READ)
    except Exception as error:
        raise blame(error, operands.name)
    return 0


cdef object blame(object error, str where, object parameter=None):
    """The same error, saying which argument it is about."""
    if type(error) in (ArgumentError, BorrowError, ClosedError, TracedTensor):
        error.args, error.parameter = (f"{where}: {error}",), parameter
    return error
