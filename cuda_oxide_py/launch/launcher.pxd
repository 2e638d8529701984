from cpython.ref cimport Py_XDECREF, Py_XINCREF, PyObject
from libc.stdint cimport int64_t, uint64_t

from ..backend.table cimport Handle, Status
from ..runtime.submission cimport Submission
from ..runtime.timeline cimport ContextCore
from ..storage.view cimport View

cdef enum:
    MAX_VALUES = 8448  # 256 Tile arrays of 16 axes
    KEY_WORDS = 48 * 1024

cdef struct Shape:  # with no padding, so that two can be compared as bytes
    int64_t grid[3]
    int64_t block[3]
    int64_t cluster[3]  # zeros if there is none
    int64_t shared_mem, cooperative

cdef class Argument:
    cdef readonly object array
    cdef readonly str mode
    cdef readonly bint strided, cast

    cdef inline bint writes(self, bint otherwise):
        return otherwise if self.mode is None else self.mode == "write"

cdef class Packet(Submission):
    cdef Handle function
    cdef Shape* shape
    cdef Packet next
    cdef bint taken, names_memory
    cdef void* values[MAX_VALUES]
    cdef uint64_t words[MAX_VALUES]
    cdef uint64_t key[KEY_WORDS]

    cdef Status enqueue(self, Handle stream) noexcept nogil

cdef class Entry:
    cdef Handle handle
    cdef int ordinal
    cdef Shape largest
    cdef int64_t max_threads
    cdef public int64_t shared_limit
    cdef bint plain
    cdef list variables
    cdef Shape checked  # the last to pass the full checks
    cdef public ContextCore checked_in

cdef class Code:
    cdef object load
    cdef Entry last
    cdef dict entries

    cpdef Entry entry(self, ContextCore context)

cdef class FastCall:
    cdef void* vectorcall
    cdef Py_ssize_t positional
    cdef bint takes_shared_mem
    cdef object __weakref__

    cdef object call(self, PyObject** arguments, stream, shared_mem, tuple named)

cdef class Launcher(FastCall):
    cdef public str _name
    cdef public bint _cooperative

    cdef Code pack(self, Packet packet, tuple args)
    cdef int read_shape(self, Shape* shape, object grid, object block, object shared_mem) except -1
    cdef int launch(self, Shape* shape, args, stream, tuple named, Prepared prepared) except -1

cdef class Prepared(FastCall):
    cdef Launcher launcher
    cdef Shape shape
    cdef ContextCore checked_in
    cdef object requires
    cdef tuple named

cdef PyObject* last_view_type

cdef inline bint is_view(PyObject* value) noexcept:
    """As isinstance, without walking the bases for the type that came last."""
    global last_view_type
    if <PyObject*>value.ob_type != last_view_type:
        if not isinstance(<object>value, View):
            return False
        Py_XINCREF(<PyObject*>value.ob_type)
        Py_XDECREF(last_view_type)
        last_view_type = <PyObject*>value.ob_type
    return True

cdef Packet take_packet()
cdef int finish(Packet packet, object error) except -1
cdef tuple naming(read, write)
cdef object blame(object error, str where)
