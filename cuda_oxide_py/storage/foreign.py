"""Importing any device array by the protocol that it offers, ordered with its producer."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..backend.interface import LEGACY_STREAM
from ..errors import ArgumentError, OxideError
from ..runtime.backlog import OnDrop
from ..runtime.party import hand_over
from ..runtime.scope import CUPY, current_scope, from_handle
from ..runtime.storage import Storage, foreign_storage
from ..runtime.submission import Submission
from . import dlpack, elements, libraries
from .array_interface import producer_stream, read_interface
from .bare import library_view, view_of
from .dlpack import Described
from .third_party import from_third_party
from .view import View, view_span, view_storage
from .wrapping import allocation_at, locate, wrap

_SEVERAL = (tuple, list, set, Sequence, Iterator)  # the abstract ones are slow to ask


def _add_producer(view: View, handle: int | None) -> View:
    if handle is not None:
        view._block.join("producer").see(from_handle(handle, None, view._block.context))
    return view


def _from_interface(array: Any, interface: object) -> View:
    layout, stream = read_interface(interface)
    return _add_producer(wrap(layout, array), stream)


def _from_dlpack(array: Any, submission: Submission) -> View:
    library = tensor = None
    if libraries.is_torch(array):  # a PyTorch from before the C exchange API
        array, library = array.detach(), libraries.torch_library()
        tensor = array
    stream = submission.early_stream()
    # PyTorch refuses the per-thread handle, and the legacy stream is ordered with that stream.
    stream = stream.context._default_stream if stream._timeline.raw == 2 else stream
    try:
        capsule = array.__dlpack__(stream=stream.ptr or LEGACY_STREAM, max_version=(1, 1))
    except TypeError:
        capsule = array.__dlpack__(stream=stream.ptr or LEGACY_STREAM)
    read, release = dlpack.consume(capsule)
    try:
        layout = read()
        locate(*view_span(*layout[:4]))
    except BaseException:
        release()
        raise
    producer = producer_stream(array)
    # The capsule keeps the memory alive, but only the array keeps its stream alive.
    owner = OnDrop(release) if producer is None else (OnDrop(release), array)
    view = wrap(layout, owner, library, autograd=tensor)
    if submission.scope.open_capture is None:
        # The producer has put its pending work before this stream, and before no other.
        hand_over(view._block, view._keeper, stream, alone=True)
    return _add_producer(view, producer)


def _from_memory_pointer(pointer: Any) -> View:
    bounds = libraries.allocation_bounds(pointer.mem)
    first, last = bounds or (allocation_at(pointer.ptr)[1:] if pointer.ptr else (0, 0))
    if not first <= pointer.ptr <= last:
        raise ArgumentError(
            f"the pointer is at byte {pointer.ptr - first}, outside its allocation of "
            f"{last - first} bytes"
        )
    array = Described(pointer.ptr, np.dtype(np.uint8), (last - pointer.ptr,), None, False)
    return wrap(array, pointer.mem, CUPY)


def is_memory_pointer(value: object) -> bool:
    return "cupy" in sys.modules and isinstance(value, sys.modules["cupy"].cuda.MemoryPointer)


def import_for(array: Any, write: bool, submission: Submission, once: bool = True) -> View | None:
    """A view of a foreign device array, for one submission if `once`; None if it is not one."""
    if hasattr(array, "__cuda_oxide_use__"):
        return from_third_party(array, write, submission, once)
    if is_memory_pointer(array):
        return _from_memory_pointer(array)
    if hasattr(array, "__dlpack__"):
        # The capsule says where it is too, so a producer may leave the second method out.
        where = array.__dlpack_device__()[0] if hasattr(array, "__dlpack_device__") else dlpack.CUDA
        on_device = where in (dlpack.CUDA, dlpack.CUDA_MANAGED)
        return _from_dlpack(array, submission) if on_device else None
    interface = getattr(array, "__cuda_array_interface__", None)
    return None if interface is None else _from_interface(array, interface)


def import_array(array: object, stream: object) -> View | None:
    """A lasting view of any device array; None if it is not one."""
    if isinstance(array, View):
        array._check_open()
        return array
    if libraries.is_torch(array):
        array = array.detach()  # type: ignore[attr-defined]
    bare = library_view(array)
    if bare is None:
        with Submission(stream) as visit:
            return import_for(array, False, visit, once=False)
    block, party = bare._block, bare._block.party
    if party is not None and current_scope().open_capture is None:
        for library in party.libraries:
            party.see(library.current(block.context))
    storage: Storage = foreign_storage(block, bare._keeper)
    layout = bare._address, bare.dtype, bare.shape, bare.strides, bare._readonly
    view = view_storage(View, storage, *layout, autograd=bare._autograd)
    return view if bare._borrow is None else view._borrowed(bare._borrow, False)


def not_on_device(value: object) -> OxideError:
    advice = (
        "; upload it with ox.asarray"
        if hasattr(value, "__array__") and getattr(value, "ndim", False)
        else ""
    )
    return ArgumentError(f"got {elements.describe(value)}, but a device array is needed{advice}")


def add_arrays(submission: Submission, arrays: object, write: bool) -> None:
    """Add what a `read=` or `write=` names: one array, or several."""
    several = isinstance(arrays, _SEVERAL) and not isinstance(arrays, str)
    for array in arrays if several else (arrays,):  # type: ignore[attr-defined]
        view = view_of(array, write, submission)
        if view is None:
            raise ArgumentError(f"{'write' if write else 'read'}=: {not_on_device(array)}")
        submission.add(view, write)
