"""Other libraries' memory as views: by DLPack, the CUDA Array Interface or `__cuda_oxide_use__`."""

import contextlib
import operator
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, Protocol

import numpy as np

from ..backend.interface import LEGACY_STREAM, Location
from ..backend.select import active
from ..backend.with_block import with_block
from ..errors import ArgumentError, OxideError
from ..runtime.backlog import OnDrop
from ..runtime.block import foreign_block
from ..runtime.context import Context, current_context
from ..runtime.party import hand_over
from ..runtime.pool import Storage, foreign_storage
from ..runtime.scope import CUPY, Library, current_scope, from_handle, primary_context
from ..runtime.stream import Stream
from ..runtime.submission import Submission
from ..runtime.timeline import Inside
from . import dlpack, elements, libraries
from .bare import library_view, view_of
from .dlpack import Described
from .view import View, view_span, view_storage

Mode = Literal["read", "write"]


@dataclass(frozen=True)
class Span:
    """Device memory that `__cuda_oxide_use__` yields. Strides are in bytes; None is C order."""

    ptr: int
    shape: int | Sequence[int]
    dtype: elements.DTypeLike
    strides: Sequence[int] | None = None


class ThirdParty(Protocol):
    """An allocation that orders itself, given the stream and the mode of each use."""

    def __cuda_oxide_use__(
        self, stream: Stream, mode: Mode
    ) -> contextlib.AbstractContextManager[Span]: ...


def _allocation_at(address: int) -> Location:
    with Inside(current_context()._primary):
        found = active().locate(address) if address > 0 else None
    if found is None:
        raise ArgumentError(f"{address:#x} is not in any allocation that a device can reach")
    return found


def locate(start: int, end: int) -> Context:
    """The context that foreign bytes belong to. They must all be in one device allocation."""
    if start == end:
        return current_context()._primary
    found = _allocation_at(start)
    libraries.check_inside(start, end, found.start, found.end)
    return primary_context(found.device)


def described(
    address: Any, shape: Any, dtype: elements.DTypeLike, strides: Any, readonly: bool = False
) -> Described:
    """A layout as a caller spells it, with the type of each part checked."""
    if not hasattr(address, "__index__"):
        raise ArgumentError(f"an address is an integer; got {elements.describe(address)}")
    return Described(
        operator.index(address),
        elements.device_copy(dtype),
        elements.integers(shape, "a shape"),
        None if strides is None else elements.integers(strides, "strides"),
        readonly,
    )


def wrap(array: Described, owner: object, library: Library | None = None, **extras: Any) -> View:
    """A view of foreign memory, which `owner` keeps alive."""
    start, end = view_span(array.address, array.dtype, array.shape, array.strides)
    block = foreign_block(locate(start, end), start, end - start, library)
    return view_storage(View, foreign_storage(block, owner), *array, **extras)


def _read_span(span: object) -> Described:
    if not isinstance(span, Span):
        raise ArgumentError(f"__cuda_oxide_use__ must yield an ox.Span; got {type(span).__name__}")
    return described(span.ptr, span.shape, span.dtype, span.strides)


@with_block
def _revisit(guest: ThirdParty, array: Described, stream: Stream, write: bool) -> Iterator[None]:
    with guest.__cuda_oxide_use__(stream, "write" if write else "read") as span:
        if _read_span(span) != array:
            raise ArgumentError(f"a {type(guest).__name__} has moved since it was imported")
        yield


def _from_third_party(guest: ThirdParty, write: bool, submission: Submission, once: bool) -> View:
    if once and submission.scope.open_capture is None:
        stream = submission.choose_stream()
        manager = guest.__cuda_oxide_use__(stream, "write" if write else "read")
        return wrap(_read_span(submission.enter(manager)), guest)
    # This visit only learns the span. Each submission, or each replay, makes its own.
    with guest.__cuda_oxide_use__(submission.likely_context()._side_stream, "read") as span:
        array = _read_span(span)
    return wrap(array, guest, guest=partial(_revisit, guest, array))


def _interface_element(typestr: object, fields: Any) -> np.dtype[Any]:
    if not isinstance(typestr, str):
        raise ValueError(f"typestr must be a string; got {typestr!r}")
    dtype = np.dtype(typestr)
    if dtype.type is not np.void:
        return dtype
    if not any(field[0] for field in fields or ()):
        raise ValueError(f"{dtype} does not say what its elements are; use DLPack")
    record: np.dtype[Any] = np.lib.format.descr_to_dtype(fields)
    if record.itemsize != dtype.itemsize:
        raise ValueError(f"typestr says {dtype.itemsize} bytes, and descr {record.itemsize}")
    return record


def _interface_stream(interface: Any) -> int | None:
    stream = interface.get("stream")
    if stream is not None and not 0 < operator.index(stream) < 1 << 64:
        raise ValueError(f"stream {stream} is not allowed")
    return None if stream is None else operator.index(stream)


def _read_interface(interface: Any) -> tuple[Described, int | None]:
    try:
        if interface.get("mask") is not None:
            raise ValueError("masks are not supported")
        address, readonly = interface["data"]
        dtype = _interface_element(interface["typestr"], interface.get("descr"))
        layout = tuple(interface["shape"]), dtype, interface.get("strides")
        return described(address or 0, *layout, bool(readonly)), _interface_stream(interface)
    except (
        AttributeError,
        LookupError,
        OverflowError,
        SyntaxError,
        TypeError,
        ValueError,
    ) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise ArgumentError(f"bad __cuda_array_interface__: {cause}") from None


def _add_producer(view: View, handle: int | None) -> View:
    if handle is not None:
        view._block.join("producer").see(from_handle(handle, None, view._block.context))
    return view


def _from_interface(array: Any, interface: object) -> View:
    layout, stream = _read_interface(interface)
    return _add_producer(wrap(layout, array), stream)


def _producer_stream(array: Any) -> int | None:
    """DLPack never names it, but the array interface does, for the types that it can describe."""
    try:
        return _interface_stream(array.__cuda_array_interface__)
    except Exception:  # each library refuses a type with an error of its own
        return None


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
    producer = _producer_stream(array)
    # The capsule keeps the memory alive, but only the array keeps its stream alive.
    owner = OnDrop(release) if producer is None else (OnDrop(release), array)
    view = wrap(layout, owner, library, autograd=tensor)
    if submission.scope.open_capture is None:
        # The producer has put its pending work before this stream, and before no other.
        hand_over(view._block, view._keeper, stream, alone=True)
    return _add_producer(view, producer)


def _from_memory_pointer(pointer: Any) -> View:
    bounds = libraries.allocation_bounds(pointer.mem)
    first, last = bounds or (_allocation_at(pointer.ptr)[1:] if pointer.ptr else (0, 0))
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
        return _from_third_party(array, write, submission, once)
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
    several = isinstance(arrays, Sequence | Iterator | set) and not isinstance(arrays, str)
    for array in arrays if several else (arrays,):  # type: ignore[attr-defined]
        view = view_of(array, write, submission)
        if view is None:
            raise ArgumentError(f"{'write' if write else 'read'}=: {not_on_device(array)}")
        submission.add(view, write)
