"""What the arguments of both kinds of kernel have in common: `ox.arg`, `read=` and `write=`."""

cimport cython

from ..order.history cimport ATOMIC, WRITE

from collections.abc import Sequence
from typing import Literal

from ..errors import ArgumentError, BorrowError, ClosedError, LaunchWarning
from ..interop.imports import add_arrays
from ..support.callsite import warn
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

    `mode` replaces what the kernel says of it, as for a `T*` that is only read. `"atomic"` is a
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


cdef int add_immutable(Operands operands, Extent extent, Mode mode) except -1:
    """This is no refusal, because many kernels only read what they do not declare `const`."""
    warn(
        f"{operands.name} may write an array that its library says is read-only; declare the "
        'parameter const, or pass ox.arg(array, "read")',
        LaunchWarning,
    )
    if extent._readonly:
        return operands.accesses.add(extent, mode)
    operands.accesses.add(extent, READ)
    if extent.region.start != extent.region.end:
        operands.accesses.items[operands.accesses.count - 1].mode = mode
    return 0


cdef bint is_empty_array(object value) except -1:
    if type(value) is Argument:
        value = (<Argument>value).array
    if isinstance(value, Sequence) and not isinstance(value, (str, bytes)):
        is_empty_list = not value and type(value) is not tuple
        return is_empty_list or any([is_empty_array(each) for each in value])
    return 0 in getattr(value, "shape", ())


cdef int warn_of_empty_grid(str kernel, tuple args) except -1:
    if not is_empty_array(args):
        warn(
            f"{kernel}: the grid has an axis of 0, so nothing runs, although no array is empty. "
            "CuPy would take that axis for 1; pass 1 if that is meant",
            LaunchWarning,
        )
    return 0


cdef object blame(object error, str where, object parameter=None):
    """The same error, saying which argument it is about."""
    if type(error) in (ArgumentError, BorrowError, ClosedError):
        error.args, error.parameter = (f"{where}: {error}",), parameter
    return error
