"""What each kind of SIMT parameter takes, and what to say when it is given something else."""

import ctypes
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from ... import dtypes
from ...backends import active
from ...compat import cuda_core, cupy_private
from ...compiler.fields import MOST_FIELDS
from ...compiler.parameters import Form, Kind, Parameter
from ...driver.interface import TENSOR_MAP_BYTES
from ...errors import ArgumentError
from ...interop import imports, libraries
from ...order.context import ContextGuard
from ...order.history import Mode
from ...storage import unsafe
from ...submit.operands import Operands
from ...submit.placement import CUPY
from ...submit.sink import current_sink
from ...submit.untracked import Untracked
from ...views import elements
from ...views.elements import describe, describe_array
from ...views.view import View
from ..arguments import Argument
from ..lists import items_of
from .numbers import scalar_type as scalar_type
from .records import check_record
from .tensor_map import TensorMap
from .uses import Use

_CARRAY_HEADER, _CARRAY_AXIS = 16, 16  # A pointer and a size; then a length and a stride.


def place(kernel: str, index: int, parameter: Parameter) -> str:
    return f"{kernel}, parameter {index + 1} ({parameter}, args[{index}])"


def wrong_count(kernel: str, parameters: Sequence[Parameter], args: Sequence[object]) -> Exception:
    needed, given = len(parameters), len(args)
    detail = f"; parameter {given + 1} ({parameters[given]}) has none" if given < needed else ""
    return ArgumentError(
        f"{kernel}({', '.join(map(str, parameters))}) takes {needed} arguments; got {given}{detail}"
    )


def part(is_field: bool, index: int, parameter: Parameter) -> str:
    return f"field {index + 1} ({parameter})" if is_field else f"item {index}"


def wrong_length(parameter: Parameter, values: Sequence[object]) -> Exception:
    assert parameter.layout is not None
    fields = [str(each.parameter) for each in parameter.layout.fields]
    if parameter.layout.length is None:
        needed = f"the struct has {len(fields)} fields ({', '.join(fields)})"
    else:
        needed = f"the array has {parameter.layout.length} of {fields[0]}"
    return ArgumentError(f"got {len(values)} values, but {needed}")


def is_series(value: object) -> bool:
    """Whether a field that is an array takes the value item by item."""
    return isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim > 0)


def list_item(parameter: Parameter) -> Parameter | None:
    """What each item is packed as, if the parameter takes a list."""
    if parameter.form not in (Form.POINTER, Form.SPAN):
        return None
    target = parameter.target
    if target is None:
        is_table = parameter.kind == Kind.POINTER
        return Parameter(Form.POINTER, Kind.VOID, 0, 0) if is_table else None
    # Nobody could read what a kernel wrote to a table's structs.
    is_read_struct = target.layout is not None and parameter.const and target.may_hold_pointers
    return target if target.takes_array or is_read_struct else None


def _holds(parameter: Parameter, dtype: np.dtype[Any]) -> bool:
    needed = scalar_type(parameter)
    if parameter.kind == Kind.POINTER:
        return dtype.kind in "iu" and dtype.itemsize == 8
    is_bytes = parameter.kind == Kind.CHAR or (parameter.kind, parameter.size) == (Kind.UINT, 1)
    if needed is None or is_bytes:
        return True
    if needed.kind in "iu":
        # C++ has no type for the byte-sized wrappers, and a bool can be read as a byte.
        as_bytes = dtype.itemsize == 1 and dtypes.is_dtype(dtype)
        return dtype.itemsize == needed.itemsize and (dtype.kind in "iu" or as_bytes)
    return dtype == needed or (dtype == dtypes.tf32 and needed == dtypes.float32)


def _moves_bytes(struct: Parameter, record: np.dtype[Any]) -> bool:
    """Whether it is like `uint4` or `float4`, through which kernels copy records of any size."""
    fields = {each.parameter for each in struct.layout.fields} if struct.layout else set()
    return len(fields) == 1 and struct.size == struct.align != record.itemsize


