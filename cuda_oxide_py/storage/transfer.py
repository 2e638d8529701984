"""Copies that may take several steps: on the device, between devices, and from the host.

Host arrays go through pinned staging, which is storage like any other. So a NumPy source is
free to change when the call returns, and no copy makes the driver block on pageable memory.
"""

import math
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np

from .. import dtypes
from ..backends import active
from ..errors import ArgumentError
from ..interop import libraries
from ..memory.accesses import Accesses
from ..memory.block import Origin, foreign_block
from ..order.context import Context, ContextGuard
from ..order.history import Mode
from ..submit.operands import Operands
from ..submit.placement import running_torch
from ..submit.stream import Stream, own_stream
from ..support.nesting import check_host_values
from ..typing import HostArray, StreamLike
from ..views import elements
from ..views.staging import move_if_contiguous
from ..views.steps import copy_step
from ..views.storage import foreign_storage
from ..views.view import View, new_view, staging_for, view_span, view_storage

_PIECE = 256 << 20  # The most staging that one transfer takes at a time.


def expanded(view: View) -> View:
    """The view with a sub-array element's axes spelled out, as NumPy would hold it."""
    base, inner = view.dtype.base, view.dtype.shape
    if not inner:
        view._check_open()
        return view
    steps = [base.itemsize * math.prod(inner[axis + 1 :]) for axis in range(len(inner))]
    return view._derive(View, base, (*view.shape, *inner), (*view.strides, *steps))


def host_array(pinned: View) -> HostArray:
    """Pinned memory as a NumPy array that keeps it alive. Orders nothing."""
    view = expanded(pinned)
    interface = {
        "version": 3,
        "data": (view._address or 1, False),
        "typestr": f"|V{view.dtype.itemsize}",
        "shape": view.shape,
        "strides": view.strides,
    }
    memory = SimpleNamespace(__array_interface__=interface, storage=pinned.storage)
    return np.asarray(memory).view(view.dtype)


def _home(target: View, source: View) -> Context:
    return (source if target._block.origin == Origin.PINNED else target)._block.context


def _check_writable(target: View) -> None:
    """A transfer of several steps must be refused before the first."""
    whole = Accesses()
    whole.add(target, Mode.WRITE)
    whole.check_borrows()


def _device_of(view: View) -> int | None:
    return None if view._block.origin == Origin.PINNED else view._block.context._ordinal


def copy(target: View, source: View, stream: Stream | None) -> None:
    """Copy between views of one shape and type, as if through a temporary."""
    devices = _device_of(target), _device_of(source)
    # Between devices only contiguous bytes can move, so gathering and scattering are more steps.
    apart = None not in devices and devices[0] != devices[1]
    gathers = target._overlaps(source) or (apart and not source.is_contiguous)
    scatters = apart and not target.is_contiguous
    if not (gathers or scatters):
        copy_step(target, source, stream)
        return
    _check_writable(target)
    stream = Operands(stream, home=_home(target, source)).choose_stream()
    if gathers:
        there = _stream_at(source, stream) if apart else stream
        temporary = new_view(View, source.shape, source.dtype, there, source._block.context)
        # A foreign array's owner was told only of the copy's own stream.
        told = stream if there is not stream and source._block.origin == Origin.FOREIGN else None
        copy_step(temporary, source, there, after=told, staged=True)
        source = temporary
    if scatters:
        landed = new_view(View, target.shape, target.dtype, None, target._block.context)
        copy_step(landed, source, stream, staged=True)
        source, stream = landed, _stream_at(target, stream)
    copy_step(target, source, stream, staged=True)


def _stream_at(view: View, stream: Stream) -> Stream:
    """The stream for a step that must run where `view` lives: the copy's own, if that is there."""
    home = view._block.context
    return stream if stream.context is home else own_stream(home, "default")


def pieces(view: View, array: HostArray, most: int = 0) -> Iterator[tuple[View, HostArray]]:
    most = most or _PIECE
    if view.nbytes <= most or not view.ndim:
        yield view, array
    elif rows := most // (view.nbytes // view.shape[0]):
        for start in range(0, view.shape[0], rows):
            yield view._index(slice(start, start + rows)), array[start : start + rows]
    else:
        for row in range(view.shape[0]):
            yield from pieces(view._index(row), array[row, ...], most)


def converted(array: HostArray, dtype: np.dtype[Any]) -> HostArray:
    """A host array as another tensor element, by value: NumPy would cast a wrapper's bits."""
    try:
        if elements.is_wrapper(dtype):
            return dtypes.from_floats(array, dtype)
        return (dtypes.to_floats(array) if elements.is_wrapper(array.dtype) else array).astype(
            dtype
        )
    except (TypeError, ValueError, OverflowError) as error:
        raise ArgumentError(
            f"got {elements.describe(array)}, which cannot become {dtypes.name(dtype)}: {error}"
        ) from None


def to_numpy(source: Any, dtype: np.dtype[Any] | None = None) -> HostArray:
    """A host array as it is, in native byte order; anything else converted to `dtype`."""
    if libraries.is_torch(source):  # by its bytes, since NumPy cannot be handed bfloat16
        element = elements.parse(source.dtype)
        flat = source.detach().resolve_conj().resolve_neg().contiguous().reshape(-1)
        data: HostArray = flat.view(libraries.torch().uint8).numpy()
        return data.view(element).reshape(tuple(source.shape))
    check_host_values(source, dtype)
    try:
        if hasattr(source, "__array__") or dtype is None:
            array = np.asarray(source)
        elif elements.is_wrapper(dtype):
            array = dtypes.from_floats(source, dtype)
        else:
            array = np.asarray(source, dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise ArgumentError(
            f"got {elements.describe(source)}, which is no array: {error}"
        ) from None
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def check_same(target: View, source: View | HostArray, what: str) -> None:
    if target.dtype != source.dtype or target.shape != source.shape:
        raise ArgumentError(
            f"{what} has {dtypes.name(source.dtype)} with shape {source.shape}, but "
            f"{dtypes.name(target.dtype)} with shape {target.shape} is needed"
        )


def upload(target: View, array: HostArray, stream: StreamLike) -> None:
    elements.check_bools(array)
    _check_writable(target)
    for view, part in pieces(target, array):
        staging = staging_for(view)
        if not move_if_contiguous(staging, part, True):
            np.copyto(host_array(staging), part)
        copy_step(view, staging, stream, staged=True)


def upload_in_place(target: View, array: HostArray, owner: object, stream: StreamLike) -> bool:
    """Copy straight from a pinned array, and hold its owner. False if it is not pinned."""
    start, end = view_span(array.ctypes.data, array.dtype, array.shape, array.strides)
    context = target._block.context._primary
    with ContextGuard(context):
        found = active().locate(start)
    if found is None or not found.start <= start < end <= found.end:
        return False
    elements.check_bools(array)
    # A pinned tensor may be the target of a copy that PyTorch has not finished.
    block = foreign_block(context, start, end - start)
    if libraries.is_torch(owner) and (library := running_torch()) is not None:
        block.join("owner", library)
    layout = array.ctypes.data, array.dtype, array.shape, array.strides
    source = view_storage(View, foreign_storage(block, (owner, array)), *layout)
    copy_step(target, source, stream, staged=True)
    return True
