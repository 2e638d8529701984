"""The block for an allocation of CuPy or PyTorch.

Real programs make a new array for nearly every launch. Holding each until its launch is complete
would keep hundreds alive where the library alone reuses two. But these allocators keep a block for
work on its own stream, and PyTorch's for any that it is told of. Such work needs no hold.
"""

cimport cython

from ..compat.cpython cimport read_attribute as read
from ..memory.block cimport Origin, new_block
from ..order.context cimport primary_context
from ..submit.placement cimport Library, cupy_library, is_settled, torch_library
from ..submit.stream cimport timeline_of
from .torch_segments cimport is_kept_for

import sys

from ..views.view import view_span
from ..compat import cupy_private, torch_private
from . import libraries

cdef str C_CONTIGUOUS = cupy_private.C_CONTIGUOUS
cdef object has_no_tensor = torch_private.has_no_tensor


@cython.final
cdef class Known:
    cdef object pooled_memory  # CuPy's class for a block of its pool, or None until it is needed.
    cdef object read_memory, read_start, read_size, read_device  # Descriptors, set with that.
    cdef dict torch_streams  # For each of PyTorch's own streams, its object for `record_stream`.


cdef Known known = Known()
known.torch_streams = {}


cdef inline Block library_block(Library library, int device, uint64_t first, uint64_t last):
    cdef Block block = new_block(Origin.FOREIGN, primary_context(device), first, last - first)
    block.library, block.sharers = library, library.alone
    return block


cdef Block passing_cupy_block(object data, uint64_t start, uint64_t end):
    """A block for one use of the array with this `data`. None unless that is inside a pool's."""
    if known.read_memory is None:
        return None
    memory = read(known.read_memory, data)
    if type(memory) is not known.pooled_memory:
        return None
    cdef uint64_t first = read(known.read_start, memory)
    cdef uint64_t last = first + <uint64_t>read(known.read_size, memory)
    if start < first or end > last:
        return None
    cdef Block block = library_block(cupy_library, read(known.read_device, memory), first, last)
    block.pooled = True
    return block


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
    block.pooled = pooled
    if not pooled:
        kinds = sys.modules["cupy"].cuda.memory
        block.free_waits = isinstance(memory, (kinds.Memory, kinds.ManagedMemory))
    elif known.read_memory is None and hasattr(kind := type(memory), "device_id"):
        known.read_start, known.read_size, known.read_device = kind.ptr, kind.size, kind.device_id
        known.read_memory = type(data).mem
    return block


cdef bint has_true_size(object memory, object base) except -1:
    """For a strided import, CuPy gives unowned memory a size that is only a guess."""
    is_unowned = isinstance(memory, sys.modules["cupy"].cuda.UnownedMemory)
    return libraries.allocation_bounds(memory) and (base.flags.c_contiguous or not is_unowned)


cdef Block torch_block(object storage, int device, uint64_t start, uint64_t end):
    cdef uint64_t first = storage.data_ptr()
    cdef uint64_t last = first + <uint64_t>storage.nbytes()
    if start < first or end > last:
        libraries.check_inside(start, end, first, last)
    cdef Block block = library_block(torch_library(), device, first, last)
    # Only the caching allocator's memory can be resized, and not what PyTorch has imported.
    block.pooled, block.is_abandoned = storage.resizable(), has_no_tensor
    return block


cdef Block passing_torch_block(int device, uint64_t start, uint64_t end):
    """A block for one use on PyTorch's current stream. None unless that needs no more care."""
    cdef Library library = torch_library()
    # Only a tensor's storage could say whether it is one of those that other libraries share.
    if library.alone.was_extended or start == end:
        return None
    cdef Block block = library_block(library, device, start, end)
    block.pooled, block.reused_after = True, library.current(block.context)
    return block if is_kept_for(start, block.reused_after) else None


cdef int protect_tensor(object tensor, Block block, bint has_asked) except -1:
    """Have the allocator keep a tensor's memory for the work on PyTorch's current stream.

    It is done at every use, since PyTorch forgets it when `resize_` frees the memory, which often
    comes back at the same address. With `has_asked`, `passing_torch_block` has just said no.
    """
    stream = (<Library>block.library).current(block.context)
    theirs = known.torch_streams.get(stream)
    if is_settled(stream) and (theirs is not None or (theirs := own_torch_stream(stream))):
        if has_asked or not is_kept_for(block.region.start, stream):
            tensor.record_stream(theirs)
        block.reused_after = stream
    return 0


cdef object own_torch_stream(object stream):
    theirs = torch_private.own_current_stream(stream.context._ordinal)
    if theirs is not None:
        known.torch_streams[stream], timeline_of(stream).permanent = theirs, True
    return theirs
