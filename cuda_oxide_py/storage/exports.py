"""Our views as CuPy arrays, PyTorch tensors, DLPack capsules and CUDA array interfaces."""

import sys
from typing import Any

from .. import dtypes
from ..backend.interface import LEGACY_STREAM
from ..backend.select import active
from ..errors import ArgumentError, DeviceError
from ..runtime.party import Export, lend_for_good, memory_pointer
from ..runtime.scope import CUPY, from_handle
from . import dlpack, elements, libraries
from .bare import remember_export
from .view import View


def _described(view: View) -> dlpack.Described:
    return dlpack.Described(view._address, view.dtype, view.shape, view.strides, view.readonly)


def _check_lendable(view: View) -> None:
    view._check_open()
    if view._guest is not None:
        raise ArgumentError(
            "memory that came by __cuda_oxide_use__ cannot be exported, because its owner would "
            "not hear of the uses; bracket them with ox.use and pass .ptr"
        )


def to_cupy(view: View) -> Any:
    _check_lendable(view)
    block, region = view._block, view._region
    export = Export(view, CUPY.current(block.context), CUPY)
    start, nbytes = region["start"], region["end"] - region["start"]
    pointer = memory_pointer(start, nbytes, export, block) + (view._address - start)
    array = sys.modules["cupy"].ndarray(view.shape, view.dtype, pointer, view.strides)
    remember_export(array, view)
    return array


def to_torch(view: View) -> Any:
    _check_lendable(view)
    if active().name != "cuda":
        raise DeviceError("PyTorch cannot see the simulator's memory; use to_host()")
    if any(stride < 0 for stride in view.strides):
        raise ArgumentError(f"PyTorch has no negative strides; this view has {view.strides}")
    dlpack.check_exportable(view.dtype)
    import torch

    torch.cuda.init()
    library, context = libraries.torch_library(), view._block.context
    export = Export(view, library.current(context), library)
    writable = _described(view)._replace(readonly=False)  # PyTorch has no read-only tensors
    tensor = torch.from_dlpack(dlpack.produce(writable, context._ordinal, export, None))
    remember_export(tensor.untyped_storage(), view)
    return tensor


def to_dlpack(view: View, stream: int | None, max_version: Any, device: Any, copy: Any) -> Any:
    _check_lendable(view)
    context = view._block.context
    if copy or (device is not None and tuple(device) != (dlpack.CUDA, context._ordinal)):
        raise BufferError("an export shares the memory where it is; it never copies")
    dlpack.check_exportable(view.dtype)
    if stream is not None and (not isinstance(stream, int) or stream < -1):
        raise ArgumentError(f"DLPack's stream is None, -1 or a handle; got {stream!r}")
    if stream == -1:
        export = Export(view, None, *libraries.running())
    else:
        # Asking the libraries first finds the object that owns the handle, and so holds it.
        current = {library: library.current(context) for library in libraries.running()}
        consumer = from_handle(stream or LEGACY_STREAM, None, context)
        export = Export(view, consumer, *(each for each in current if current[each] is consumer))
    return dlpack.produce(_described(view), context._ordinal, export, max_version)


def array_interface(view: View) -> dict[str, Any]:
    _check_lendable(view)
    dtype = view.dtype
    if elements.is_wrapper(dtype):
        # So that hasattr says no, and the consumer goes on to DLPack.
        raise AttributeError(f"__cuda_array_interface__ cannot name {dtypes.name(dtype)}")
    stream = lend_for_good(view.storage, view, *libraries.running())
    return {
        "version": 3,
        "data": (view._address if view.size else 0, view.readonly),
        "typestr": dtype.str,
        "descr": dtype.descr,
        "shape": view.shape,
        "strides": None if view.is_contiguous else view.strides,
        "stream": stream.ptr,
    }
