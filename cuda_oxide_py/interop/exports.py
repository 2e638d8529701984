"""Our views as CuPy arrays, PyTorch tensors, DLPack capsules and CUDA array interfaces."""

import sys
import weakref
from typing import Any

from .. import dtypes
from ..device.interface import LEGACY_STREAM
from ..device.select import active
from ..errors import ArgumentError, DeviceError
from ..memory.block import Block
from ..memory.sharing import Export, memory_pointer, share_for_good
from ..memory.storage import Storage
from ..runtime.placement import CUPY, running_libraries, torch_library
from ..runtime.stream import from_handle
from ..storage import elements
from ..storage.view import View
from . import dlpack, libraries
from .library_arrays import remember_export

_RECENT_EXPORTS = 1024
# Our own storage that has lately gone to an unknown consumer, by the address that it was given.
_exported: dict[int, weakref.ref[Storage]] = {}


def _note_exported(view: View) -> None:
    owner = view.storage._foreign_owner
    if isinstance(owner, Storage) and owner.ownership == "owned":
        if len(_exported) >= _RECENT_EXPORTS:
            _exported.clear()
        _exported[view._region["start"]] = weakref.ref(owner)


def exported_storage(block: Block) -> Storage | None:
    """Our storage, if another library's block is a recent export of it."""
    storage = reference() if (reference := _exported.get(block.ptr)) else None
    fits = storage and block.ptr + block.nbytes <= storage._block.ptr + storage.nbytes
    return storage if fits else None


def _described(view: View) -> dlpack.Described:
    return dlpack.Described(view._address, view.dtype, view.shape, view.strides, view._readonly)


def _check_exportable(view: View) -> None:
    view._check_open()
    if view._use_hook is not None:
        raise ArgumentError(
            "memory that came by __cuda_oxide_use__ cannot be exported, because its owner would "
            "not hear of the uses; bracket them with ox.use and pass .ptr"
        )


def to_cupy(view: View) -> Any:
    _check_exportable(view)
    block, region = view._block, view._region
    export = Export(view, CUPY.current(block.context), CUPY)
    start, nbytes = region["start"], region["end"] - region["start"]
    pointer = memory_pointer(start, nbytes, export, block) + (view._address - start)
    array = sys.modules["cupy"].ndarray(view.shape, view.dtype, pointer, view.strides)
    remember_export(array, view)
    return array


def to_torch(view: View) -> Any:
    _check_exportable(view)
    if active().name != "cuda":
        raise DeviceError("PyTorch cannot see the simulator's memory; use to_host()")
    if any(stride < 0 for stride in view.strides):
        raise ArgumentError(f"PyTorch has no negative strides; this view has {view.strides}")
    dlpack.check_exportable(view.dtype)
    torch = libraries.start_torch()
    library, context = torch_library(), view._block.context
    export = Export(view, library.current(context), library)
    writable = _described(view)._replace(readonly=False)  # PyTorch has no read-only tensors
    tensor = torch.from_dlpack(dlpack.produce(writable, context._ordinal, export, None))
    remember_export(tensor.untyped_storage(), view)
    return tensor


def to_dlpack(view: View, stream: int | None, max_version: Any, device: Any, copy: Any) -> Any:
    _check_exportable(view)
    context = view._block.context
    if copy or (device is not None and tuple(device) != (dlpack.CUDA, context._ordinal)):
        raise BufferError("an export shares the memory where it is; it never copies")
    dlpack.check_exportable(view.dtype)
    if stream is not None and (not isinstance(stream, int) or stream < -1):
        raise ArgumentError(f"DLPack's stream is None, -1 or a handle; got {stream!r}")
    if stream == -1:
        export = Export(view, None, *running_libraries())
    else:
        # Asking the libraries first finds the object that owns the handle, and so holds it.
        current = {library: library.current(context) for library in running_libraries()}
        consumer = from_handle(stream or LEGACY_STREAM, None, context)
        export = Export(view, consumer, *(each for each in current if current[each] is consumer))
    _note_exported(view)
    return dlpack.produce(_described(view), context._ordinal, export, max_version)


def array_interface(view: View) -> dict[str, Any]:
    _check_exportable(view)
    dtype = view.dtype
    if elements.is_wrapper(dtype):
        # So that hasattr says no, and the consumer goes on to DLPack.
        raise AttributeError(f"__cuda_array_interface__ cannot name {dtypes.name(dtype)}")
    stream = share_for_good(view._block, view.storage, view, *running_libraries())
    _note_exported(view)
    return {
        "version": 3,
        "data": (view._address if view.size else 0, view._readonly),
        "typestr": dtype.str,
        "descr": dtype.descr,
        "shape": view.shape,
        "strides": None if view.is_contiguous else view.strides,
        "stream": stream.ptr,
    }
