"""New arrays that are like others, made by the library whose arrays those are.

Each maker holds only a layout, so it keeps none of the examples alive.
"""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from ...interop import libraries
from ...interop.library_arrays import library_view
from ...views.view import View, layout_only, new_view, view_storage
from .kinds import Unreplayable
from .state import is_copyable

_ALIGNMENT = 256  # Every allocator gives at least this.


def view_of(array: Any) -> View:
    view = array if isinstance(array, View) else library_view(array, False)
    assert view is not None
    return view


def family(array: Any) -> object:
    """Arrays of one family can be made from each other. PyTorch's must have one element type."""
    if isinstance(array, View):
        return View
    return array.dtype if libraries.is_torch(array) else "cupy"


def _new(example: Any, shape: tuple[int, ...]) -> Callable[[], Any]:
    if isinstance(example, View):
        return partial(new_view, type(example), shape, example.dtype, None)
    if libraries.is_torch(example):
        return partial(libraries.torch().empty, shape, dtype=example.dtype, device=example.device)
    cls: Callable[..., Any] = type(example)
    return partial(cls, shape, example.dtype)


def deriver(example: Any, distance: int) -> Callable[[Any], Any]:
    """What gives an array like `example`, so many bytes after the start of another's elements."""
    view, cls = view_of(example), type(example)
    dtype, shape, strides = view.dtype, view.shape, view.strides
    if isinstance(example, View):
        layout = dtype, shape, strides, view._readonly
        return lambda it: view_storage(
            cls, it.storage, it._address + distance, *layout, autograd=it._autograd
        )
    if libraries.is_torch(example):
        steps, offset = example.stride(), distance // dtype.itemsize
        return lambda it: it.as_strided(shape, steps, it.storage_offset() + offset)
    pointer = sys.modules["cupy"].cuda.MemoryPointer
    return lambda it: cls(
        shape, dtype, pointer(it.data.mem, it.data.ptr - it.data.mem.ptr + distance), strides
    )


class Copy(NamedTuple):
    """How to make arrays that are laid out as a group is, in new memory."""

    allocate: Callable[[], Any]
    lead: int  # How far into that array the group's bytes begin.
    members: list[Callable[[Any], Any] | None]  # Each is None if the member is that array itself.

    def arrays(self, allocated: Any) -> list[Any]:
        return [allocated if derive is None else derive(allocated) for derive in self.members]


def copy_of(start: int, end: int, arrays: Sequence[Any]) -> Copy:
    """It keeps the alignment, by which libraries choose their kernels."""
    views, lead = list(map(view_of, arrays)), start % _ALIGNMENT
    if len(set(map(family, arrays))) > 1 or not all(map(is_copyable, arrays, views)):
        raise Unreplayable(
            "it gives an array that cannot be copied: one that is pinned, read-only, of a subclass "
            "or in need of a gradient, or that shares memory with another library's"
        )
    for array, view in zip(arrays, views, strict=True):
        is_whole = view.nbytes == end - start and not lead
        if is_whole and view.strides == layout_only(0, view.dtype, view.shape, None).strides:
            distances = [each._address - start for each in views]
            derivers = map(deriver, arrays, distances)
            members = [None if it is array else by for it, by in zip(arrays, derivers, strict=True)]
            return Copy(_new(array, view.shape), 0, members)
    length = -(-(lead + end - start) // views[0].dtype.itemsize)
    distances = [each._address - start + lead for each in views]
    return Copy(_new(arrays[0], (length,)), lead, list(map(deriver, arrays, distances)))


def empty_like(example: Any) -> Callable[[], Any]:
    """For an array with no elements."""
    return _new(example, view_of(example).shape)