def _check_element(
    parameter: Parameter, view: View, given: object, write: bool, cast: bool
) -> None:
    dtype = view.dtype.base
    if not dtypes.is_device_copy(dtype):
        raise ArgumentError(f"got {describe_array(given, view)}, which is not plain bytes")
    if parameter.kind == Kind.BOOL:
        could_be_cast = parameter.const and dtype.itemsize == 1
        if dtype != dtypes.bool_ and not (cast and could_be_cast):
            advice = "; if it holds only 0 and 1, pass ox.arg(array, cast=True)" * could_be_cast
            raise ArgumentError(
                f"got {describe_array(given, view)}, but an array of bool is needed{advice}"
            )
        return
    if not (cast or _holds(parameter, dtype)):
        needed = scalar_type(parameter)
        raise ArgumentError(
            f"got {describe_array(given, view)}, but an array of "
            f"{'64-bit integers' if needed is None else dtypes.name(needed)} is needed; "
            "ox.arg(array, cast=True) passes its bytes as they are"
        )
    if dtype.names and not cast and parameter.target and not _moves_bytes(parameter.target, dtype):
        check_record(parameter.target, dtype, "; ox.arg(array, cast=True) passes its bytes anyway")
    own_struct = parameter.kind == Kind.STRUCT and dtype.names and dtype.itemsize == parameter.size
    if write and not (dtypes.is_any_bit_pattern(dtype) or own_struct):
        raise ArgumentError(
            f"got {describe_array(given, view)}, but writing it as {parameter.element} could leave "
            'a bool that is neither 0 nor 1; declare it bool*, or pass ox.arg(array, "read")'
        )


def _check_layout(parameter: Parameter, view: View, strided: bool) -> int:
    """Returns the bytes that must divide into whole elements."""
    if parameter.form == Form.ROWS:
        itemsize = view.dtype.itemsize
        if view.ndim != 2 or (view.shape[1] > 1 and view.strides[1] != itemsize):
            raise ArgumentError(
                f"got shape {view.shape} with strides {view.strides}, but two axes are needed, "
                "with no gaps inside a row"
            )
        if view.shape[0] > 1 and view.strides[0] % parameter.size:
            raise ArgumentError(
                f"got a pitch of {view.strides[0]} bytes, not a multiple of {parameter.size}"
            )
        return view.shape[1] * itemsize
    if view.is_contiguous:
        return view.nbytes
    if not strided or parameter.form == Form.SPAN:
        advice = "; if the kernel knows the strides, pass ox.arg(array, strided=True)"
        raise ArgumentError(
            f"got a view with shape {view.shape} and strides {view.strides}, but a C-contiguous "
            f"array is needed{advice * (parameter.form != Form.SPAN)}"
        )
    return 0


def check_array(
    parameter: Parameter,
    view: View,
    given: object,
    strided: bool,
    cast: bool,
    write: bool,
    names_memory: bool,
) -> bool:
    """Raise unless the parameter takes the view. True if only a layout could change that."""
    untyped = libraries.is_memory_pointer(given)
    nbytes = _check_layout(parameter, view, strided)
    if parameter.form == Form.UNKNOWN:
        return True
    if not untyped:
        _check_element(parameter, view, given, write, cast)
    if parameter.size and nbytes % parameter.size and not untyped:
        raise ArgumentError(
            f"got {nbytes} bytes, which do not divide into elements of {parameter.size}"
        )
    if parameter.align and view.size and view._address % parameter.align:
        raise ArgumentError(
            f"got the address {view._address:#x}, but one aligned to {parameter.align} is needed"
        )
    if parameter.kind == Kind.POINTER:
        if not (names_memory or isinstance(current_sink(), Untracked)):
            raise ArgumentError(
                "the runtime cannot see what these pointers reach; pass a list of the arrays, or "
                "name them in the launch, as in read=[a, b], write=[c]"
            )
        return names_memory and not untyped
    return not untyped


