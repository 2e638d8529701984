"""Copies and fills, on the device and to and from the host.

Host arrays go through pinned staging, which is storage like any other. So a NumPy source is
free to change when the call returns, and no copy makes the driver block on pageable memory.
"""

import contextlib
import math
from collections.abc import Coroutine, Iterator
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import numpy.typing as npt

from .. import dtypes
from ..backend.interface import Strided
from ..backend.select import active
from ..errors import ArgumentError
from ..runtime.block import Origin
from ..runtime.reactor import reached
from ..runtime.scope import refuse_in_capture
from ..runtime.stream import Stream, StreamLike, download_stream, wait_for
from ..runtime.submission import Submission
from ..runtime.timeline import Mark
from . import elements, libraries
from .view import View, new_view

HostArray = npt.NDArray[Any]

_PIECE = 256 << 20  # the most staging that one transfer takes at a time


def plain(view: View) -> View:
    """The view with a sub-array element's axes spelled out, as NumPy would hold it."""
    base, inner = view.dtype.base, view.dtype.shape
    steps = [base.itemsize * math.prod(inner[axis + 1 :]) for axis in range(len(inner))]
    return view._derive(View, base, (*view.shape, *inner), (*view.strides, *steps))


def host_array(pinned: View) -> HostArray:
    """Pinned memory as a NumPy array that keeps it alive. Orders nothing."""
    view = plain(pinned)
    interface = {
        "version": 3,
        "data": (view._address or 1, False),
        "typestr": f"|V{view.dtype.itemsize}",
        "shape": view.shape,
        "strides": view.strides,
    }
    memory = SimpleNamespace(__array_interface__=interface, storage=pinned.storage)
    return np.asarray(memory).view(view.dtype)


def _runs(*views: View) -> tuple[list[Strided], tuple[int, ...], int]:
    """The fewest axes that walk all the views together, over runs of contiguous bytes."""
    first = views[0]
    axes = [
        axis for axis in zip(first.shape, *(v.strides for v in views), strict=True) if axis[0] > 1
    ]
    merged = [(first.dtype.itemsize, *[1] * len(views))]
    for length, *strides in sorted(axes, key=lambda axis: abs(axis[1])):
        inner, *steps = merged[-1]
        if strides == [inner * step for step in steps]:
            merged[-1] = (inner * length, *steps)
        else:
            merged.append((length, *strides))
    outer = merged[:0:-1]
    sides = [Strided(v._address, tuple(a[i] for a in outer)) for i, v in enumerate(views, 1)]
    return sides, tuple(axis[0] for axis in outer), merged[0][0]


def fill(view: View, pattern: bytes, stream: StreamLike, eager: bool = False) -> None:
    with Submission(stream, "fill", "fill") as submission:
        submission.eager, submission.may_untrack = eager, not eager
        submission.prefer(view._block.context)
        submission.add(view, True)
        if view.size:
            (target,), shape, width = _runs(view)
            submission.run(partial(active().fill, target, shape, width, pattern))


def _copy(submission: Submission, target: View, source: View) -> Mark | None:
    submission.prefer(target._block.context)
    submission.add(source, False)
    submission.add(target, True)
    if not target.size:
        return None
    (to, start), shape, width = _runs(target, source)
    return submission.run(partial(active().copy, to, start, shape, width))


def _check_writable(target: View) -> None:
    """For a transfer of several steps, which must be refused before the first."""
    with Submission() as whole:
        whole.add(target, True)
        whole.check_borrows()


def _device_of(view: View) -> int | None:
    return None if view._block.origin == Origin.PINNED else view._block.context._ordinal


