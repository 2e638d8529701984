"""What we know about CuPy and PyTorch in particular. Neither is imported unless the user has."""

import sys
from functools import cache
from typing import Any

from ..backend.select import active
from ..errors import ArgumentError
from ..runtime.block import Block, foreign_block
from ..runtime.scope import CUPY, Library, primary_context
from .view import view_span


def torch() -> Any:
    return sys.modules["torch"]


def is_cupy(array: object) -> bool:
    return isinstance(array, getattr(sys.modules.get("cupy"), "ndarray", ()))


def is_torch(array: object) -> bool:
    return isinstance(array, getattr(sys.modules.get("torch"), "Tensor", ()))


@cache
def torch_library() -> Library:
    return Library(torch()._C._cuda_getCurrentRawStream)


def running() -> tuple[Library, ...]:
    """The libraries that could be the consumer of an export that does not say who asked."""
    if "torch" in sys.modules and active().name == "cuda" and torch().cuda.is_initialized():
        return CUPY, torch_library()
    return (CUPY,)


def check_inside(start: int, end: int, first: int, last: int) -> None:
    if start != end and not first <= start < end <= last:
        raise ArgumentError(
            f"the array spans bytes {start - first}:{end - first} of an allocation of "
            f"{last - first} bytes, so it reaches past its allocation"
        )


def allocation_bounds(memory: Any) -> tuple[int, int] | None:
    """The bounds of a CuPy allocation. DLPack imports and module globals carry a wrong size."""
    if type(memory).__name__ == "DLPackMemory" or not memory.size:
        return None
    return memory.ptr, memory.ptr + memory.size


def cupy_block(base: Any, start: int, end: int) -> Block:
    """The block of a base array, wide enough for a view of it from `start` to `end`."""
    memory, kinds = base.data.mem, sys.modules["cupy"].cuda.memory
    first, last = view_span(base.data.ptr, base.dtype, base.shape, base.strides)
    if start != end:
        first, last = min(first, start), max(last, end)
    # For a strided import, CuPy gives unowned memory a size that is only a guess.
    guessed = isinstance(memory, kinds.UnownedMemory) and not base._c_contiguous
    if not guessed and (bounds := allocation_bounds(memory)):
        check_inside(start, end, *bounds)
    block = foreign_block(primary_context(memory.device_id), first, last - first, CUPY)
    block.pooled = isinstance(memory, kinds.PooledMemory)
    return block


def torch_block(storage: Any, start: int, end: int) -> Block:
    first, nbytes = storage.data_ptr(), storage.nbytes()
    check_inside(start, end, first, first + nbytes)
    block = foreign_block(primary_context(storage.device.index), first, nbytes, torch_library())
    block.pooled = storage.resizable()  # from the caching allocator, not from an import
    block.abandoned = _has_no_tensor
    return block


def _has_no_tensor(storage: Any) -> bool:
    return not is_torch_storage(storage) or torch()._C._storage_Use_Count(storage._cdata) <= 1


def is_torch_storage(owner: object) -> bool:
    return isinstance(owner, torch().UntypedStorage)