def check_address(address: int, alignment: int, operands: Operands) -> None:
    """Raise unless an integer that is given for a pointer can be one."""
    with ContextGuard(operands.likely_context()):
        is_reachable = 0 < address < 1 << 64 and active().locate(address) is not None
    if not is_reachable:
        raise ArgumentError(
            f"got {describe(address)}, but a device array is needed, or 0 for null; the device "
            "can reach no such address"
        )
    if address % alignment:
        raise ArgumentError(
            f"got the address {address:#x}, but one aligned to {alignment} is needed"
        )


def _texture_handle(value: Any, operands: Operands) -> int | None:
    textures = sys.modules.get("cupy.cuda.texture")
    if textures is None or not isinstance(value, textures.TextureObject | textures.SurfaceObject):
        return None
    operands.accesses.hold(value)
    if (linear := value.ResDesc.arr) is not None:
        imports.add_arrays(operands, linear, Mode.READ)
    else:  # a CUDA array has no address to track, and only CuPy can fill it
        operands.meet(CUPY.current(operands.likely_context()))
    return int(value.ptr)


def _cupy_struct(parameter: Parameter, use: Use, value: Any, operands: Operands) -> bytes | None:
    """The bytes of `x.mdspan()` or `x.cstruct`, or of an array as the `CArray` that CuPy passes."""
    if libraries.is_cupy(value):
        if parameter.size != _CARRAY_HEADER + _CARRAY_AXIS * value.ndim:
            return None
        imports.add_arrays(operands, value, Mode.WRITE if use.writes else Mode.READ)
        operands.accesses.opaque |= use.hides_with_array
        value = value.cstruct
    else:
        operands.accesses.opaque = True
    address = cupy_private.struct_address(value)
    if address is None:
        return None
    # It says neither how long it is nor which array it came from, but only CuPy makes one.
    operands.meet(CUPY.current(operands.likely_context()))
    return ctypes.string_at(address, parameter.size)


def _tensor_map(parameter: Parameter, use: Use, value: Any, operands: Operands) -> bytes | None:
    """The bytes of a TMA descriptor. Only our own says which array it describes."""
    given, mode = (value.array, value.mode) if isinstance(value, Argument) else (value, None)
    if isinstance(given, TensorMap):
        data: bytes | None = given._bytes
        operands.accesses.add(
            given._view, Mode[(mode or ("write" if use.writes else "read")).upper()]
        )
        operands.accesses.opaque |= use.hides_with_array and mode is None
    elif (data := cuda_core.tensor_map_bytes(value, TENSOR_MAP_BYTES)) is not None:
        operands.accesses.opaque = True
        operands.accesses.hold(value)
    if data is not None and (parameter.takes_array or parameter.size != len(data)):
        raise ArgumentError("got a tensor map, which is for a const __grid_constant__ CUtensorMap")
    return data


def _raw_bytes(value: object) -> bytes | None:
    if isinstance(value, unsafe.Bytes):
        return value.data
    if isinstance(value, np.ndarray | np.generic) and dtypes.is_device_copy(value.dtype):
        elements.check_bools(np.asarray(value))
        return value.tobytes()
    if isinstance(value, ctypes.Structure | ctypes.Union | ctypes.Array | ctypes._SimpleCData):
        return bytes(value)
    return None


def _is_number(value: object) -> bool:
    return isinstance(value, np.number | ctypes._SimpleCData) and type(value) is not ctypes.c_void_p


def goes_unconverted(parameter: Parameter, use: Use, value: object) -> bool:
    """For a value that the parameter took: whether any of its type would go as its own bytes."""
    if not isinstance(value, np.generic) or type(value) is not value.dtype.type:
        return False
    if parameter.form == Form.UNKNOWN:
        return not (value.dtype.names or use.hides_with_number) and dtypes.is_dtype(value.dtype)
    needed = scalar_type(parameter)
    return needed is not None and needed == value.dtype