def copy(submission: Submission, target: View, source: View) -> None:
    """Copy between views of one shape and type, as if through a temporary."""
    devices = _device_of(target), _device_of(source)
    submission.name = (
        "download" if devices[0] is None else "upload" if devices[1] is None else "copy"
    )
    apart = None not in devices and devices[0] != devices[1]
    submission.across_devices = apart
    submission.prefer((source if devices[0] is None else target)._block.context)
    direct = not (target._overlaps(source) or (apart and not source.is_contiguous))
    # Only the runtime knows of a temporary, so a copy through one is always tracked.
    submission.may_untrack = direct and (target.is_contiguous or not apart)
    if not direct or (apart and not target.is_contiguous):
        _check_writable(target)
    if not direct:
        source = _gathered(source, submission, apart)
    if apart and not target.is_contiguous:
        # Between devices only whole runs can move, so the scattering is a second step.
        landed = new_view(View, target.shape, target.dtype, None, target._block.context)
        _copy(submission, landed, source)
        with Submission(_stream_at(target, submission), "copy", "copy") as scatter:
            _copy(scatter, target, landed)
    else:
        _copy(submission, target, source)


def _stream_at(view: View, submission: Submission) -> Stream:
    """For a step that must run where `view` lives: the copy's own stream, if that is there."""
    stream, home = submission.choose_stream(), view._block.context
    return stream if stream.context is home else home._default_stream


def _gathered(source: View, submission: Submission, apart: bool) -> View:
    chosen = submission.choose_stream()
    stream = _stream_at(source, submission) if apart else chosen
    temporary = new_view(View, source.shape, source.dtype, stream, source._block.context)
    with Submission(stream, "copy", "copy") as gather:
        if stream is not chosen and source._block.origin == Origin.FOREIGN:
            gather.meet(chosen)  # the only stream that its owner was told of
        _copy(gather, temporary, source)
    return temporary


def _pieces(view: View, array: HostArray) -> Iterator[tuple[View, HostArray]]:
    if view.nbytes <= _PIECE or not view.ndim:
        yield view, array
    elif rows := _PIECE // (view.nbytes // view.shape[0]):
        for start in range(0, view.shape[0], rows):
            yield view._index(slice(start, start + rows)), array[start : start + rows]
    else:
        for row in range(view.shape[0]):
            yield from _pieces(view._index(row), array[row, ...])


def _staging(view: View) -> View:
    return new_view(View, view.shape, view.dtype, None, view._block.context, Origin.PINNED)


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
    for view, part in _pieces(target, array):
        staging = _staging(view)
        np.copyto(host_array(staging), part)
        with Submission(stream, "copy", "upload") as submission:
            _copy(submission, view, staging)


def destination(view: View, out: HostArray | None, what: str) -> tuple[View, HostArray]:
    refuse_in_capture(what)
    view = plain(view)
    if out is None:
        return view, np.empty(view.shape, view.dtype)
    if not isinstance(out, np.ndarray) or not out.flags.writeable:
        raise ArgumentError(f"out must be a writable NumPy array; got {elements.describe(out)}")
    check_same(view, out, "out")
    return view, out


def _start_download(view: View, stream: StreamLike) -> tuple[list[Mark], HostArray]:
    staging = _staging(view)
    private = download_stream(view._block.context)
    with (
        private if stream is None else contextlib.nullcontext(stream) as chosen,
        Submission(chosen, "copy", "download") as submission,
    ):
        submission.eager = True
        mark = _copy(submission, staging, view)
    return [mark] if mark else [], host_array(staging)


def download(view: View, out: HostArray | None, stream: StreamLike) -> HostArray:
    view, out = destination(view, out, "to_host")
    for piece, part in _pieces(view, out):
        marks, staged = _start_download(piece, stream)
        wait_for(*marks)
        np.copyto(part, staged)
    return out


def download_async(
    view: View, out: HostArray | None, stream: StreamLike
) -> Coroutine[Any, Any, HostArray]:
    """Ordered now and in one piece, so that writes made before the await do not show."""
    view, result = destination(view, out, "to_host_async")
    marks, staged = _start_download(view, stream)

    async def finish() -> HostArray:
        await reached(*marks)
        np.copyto(result, staged)
        return result

    return finish()
