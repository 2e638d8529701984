"""Importing a device array by the protocol that it offers, ordered with its producer.

Each protocol orders the two sides once, at the import, and says nothing of the producer's later
work. So wherever its stream can be learnt, that becomes a sharer of the memory.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..driver.interface import LEGACY_STREAM
from ..errors import ArgumentError
from ..order.deferred import OnDrop
from ..order.history import Mode
from ..submit.hand_over import record_library_work
from ..submit.operands import Operands
from ..submit.placement import CUPY
from ..submit.stream import Stream, from_handle
from ..views.view import View, view_span
from . import dlpack, libraries
from .array_interface import beyond_dlpack, read_interface
from .dlpack import Described
from .use_protocol import from_use_protocol
from .wrapping import allocation_at, locate, wrap

# Each gives a view of some array on the host, or None. Only the simulator can use such memory.
host_importers: list[Callable[[Any, Operands], View | None]] = []


def _add_producer(view: View, handle: int | None) -> View:
    if handle is not None:
        view._block.join("producer")
        view._block.see(from_handle(handle, None, view._block.context))
    return view


def _from_interface(array: Any, interface: object) -> View:
    layout, stream = read_interface(interface)
    return _add_producer(wrap(layout, array), stream or _unnamed_stream(array))


def _unnamed_stream(array: object) -> int | None:
    """No stream should mean that nothing is pending, but Numba says so of its default stream."""
    is_numba = any(kind.__module__.startswith("numba") for kind in type(array).__mro__)
    return LEGACY_STREAM if is_numba else None


def _capsule_for(array: Any, stream: Stream) -> object:
    try:
        return array.__dlpack__(stream=stream.ptr or LEGACY_STREAM, max_version=(1, 1))
    except TypeError:
        return array.__dlpack__(stream=stream.ptr or LEGACY_STREAM)


def _from_dlpack(array: Any, operands: Operands) -> View:
    capsule, stream = operands.ask_producer(partial(_capsule_for, array))
    read, release = dlpack.consume(capsule)
    try:
        layout = read()
        locate(*view_span(*layout[:4]))
    except BaseException:
        release()
        raise
    producer, immutable = beyond_dlpack(array)
    # The capsule keeps the memory alive, but only the array keeps its stream alive.
    view = wrap(layout, OnDrop(release) if producer is None else (OnDrop(release), array))
    if immutable:
        view._block.immutable = True
        view = view._derive(type(view))
    if stream is not None:
        # The producer has put its pending work before this stream, and before no other.
        record_library_work(view._block, view._keep_alive, [stream])
    return _add_producer(view, producer or _unnamed_stream(array))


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


def import_by_protocol(
    array: Any, mode: Mode, operands: Operands, lasting: bool = False
) -> View | None:
    """A view of a foreign device array, for one submission unless `lasting`; else None."""
    if hasattr(array, "__cuda_oxide_use__"):
        return from_use_protocol(array, mode, operands, lasting)
    for importer in host_importers:
        if (view := importer(array, operands)) is not None:
            return view
    if libraries.is_memory_pointer(array):
        return _from_memory_pointer(array)
    if hasattr(array, "__dlpack__"):
        # The capsule says where it is too, so a producer may leave the second method out.
        where = array.__dlpack_device__()[0] if hasattr(array, "__dlpack_device__") else dlpack.CUDA
        if where in (dlpack.CUDA, dlpack.CUDA_MANAGED):
            return _from_dlpack(array, operands)
    # A NumPy array over managed or mapped memory tells DLPack that it is the host's.
    interface = getattr(array, "__cuda_array_interface__", None)
    return None if interface is None else _from_interface(array, interface)