def _int128_bytes(parameter: Parameter, number: int) -> bytes:
    try:
        return number.to_bytes(16, "little", signed=parameter.kind == Kind.INT)
    except OverflowError:
        raise ArgumentError(f"got {describe(number)}, which {parameter} cannot hold") from None


def value_bytes(parameter: Parameter, use: Use, value: Any, operands: Operands) -> bytes:
    """The bytes of any argument that is not a device array."""
    if (data := _tensor_map(parameter, use, value, operands)) is not None:
        return data
    if parameter.takes_array:
        value = value.array if isinstance(value, Argument) else value
        if value is None:
            return bytes(parameter.nbytes)
        if isinstance(value, unsafe.pointer) and parameter.nbytes == 8:
            operands.accesses.opaque = True
            return value.address.to_bytes(8, "little")
        if items_of(value) is not None:
            raise ArgumentError(
                f"got {describe(value)}, but a device array is needed; a list is for a pointer "
                "to pointers, to spans, or to const structs that hold pointers"
            )
        raise imports.not_on_device(value)
    if parameter.size == 8 and (parameter.form == Form.UNKNOWN or parameter.kind != Kind.FLOAT):
        handle = (
            value.address if isinstance(value, unsafe.pointer) else _texture_handle(value, operands)
        )
        operands.accesses.opaque |= handle is not None
        if handle is not None or (value is None and parameter.form == Form.UNKNOWN):
            return (handle or 0).to_bytes(8, "little")
    dtype = None if parameter.form == Form.UNKNOWN else scalar_type(parameter)
    if isinstance(value, ctypes._SimpleCData) and dtype is not None:
        value = value.value
    if dtype is not None and not isinstance(value, unsafe.Bytes):
        return elements.element_bytes(value, dtype)
    if parameter.kind in (Kind.INT, Kind.UINT) and isinstance(value, int | np.integer):
        return _int128_bytes(parameter, int(value))
    data = _raw_bytes(value)
    if data is None:
        data = _cupy_struct(parameter, use, value, operands)
    elif parameter.form == Form.UNKNOWN and _is_number(value):
        operands.accesses.opaque |= use.hides_with_number
    else:
        operands.accesses.opaque |= use.hides_with_number or parameter.may_hold_pointers
    if data is None and parameter.form == Form.UNKNOWN:
        raise ArgumentError(
            f"got {describe(value)}, but with no source its type is unknown; pass a NumPy scalar "
            'such as numpy.int32(n), or give get_function a signature="..."'
        )
    if data is None:
        raise _not_a_struct(parameter, value)
    if len(data) != parameter.size:
        raise ArgumentError(
            f"got {len(data)} bytes ({describe(value)}), but {parameter.size} are needed"
        )
    _check_fields(parameter, value)
    return data


def _not_a_struct(parameter: Parameter, value: object) -> Exception:
    kinds = "a NumPy record or array, a ctypes structure or ox.unsafe.Bytes"
    needed = f"{kinds} of {parameter.size} bytes is needed"
    if parameter.layout is not None:
        return ArgumentError(f"got {describe(value)}, but {needed}, or a tuple of its fields")
    why = (
        "; the compiler cannot list the fields of a union, or of a struct with a constructor, a "
        "private field, a bit-field, an anonymous union, fields in a base class or more than "
        f"{MOST_FIELDS} fields, nor any in source that does not compile alike as C++17"
    )
    return ArgumentError(f"got {describe(value)}, but {needed}{why * isinstance(value, tuple)}")


def _check_fields(parameter: Parameter, value: object) -> None:
    if isinstance(value, ctypes.Structure | ctypes.Array):
        check_record(parameter, type(value))
    elif isinstance(value, np.ndarray | np.generic) and not dtypes.is_dtype(value.dtype):
        check_record(parameter, value.dtype)
