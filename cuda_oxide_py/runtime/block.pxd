cimport cython
from cpython.list cimport PyList_GET_ITEM
from cpython.ref cimport PyObject
from libc.stdint cimport uint64_t

from .history cimport History, Region
from .scope cimport Library, StreamCore
from .timeline cimport ContextCore

cpdef enum Origin:
    DEVICE  # from CuPy's allocator
    PINNED  # from CuPy's pinned pool
    ADOPTED  # ours now, with a release of its own
    FOREIGN


@cython.final
cdef class Party:
    cdef readonly list streams, libraries
    cdef readonly set members
    cdef readonly Py_ssize_t joins

    cdef inline bint is_only(self, Library library, StreamCore stream) noexcept:
        return (
            len(self.streams) == 1 == len(self.libraries)
            and PyList_GET_ITEM(self.streams, 0) == <PyObject*>stream
            and PyList_GET_ITEM(self.libraries, 0) == <PyObject*>library
        )

    cpdef int see(self, StreamCore stream) except -1

cdef class Block:
    cdef Region region
    cdef readonly Origin origin
    cdef readonly ContextCore context
    cdef readonly uint64_t nbytes, serial
    cdef readonly object owner
    cdef readonly Party party
    cdef readonly Library library
    cdef public object site, abandoned, devices
    cdef public bint pooled
    cdef bint was_held
    cdef History history, usage

    cdef inline bint busy(self) noexcept:
        return self.usage.pending(&self.region, None) != NULL

    cpdef int share(self) except -1

cdef class Borrow:
    cdef readonly Borrow parent
    cdef public bint open, handed_over
    cdef readonly str description
    cdef list claims

cdef class Claim:
    cdef Borrow borrow
    cdef Block block
    cdef Region region
    cdef bint exclusive

cdef class Extent:
    cdef readonly Block _block
    cdef readonly object _keeper, _guest, _autograd
    cdef readonly Borrow _borrow
    cdef readonly bint _readonly
    cdef bint plain  # open, not empty, and none of the above applies
    cdef Region region

    cpdef int _check_open(self) except -1

cdef uint64_t party_changes

cdef uint64_t next_serial() noexcept
cdef Block new_block(Origin origin, ContextCore context, uint64_t start, uint64_t nbytes)
cdef int check_claims(Block block, const Region* region, bint write, Borrow through) except -1
