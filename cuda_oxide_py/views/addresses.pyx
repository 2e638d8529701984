"""Finds our own storage from an address in it, once that address has left the runtime."""

cimport cython

from ..memory.block cimport Handle

import weakref
from bisect import bisect_left, bisect_right
from typing import Any


@cython.final
cdef class Known:
    cdef list starts  # In order. Storage that has died stays for a while.
    cdef list entries  # For each of those, its end and a weak reference.
    cdef Py_ssize_t purge_at


cdef Known known = Known()
known.starts, known.entries = [], []


cpdef int note_address(storage: Any) except -1:
    """Call it whenever somebody is told where our storage is. Anything else is ignored."""
    if not isinstance(storage, Handle) or (<Handle>storage).has_known_address:
        return 0
    (<Handle>storage).has_known_address = True
    if storage.ownership != "owned":
        return 0
    start = storage._block.ptr
    entry = start + max(storage.nbytes, 1), weakref.ref(storage)
    if len(known.starts) > known.purge_at:
        purge()
    # Whatever began among these bytes is dead.
    low, high = bisect_left(known.starts, start), bisect_left(known.starts, entry[0])
    if low < high:
        del known.starts[low:high], known.entries[low:high]
    known.starts.insert(low, start)
    known.entries.insert(low, entry)
    return 0


cpdef object storage_at(uint64_t address):  # type: (...) -> Any
    """The storage that has this byte, or None."""
    cdef Py_ssize_t index = bisect_right(known.starts, address) - 1
    if index < 0:
        return None
    end, reference = known.entries[index]
    return reference() if address < end else None


cdef int purge() except -1:
    cdef Py_ssize_t index, kept = 0
    for index in range(len(known.starts)):
        if known.entries[index][1]() is not None:
            known.starts[kept], known.entries[kept] = known.starts[index], known.entries[index]
            kept += 1
    del known.starts[kept:], known.entries[kept:]
    known.purge_at = 2 * kept + 64
    return 0
