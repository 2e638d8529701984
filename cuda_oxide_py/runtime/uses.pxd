cimport cython
from cpython.ref cimport Py_XDECREF, Py_XINCREF, PyObject

from .block cimport Block, Borrow, Extent
from .history cimport Region
from .scope cimport Library, Scope, StreamCore, as_stream, read_scope
from .timeline cimport ContextCore

cdef struct Use:
    Region region
    PyObject* block
    PyObject* keeper
    PyObject* borrow
    bint write

cdef class Uses:
    cdef Use* uses
    cdef Py_ssize_t count, capacity
    cdef readonly Scope scope
    cdef StreamCore stream
    # Set with any of the fields below, so that the usual launch tests one flag and resets none.
    cdef bint foreign, special
    cdef Library library
    cdef ContextCore home
    cdef StreamCore sighted
    cdef list autograd
    cdef list holds, guests, partners, marks
    cdef object entered
    cdef public bint eager, across_devices, handover
    cdef bint claimed
    cdef public object kind, name

    @cython.final
    cdef inline int append(
        self, const Region* region, bint write, PyObject* block, PyObject* keeper, PyObject* borrow
    ) except -1:
        if self.count == self.capacity:
            self.grow()
        cdef Use* use = &self.uses[self.count]
        use.region, use.write = region[0], write
        use.block, use.keeper, use.borrow = block, keeper, borrow
        Py_XINCREF(block)
        Py_XINCREF(keeper)
        Py_XINCREF(borrow)
        self.count += 1
        if self.library is None and (<Block>block).library is not None:
            self.note_library(<Block>block)
        return 0

    @cython.final
    cdef inline int add_quickly(self, Extent extent, bint write) except -1:
        if not extent.plain:
            return self.add(extent, write)
        return self.append(
            &extent.region, write, <PyObject*>extent._block, <PyObject*>extent._keeper, NULL
        )

    @cython.final
    cdef inline void drop_uses(self) noexcept:
        cdef Use* use
        while self.count:
            self.count -= 1
            use = &self.uses[self.count]
            Py_XDECREF(use.keeper)
            Py_XDECREF(use.block)
            Py_XDECREF(use.borrow)

    @cython.final
    cdef inline int begin(self, object stream) except -1:
        self.scope = read_scope()
        if isinstance(stream, StreamCore):
            self.stream = <StreamCore>stream
        else:
            self.stream = self.scope.stream if stream is None else as_stream(stream)
        return 0

    @cython.final
    cdef inline int end_quickly(self, object error) except -1:
        if self.special or self.foreign:
            return self.end(error)
        self.drop_uses()
        self.scope = self.stream = None
        return 0

    cdef int grow(self) except -1
    cdef int note_library(self, Block block) except -1
    cdef int end(self, object error) except -1
    cdef int restart(self) except -1
    cpdef int add(self, Extent extent, bint write) except -1
    cpdef int check_borrows(self) except -1
    cpdef int check_contexts(self) except -1
    cdef int check_context(self, Block block, ContextCore context) except -1
    cpdef ContextCore likely_context(self)
    cpdef StreamCore choose_stream(self)
    cdef StreamCore rotate(self)

cdef inline Borrow borrow_of(const Use* use):
    return None if use.borrow == NULL else <Borrow>use.borrow

cdef void* grown(void* items, Py_ssize_t* capacity, size_t size) except NULL
