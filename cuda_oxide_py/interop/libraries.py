"""What we know about CuPy and PyTorch in particular. Neither is imported unless the user has."""

import sys
from typing import Any

from ..compat import cupy_private, torch_private
from ..errors import ArgumentError
from ..support.nesting import brief

# The patch swaps CuPy for a stand-in and back, and the arrays of both stay valid arguments.
_array_classes: set[type] = set()
_pointer_classes: set[type] = set()


def note_cupy_classes(array: type, pointer: type) -> None:
    """Count these as CuPy's, also while `sys.modules` has another `cupy`."""
    _array_classes.add(array)
    _pointer_classes.add(pointer)


def torch() -> Any:
    return sys.modules["torch"]


def is_cupy(array: object) -> bool:
    return isinstance(array, (getattr(sys.modules.get("cupy"), "ndarray", ()), *_array_classes))


def is_torch(array: object) -> bool:
    return isinstance(array, getattr(sys.modules.get("torch"), "Tensor", ()))


def is_memory_pointer(value: object) -> bool:
    current = sys.modules["cupy"].cuda.MemoryPointer if sys.modules.get("cupy") else ()
    return isinstance(value, (current, *_pointer_classes))


def check_from_cupy(raw: object, kind: str) -> None:
    if not ("cupy" in sys.modules and isinstance(raw, cupy_private.original(kind))):
        raise ArgumentError(f"from_cupy needs a cupy.{kind}; got {brief(raw)}")


def start_torch() -> Any:
    """Import PyTorch and have it start CUDA."""
    import torch

    torch.cuda.init()
    return torch


def check_inside(start: int, end: int, first: int, last: int) -> None:
    if start != end and not first <= start < end <= last:
        raise ArgumentError(
            f"the array spans bytes {start - first}:{end - first} of an allocation of "
            f"{last - first} bytes, so it reaches past its allocation"
        )


def allocation_bounds(memory: Any) -> tuple[int, int] | None:
    """The bounds of a CuPy allocation. DLPack imports and module globals carry a wrong size."""
    if type(memory).__name__ == cupy_private.DLPACK_MEMORY or not memory.size:
        return None
    return memory.ptr, memory.ptr + memory.size


class TracedTensor(ArgumentError):
    """PyTorch is tracing the call. A launch answers this by becoming one of its operators."""


def check_has_memory(tensor: Any) -> None:
    """Raise for a subclass that only stands for a tensor."""
    kind = type(tensor)
    if torch_private.is_traced(tensor):
        raise TracedTensor(f"got a {kind.__name__}, which has no memory")
    if kind is not torch().Tensor and kind.__torch_dispatch__ != torch().Tensor.__torch_dispatch__:
        advice = "; pass its .to_local()" if hasattr(tensor, "to_local") else ""
        raise ArgumentError(f"got a {kind.__name__}, which wraps other tensors{advice}")


def no_memory(tensor: Any, error: Exception) -> ArgumentError:
    """PyTorch's own message ends in a trace of its C++ stack."""
    if tensor.is_meta:
        cause = "it is on the meta device"
    elif tensor.layout is not torch().strided:
        cause = f"its layout is {tensor.layout}; pass its .to_dense() or its .values()"
    else:
        cause = f"{str(error).splitlines()[0]}. Under vmap, give a custom operator a rule"
    return ArgumentError(f"got a PyTorch tensor that is no strided array: {cause}")
