from libc.stdint cimport uint64_t

from .block cimport Block, Origin
from .scope cimport StreamCore
from .timeline cimport ContextCore

cdef list dropped
cdef list leaked
cdef bint closing, foreign_grew

cdef Block take(uint64_t nbytes, ContextCore context, StreamCore stream, Origin origin)
cdef bint may_inherit() noexcept
cdef int count_live(Block block) except -1
cdef void count_pending(Block block) noexcept
cdef int drop(Block block) except -1
cdef int drop_owner(Block block, object owner) except -1
cdef int hold(Block block, object owner) except -1
cdef int tidy() except -1
