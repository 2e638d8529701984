from libc.stdint cimport uint64_t

from .block cimport Block, Origin
from .scope cimport StreamCore
from .timeline cimport ContextCore

cdef class Storage:
    cdef readonly Block _block
    cdef readonly object _owner
    cdef readonly str _ownership
    cdef uint64_t start, size
    cdef bint owns
    cdef object member
    cdef object __weakref__

cpdef Storage allocate(uint64_t nbytes, ContextCore context, StreamCore stream, Origin origin)
cdef int hold_foreign(Block block, object keeper) except -1
