"""Our views as CuPy arrays, PyTorch tensors, DLPack capsules and CUDA array interfaces."""

from ..views.sharing cimport memory_pointer, new_export
from ..submit.placement cimport cupy_library, running_torch, torch_library
from ..submit.stream cimport from_handle
from ..views.view cimport View
from .dlpack cimport DL_CUDA, new_capsule

import sys
from typing import Any

from .. import dtypes
from ..driver.interface import LEGACY_STREAM
from ..backends import active
from ..errors import ArgumentError, DeviceError
from ..views.sharing import share_for_good
from ..submit.placement import running_libraries
from ..views import elements
from . import libraries
from .library_arrays import remember_export


cdef int check_exportable(View view) except -1:
    view._check_open()
    if view._use_hook is not None:
        raise ArgumentError(
            "memory that came by __cuda_oxide_use__ cannot be exported, because its owner would "
            "not hear of the uses; bracket them with ox.use and pass .ptr"
        )
    return 0


def to_cupy(View view not None) -> Any:
    check_exportable(view)
    block, start = view._block, view.region.start
    export = new_export(view, cupy_library.current(block.context), (cupy_library,))
    pointer = memory_pointer(start, view.region.end - start, view._address - start, export, block)
    array = sys.modules["cupy"].ndarray(view.shape, view.element, pointer, view.strides)
    remember_export(array, view)
    return array


def to_torch(View view not None) -> Any:
    cdef int axis
    check_exportable(view)
    if running_torch() is None:
        if active().name != "cuda":
            raise DeviceError("PyTorch cannot see the simulator's memory; use to_host()")
        libraries.start_torch()
    for axis in range(view.rank):
        if view.steps[axis] < 0:
            raise ArgumentError(f"PyTorch has no negative strides; this view has {view.strides}")
    library = torch_library()
    export = new_export(view, library.current(view._block.context), (library,))
    # PyTorch has no read-only tensors.
    tensor = sys.modules["torch"].from_dlpack(new_capsule(view, export, False, False))
    remember_export(tensor.untyped_storage(), view)
    return tensor


def to_dlpack(
    View view not None, stream: int | None, max_version: Any, device: Any, copy: Any
) -> Any:
    check_exportable(view)
    context = view._block.context
    if copy or (device is not None and tuple(device) != (DL_CUDA, context._ordinal)):
        raise BufferError("an export shares the memory where it is; it never copies")
    versioned = max_version is not None and max_version[0] >= 1
    if stream is not None and (not isinstance(stream, int) or stream < -1):
        raise ArgumentError(f"DLPack's stream is None, -1 or a handle; got {stream!r}")
    if stream == -1:
        export = new_export(view, None, running_libraries())
    else:
        # Asking the libraries first finds the object that owns the handle, and so holds it.
        current = {library: library.current(context) for library in running_libraries()}
        consumer = from_handle(stream or LEGACY_STREAM, None, context)
        consumers = tuple([each for each in current if current[each] is consumer])
        export = new_export(view, consumer, consumers)
    return new_capsule(view, export, versioned, view._readonly)


def array_interface(View view not None) -> dict[str, Any]:
    check_exportable(view)
    dtype = view.dtype
    if elements.is_wrapper(dtype):
        # So that hasattr says no, and the consumer goes on to DLPack.
        raise AttributeError(f"__cuda_array_interface__ cannot name {dtypes.name(dtype)}")
    stream = share_for_good(view._block, view.storage, view, *running_libraries())
    return {
        "version": 3,
        "data": (view._address if view.size else 0, view._readonly),
        "typestr": dtype.str,
        "descr": dtype.descr,
        "shape": view.shape,
        "strides": None if view.is_contiguous else view.strides,
        "stream": stream.ptr,
    }
