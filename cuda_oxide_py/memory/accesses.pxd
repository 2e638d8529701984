cimport cython
from cpython.ref cimport Py_XINCREF, PyObject
from libc.stdint cimport uint64_t

from .block cimport Block
from .borrows cimport Borrow
from ..order.context cimport Context
from ..order.history cimport History, Mode
from ..order.region cimport Region
from ..order.timeline cimport Timeline


cdef class Extent:
    cdef Region region
    cdef readonly Block _block
    cdef readonly object _keep_alive  # What keeps the bytes from being freed. None once closed.
    cdef readonly object _use_hook  # None, or a context manager to enter around each submission.
    cdef public object _autograd  # None, or the PyTorch tensor whose version a write bumps.
    cdef readonly Borrow _borrow  # type: Borrow | None  # The borrow that it is a view of.
    cdef readonly bint _readonly
    cdef bint unrestricted  # Whether it is open and not empty, and nothing above limits its use.

    cpdef int _check_open(self) except -1


cdef enum Polling:
    NOT_POLLED
    POLLED
    UNRECORDED  # It is polled, and so leaves no record for a write to wait for.

cdef struct Access:  # It owns a reference to each of its three objects.
    Region region
    Mode mode
    Polling polling
    bint only_stores  # Whether a kernel is known to load none of these bytes.
    PyObject* block
    PyObject* keep_alive
    PyObject* borrow  # The borrow through whose view it is made, or NULL.


@cython.final
cdef class Accesses:
    cdef Access* items
    cdef Py_ssize_t count, capacity
    cdef public bint opaque  # Whether the work may also touch memory that is not listed.
    cdef bint private  # Whether some of the memory is known only to the runtime, as staging is.
    cdef bint polls  # Whether any access is polled.
    # Each of these is None until it is needed.
    cdef readonly list holds  # type: list[Any] | None  # What else has to outlast the work.
    cdef list use_hooks  # Pairs of a hook and the mode to tell it.
    cdef public list tensors  # type: list[Any] | None  # The PyTorch tensors that are written.
    # NULL until a merge. Then a hash table of twice the capacity, with each position plus one.
    cdef Py_ssize_t* places

    cdef int grow(self) except -1
    cpdef int add(self, Extent extent, Mode mode) except -1
    cdef void note_poll(self) noexcept
    cdef list leave_polls_unrecorded(self)
    cdef int merge_items(self, Accesses other, list keep_alives) except -1
    cpdef int tell_autograd(self) except -1
    cdef void drop_items(self) noexcept
    cdef void clear(self) noexcept
    cpdef int check_borrows(self) except -1
    cdef int check_contexts(self, Context context, str what, bint is_copy) except -1
    cdef int find_conflicts(self, History history, Timeline waiter, list waits) except -1
    cpdef int stamp(self, History history, Timeline timeline, uint64_t ticket) except -1


cdef inline int append(
    Accesses accesses, const Region* region, Mode mode, PyObject* block, PyObject* keep_alive,
    PyObject* borrow
) except -1:
    """Add an access whose rights have been checked."""
    if accesses.count == accesses.capacity:
        accesses.grow()
    cdef Access* access = &accesses.items[accesses.count]
    access.region, access.mode, access.polling = region[0], mode, NOT_POLLED
    access.only_stores = False
    access.block, access.keep_alive, access.borrow = block, keep_alive, borrow
    accesses.count += 1
    Py_XINCREF(block)
    Py_XINCREF(keep_alive)
    Py_XINCREF(borrow)
    return 0


cdef inline void note_stores(Accesses accesses, bint only_stores) noexcept:
    """Say of the latest access whether the kernel only stores there."""
    accesses.items[accesses.count - 1].only_stores = only_stores
