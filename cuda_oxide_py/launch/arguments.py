"""What each kind of SIMT parameter takes, and what to say when it is given something else."""

import ctypes
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import dtypes
from ..compiler.parameters import Form, Kind, Parameter
from ..errors import ArgumentError
from ..runtime.scope import CUPY, current_scope
from ..runtime.submission import Submission
from ..storage import elements, foreign, unsafe
from ..storage.elements import describe
from ..storage.third_party import Mode
from ..storage.view import View
from .launcher import Argument

_NAMED_TYPES = {
    Kind.BOOL: dtypes.bool_,
    Kind.HALF: dtypes.float16,
    Kind.BFLOAT16: dtypes.bf16,
    Kind.FP8_E4M3: dtypes.f8e4m3fn,
    Kind.FP8_E5M2: dtypes.f8e5m2,
}
_LETTERS = {Kind.CHAR: "i", Kind.INT: "i", Kind.UINT: "u", Kind.FLOAT: "f", Kind.COMPLEX: "c"}


def arg(
    array: object, mode: Mode | None = None, strided: bool = False, cast: bool = False
) -> Argument:
    """One array argument with its checks overridden.

    `mode` replaces what the kernel says of it, as for a `T*` that is only read. `strided` lets a
    view that is not C-contiguous through, for a kernel that is told the strides. `cast` lets any
    element type through, except to or from writable bool.
    """
    if mode not in (None, "read", "write"):
        raise ArgumentError(f'mode must be "read", "write" or None; got {mode!r}')
    return Argument(array, mode, strided, cast)


def place(kernel: str, index: int, parameter: Parameter) -> str:
    return f"{kernel}, parameter {index + 1} ({parameter}, args[{index}])"


def wrong_count(kernel: str, parameters: Sequence[Parameter], args: Sequence[object]) -> Exception:
    needed, given = len(parameters), len(args)
    detail = f"; parameter {given + 1} ({parameters[given]}) has none" if given < needed else ""
    return ArgumentError(
        f"{kernel}({', '.join(map(str, parameters))}) takes {needed} arguments; got {given}{detail}"
    )


def scalar_type(parameter: Parameter) -> np.dtype[Any] | None:
    """The element type for a parameter's value or pointee, if it is a number."""
    if parameter.kind in _LETTERS and (parameter.size <= 8 or parameter.kind == Kind.COMPLEX):
        return np.dtype(f"{_LETTERS[parameter.kind]}{parameter.size}")
    return _NAMED_TYPES.get(parameter.kind)


def _holds(parameter: Parameter, dtype: np.dtype[Any]) -> bool:
    needed = scalar_type(parameter)
    if parameter.kind == Kind.POINTER:
        return dtype.kind in "iu" and dtype.itemsize == 8
    if needed is None or parameter.kind == Kind.CHAR:
        return True
    if needed.kind in "iu":
        # C++ has no type for the byte-sized wrappers, and a bool can be read as a byte.
        as_bytes = dtype.itemsize == 1 and dtypes.is_dtype(dtype)
        return dtype.itemsize == needed.itemsize and (dtype.kind in "iu" or as_bytes)
    return dtype == needed or (dtype == dtypes.tf32 and needed == dtypes.float32)


