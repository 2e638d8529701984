cimport cython
from libc.stdint cimport uint64_t

from ..memory.block cimport Block, Handle


@cython.final
cdef class Storage(Handle):
    cdef readonly Block _block
    cdef readonly str _ownership
    cdef object owner  # What keeps foreign memory alive, or the call that frees adopted memory.
    cdef uint64_t start, size
    cdef bint owns  # Whether its death gives the block back to the pool.
    cdef object member  # None, or its name among the block's sharers, which it leaves as it dies.
    cdef object __weakref__


cdef Storage owning(Block block)
