"""What we know about CuPy and PyTorch in particular. Neither is imported unless the user has."""

import sys
from typing import Any

from ..compat import cupy_private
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