def _check_element(parameter: Parameter, view: View, write: bool, cast: bool) -> None:
    dtype = view.dtype.base
    if not dtypes.is_device_copy(dtype):
        raise ArgumentError(f"got {describe(view)}, which is not plain bytes")
    if parameter.kind == Kind.BOOL:
        if dtype != dtypes.bool_:
            raise ArgumentError(f"got {describe(view)}, but an array of bool is needed")
        return
    if not (cast or _holds(parameter, dtype)):
        needed = scalar_type(parameter)
        raise ArgumentError(
            f"got {describe(view)}, but an array of "
            f"{'64-bit integers' if needed is None else dtypes.name(needed)} is needed; "
            "ox.arg(array, cast=True) passes its bytes as they are"
        )
    own_struct = parameter.kind == Kind.STRUCT and dtype.names and dtype.itemsize == parameter.size
    if write and not (dtypes.is_any_bit_pattern(dtype) or own_struct):
        raise ArgumentError(
            f"got {describe(view)}, but writing it as {parameter.element} could leave a bool that "
            'is neither 0 nor 1; declare it bool*, or pass ox.arg(array, "read")'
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
    untyped = foreign.is_memory_pointer(given)
    nbytes = _check_layout(parameter, view, strided)
    if parameter.form == Form.UNKNOWN:
        return True
    if not untyped:
        _check_element(parameter, view, write, cast)
    if parameter.size and nbytes % parameter.size and not untyped:
        raise ArgumentError(
            f"got {nbytes} bytes, which do not divide into elements of {parameter.size}"
        )
    if parameter.align and view.size and view._address % parameter.align:
        raise ArgumentError(
            f"got the address {view._address:#x}, but one aligned to {parameter.align} is needed"
        )
    if parameter.kind == Kind.POINTER:
        if not (names_memory or current_scope().untracked):
            raise ArgumentError(
                "the runtime cannot see what these pointers reach; name it in the launch, as in "
                "read=[a, b], write=[c]"
            )
        return names_memory and not untyped
    return not untyped


def _texture_handle(value: Any, submission: Submission) -> int | None:
    textures = sys.modules.get("cupy.cuda.texture")
    if textures is None or not isinstance(value, textures.TextureObject | textures.SurfaceObject):
        return None
    submission.hold(value)
    if (linear := value.ResDesc.arr) is not None:
        foreign.add_arrays(submission, linear, False)
    else:  # a CUDA array has no address to track, and only CuPy can fill it
        submission.meet(CUPY.current(submission.likely_context()))
    return int(value.ptr)


def _raw_bytes(value: object) -> bytes | None:
    if isinstance(value, unsafe.Bytes):
        return value.data
    if isinstance(value, np.ndarray | np.generic) and dtypes.is_device_copy(value.dtype):
        elements.check_bools(np.asarray(value))
        return value.tobytes()
    if isinstance(value, ctypes.Structure | ctypes.Union | ctypes.Array | ctypes._SimpleCData):
        return bytes(value)
    return None


def goes_unconverted(parameter: Parameter, value: object) -> bool:
    """For a value that the parameter took: whether any of its type would go as its own bytes."""
    if not isinstance(value, np.generic) or type(value) is not value.dtype.type:
        return False
    if parameter.form == Form.UNKNOWN:
        return value.dtype.names is None and dtypes.is_dtype(value.dtype)
    needed = scalar_type(parameter)
    return needed is not None and needed == value.dtype


def _int128_bytes(parameter: Parameter, number: int) -> bytes:
    try:
        return number.to_bytes(16, "little", signed=parameter.kind == Kind.INT)
    except OverflowError:
        raise ArgumentError(f"got {describe(number)}, which {parameter} cannot hold") from None


def value_bytes(parameter: Parameter, value: Any, submission: Submission) -> bytes:
    """The bytes of any argument that is not a device array."""
    if parameter.form == Form.REFERENCE:
        raise ArgumentError("a host cannot pass a reference; declare a pointer or a value")
    if parameter.form in (Form.POINTER, Form.SPAN, Form.ROWS):
        value = value.array if isinstance(value, Argument) else value
        if value is None:
            return bytes(parameter.nbytes)
        if isinstance(value, unsafe.pointer) and parameter.form == Form.POINTER:
            return value.address.to_bytes(8, "little")
        if isinstance(value, int | np.integer):
            raise ArgumentError(
                f"got {describe(value)}, but a device array is needed; if it is an address, pass "
                "ox.unsafe.pointer(address), or None for null"
            )
        raise foreign.not_on_device(value)
    if parameter.size == 8 and (parameter.form == Form.UNKNOWN or parameter.kind != Kind.FLOAT):
        handle = (
            value.address
            if isinstance(value, unsafe.pointer)
            else _texture_handle(value, submission)
        )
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
    if data is None and parameter.form == Form.UNKNOWN:
        raise ArgumentError(
            f"got {describe(value)}, but with no source its type is unknown; pass a NumPy scalar "
            'such as numpy.int32(n), or give get_function a signature="..."'
        )
    if data is None:
        raise ArgumentError(
            f"got {describe(value)}, but a NumPy record or array, a ctypes structure or "
            f"ox.unsafe.Bytes of {parameter.size} bytes is needed"
        )
    if len(data) != parameter.size:
        raise ArgumentError(
            f"got {len(data)} bytes ({describe(value)}), but {parameter.size} are needed"
        )
    return data
