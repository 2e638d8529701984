"""Which stream CuPy's pool will reuse a block on. Checked on CuPy 14.2.

The pool keeps an arena for each stream, and a dropped block goes back to the one that it came from.
If our work is on that stream, the block needs no hold. CuPy does not show Python a
block's arena, so its address is read from the object's own bytes. That is tried first on a pool of
our own, and if anything looks different, no block's stream is ever known, and all are held.
"""

cimport cython
from cpython.ref cimport PyObject

import gc
from types import SimpleNamespace

from .feature import Feature


# The fields of a `PooledMemory`, from the last that Python can check.
cdef struct PooledFields:
    PyObject* pool
    PyObject* identity
    PyObject* chunk
    PyObject* attributes


@cython.final
cdef class Reader:
    cdef object verdict  # None until the layout has been checked; then whether it is as expected.
    cdef object kind  # `PooledMemory`, once that has been checked.
    cdef object pool, arenas  # The weak reference to the last pool, and that pool's dict.


cdef Reader reader = Reader()


cdef inline PooledFields* fields_of(object memory) noexcept:
    return <PooledFields*>(<char*><void*>memory + 48)


cdef bint in_arena_of(object memory, object handle) except -1:
    cdef PooledFields* fields = fields_of(memory)
    if fields.pool != <PyObject*>reader.pool:
        found = [each for each in gc.get_referents(memory.pool()) if type(each) is dict]
        reader.pool, reader.arenas = memory.pool, found[0] if len(found) == 1 else {}
    arena = (<dict>reader.arenas).get(handle)
    return arena is not None and arena() is (<object>fields.chunk).arena


def check_layout(cupy):
    cuda = cupy.cuda
    kind = cuda.memory.PooledMemory
    if (kind.__basicsize__, kind.__dictoffset__) != (48 + sizeof(PooledFields), 72):
        raise TypeError("PooledMemory has another size")
    # Nothing is ever enqueued on these streams, or stored at this address.
    device, before = cuda.runtime.getDevice(), cuda.get_current_stream()
    nowhere = cuda.UnownedMemory(512, 512, None, device)
    pool = cuda.MemoryPool(lambda nbytes: cuda.MemoryPointer(nowhere, 0))
    pool.set_limit(0)
    blocks = {}
    try:
        for handle in 0, 16:
            cuda.Stream.from_external(SimpleNamespace(__cuda_stream__=lambda: (0, handle))).use()
            blocks[handle] = pool.malloc(1).mem
    finally:
        before.use()
    for handle, memory in blocks.items():
        if not (
            fields_of(memory).pool == <PyObject*>memory.pool
            and fields_of(memory).identity == <PyObject*>memory.identity
            and type(<object>fields_of(memory).chunk) is cuda.memory._Chunk
            and in_arena_of(memory, handle)
            and not in_arena_of(memory, 16 - handle)
        ):
            raise TypeError("PooledMemory has other fields")
    reader.kind = kind
    return True


ARENAS = Feature("cupy", "each launch holds its CuPy arrays until it is complete", check_layout)


cpdef bint is_reused_on(object array, size_t stream) except -1:
    """Whether an array or its memory surely goes back to the arena of the stream with a handle."""
    if reader.verdict is None:
        reader.verdict = bool(ARENAS.found)
    if not reader.verdict:
        return False
    memory = array if type(array) is reader.kind else getattr(getattr(array, "data", 0), "mem", 0)
    if type(memory) is not reader.kind:
        return False
    # CuPy mostly calls the legacy stream 0. The arena of a per-thread stream has another key.
    return (stream == 1 and in_arena_of(memory, 0)) or in_arena_of(memory, stream)
