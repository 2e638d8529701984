"""The block for an allocation of CuPy or PyTorch, made when one of its arrays is first seen.

Real programs make a new array for nearly every launch. Holding each until its launch is complete
would keep hundreds alive where the library alone reuses two. But these allocators reuse a block in
the order of one stream. If that stream comes after our work, nothing needs to be held, so each
block notes such a stream in `reused_after`.
"""

cimport cython
from cpython.weakref cimport PyWeakref_NewRef

from ..memory.block cimport foreign_block
from ..order.context cimport primary_context
from ..submit.placement cimport Library, cupy_library, torch_library
from ..submit.stream cimport timeline_of
from ..compat.cupy_pool cimport is_reused_on

import sys

from ..views.view import view_span
from ..compat import cupy_private, torch_private
from . import libraries

cdef str C_CONTIGUOUS = cupy_private.C_CONTIGUOUS
cdef object has_no_tensor = torch_private.has_no_tensor


@cython.final
cdef class Known:
    cdef object pooled_memory  # CuPy's class for a block of its pool, or None until it is needed.
    cdef dict torch_streams  # For each of PyTorch's own streams, its object for `record_stream`.


cdef Known known = Known()
known.torch_streams = {}


cdef Block library_block(Library library, int device, uint64_t first, uint64_t last):
    cdef Block block = foreign_block(primary_context(device), first, last - first)
    block.library, block.sharers = library, library.sole_sharer(block.context)
    return block


cdef inline object only_stream(Block block):
    """Its library's current stream, or None while that is capturing."""
    return block.sharers.streams[0] if block.sharers.streams else None


cdef Block cupy_block(object base, uint64_t start, uint64_t end):
    """The block of a base array, wide enough for a view of it from `start` to `end`."""
    if known.pooled_memory is None:
        known.pooled_memory = sys.modules["cupy"].cuda.memory.PooledMemory
    data = base.data
    memory = data.mem
    cdef bint pooled = type(memory) is known.pooled_memory
    cdef uint64_t first = data.ptr, last, lowest = memory.ptr
    cdef uint64_t highest = lowest + <uint64_t>memory.size
    if getattr(base, C_CONTIGUOUS, False):
        last = first + <uint64_t>base.nbytes
    else:
        first, last = view_span(first, base.dtype, base.shape, base.strides)
    if start != end:
        if (start < lowest or end > highest) and (pooled or has_true_size(memory, base)):
            libraries.check_inside(start, end, lowest, highest)
        first, last = min(first, start), max(last, end)
    cdef Block block = library_block(cupy_library, memory.device_id, first, last)
    block.pooled, stream = pooled, only_stream(block)
    if not pooled:
        kinds = sys.modules["cupy"].cuda.memory
        block.free_waits = isinstance(memory, (kinds.Memory, kinds.ManagedMemory))
    elif stream is not None and is_reused_on(memory, <size_t>timeline_of(stream).handle):
        block.reused_after = stream
    return block


cdef bint has_true_size(object memory, object base) except -1:
    """For a strided import, CuPy gives unowned memory a size that is only a guess."""
    is_unowned = isinstance(memory, sys.modules["cupy"].cuda.UnownedMemory)
    return libraries.allocation_bounds(memory) and (base.flags.c_contiguous or not is_unowned)


cdef Block torch_block(object tensor, object storage, uint64_t start, uint64_t end):
    cdef uint64_t first = storage.data_ptr()
    cdef uint64_t last = first + <uint64_t>storage.nbytes()
    if start < first or end > last:
        libraries.check_inside(start, end, first, last)
    cdef Block block = library_block(torch_library(), tensor.get_device(), first, last)
    block.is_abandoned, stream = has_no_tensor, only_stream(block)
    # Only the caching allocator's memory can be resized, and not what PyTorch has imported.
    if storage.resizable():
        block.pooled, block.resizer = True, PyWeakref_NewRef(storage, None)
    if block.pooled and stream is not None and first != last:
        theirs = known.torch_streams.get(stream) or own_torch_stream(stream)
        if theirs is not None:
            # This delays nothing if it is the stream on which the tensor was allocated.
            tensor.record_stream(theirs)
            block.reused_after = stream
    return block


cdef object own_torch_stream(object stream):
    theirs = torch_private.own_current_stream(stream.context._ordinal)
    if theirs is not None:
        known.torch_streams[stream], timeline_of(stream).permanent = theirs, True
    return theirs
