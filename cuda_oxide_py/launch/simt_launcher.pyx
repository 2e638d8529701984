"""Packs a SIMT kernel's arguments by the signature that the compiler gave."""

cimport cython
from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.object cimport Py_TYPE, PyTypeObject
from cpython.ref cimport PyObject
from cpython.tuple cimport PyTuple_GET_ITEM
from libc.stdint cimport INT64_MAX, int64_t, uint64_t
from libc.string cimport memcpy, memset

from ..storage.bare cimport Seen, seen_before, view_of
from ..storage.view cimport View
from .launcher cimport MAX_VALUES, Argument, Code, Launcher, Packet, Shape, blame, is_view, naming
from .scalars cimport as_integer, as_real, narrow

import numpy as np

from ..compiler.parameters import Form, Kind
from ..errors import ArgumentError
from . import arguments

cdef enum Route:
    OTHER
    INTEGER
    FLOAT
    DOUBLE
    POINTER
    SPAN
    ROWS
    MAYBE_POINTER  # eight bytes of unknown type

cdef enum:  # what an element type's verdict depends on, as bits of an index
    OTHER_MODE = 1
    CAST = 2
    NAMES_MEMORY = 4
    CIRCUMSTANCES = 8

cdef struct Slot:
    Route route
    Py_ssize_t word, nbytes
    int64_t low, high
    uint64_t size, align_mask
    bint write
    PyObject* usual  # the element type of which any contiguous, aligned array will do
    PyTypeObject* unconverted  # a NumPy scalar type that went as its own bytes; those never die


@cython.final
cdef class Signature:
    cdef Slot* slots
    cdef tuple parameters
    cdef list accepted  # for each parameter and circumstance, the element type that passed last

    def __cinit__(self, tuple parameters):
        cdef Slot* slot
        cdef Py_ssize_t index, word = 0
        self.parameters, self.accepted = parameters, [None] * (CIRCUMSTANCES * len(parameters))
        self.slots = <Slot*>PyMem_Calloc(len(parameters) + 1, sizeof(Slot))
        if self.slots == NULL:
            raise MemoryError
        for index, parameter in enumerate(parameters):
            slot = &self.slots[index]
            slot.route, slot.word, slot.nbytes = route_of(parameter), word, parameter.nbytes
            slot.size, slot.align_mask = max(parameter.size, 1), max(parameter.align, 1) - 1
            slot.write = not parameter.const
            if slot.route == MAYBE_POINTER:
                slot.size, slot.align_mask = 1, 0
            elif slot.route == INTEGER and parameter.kind == Kind.BOOL:
                slot.low, slot.high = 0, 1
            elif slot.route == INTEGER:
                bounds = np.iinfo(arguments.scalar_type(parameter))
                slot.low, slot.high = bounds.min, min(bounds.max, INT64_MAX)
            word += max((slot.nbytes + 7) // 8, 1)
        if word > MAX_VALUES:
            raise ArgumentError(f"parameters of {8 * word} bytes are more than any device takes")

    def __dealloc__(self):
        PyMem_Free(self.slots)


cdef Route route_of(parameter) except *:
    if parameter.form == Form.VALUE:
        if parameter.kind in (Kind.BOOL, Kind.CHAR, Kind.INT, Kind.UINT) and parameter.size <= 8:
            return INTEGER
        if parameter.kind == Kind.FLOAT and parameter.size in (4, 8):
            return FLOAT if parameter.size == 4 else DOUBLE
    if parameter.form == Form.UNKNOWN and parameter.size == 8:
        return MAYBE_POINTER
    return {Form.POINTER: POINTER, Form.SPAN: SPAN, Form.ROWS: ROWS}.get(parameter.form, OTHER)


cdef inline bint pack_number(const Slot* slot, uint64_t* word, PyObject* value) except -1:
    """The usual numbers. False leaves the value to the full rules."""
    cdef double real
    cdef int64_t integer
    if slot.route == INTEGER:
        return as_integer(value, <int64_t*>word) and slot.low <= <int64_t>word[0] <= slot.high
    if slot.route == OTHER:
        return False
    if not as_real(value, &real):
        if not as_integer(value, &integer):
            return False
        real = integer
    if slot.route == FLOAT:
        return narrow(real, <float*>word)
    (<double*>word)[0] = real
    return True


cdef int copy_scalar(uint64_t* word, object value) except -1:
    cdef Py_buffer buffer
    PyObject_GetBuffer(value, &buffer, PyBUF_SIMPLE)
    memcpy(word, buffer.buf, buffer.len)
    PyBuffer_Release(&buffer)
    return 0


cdef inline bint pack_usual_array(
    const Slot* slot, uint64_t* word, PyObject* value, Packet packet
) except -1:
    """A contiguous, aligned array of the element type that is usual there."""
    cdef Seen* seen
    if is_view(value):
        word[0] = (<View>value)._address
        if not (
            (<View>value).plain
            and (<View>value)._contiguous
            and <PyObject*>(<View>value).element == slot.usual
            and not word[0] & slot.align_mask
        ):
            return False
        packet.add_quickly(<View>value, slot.write)
        return True
    seen = seen_before(<object>value)
    if seen == NULL or seen.element != slot.usual or seen.region.start & slot.align_mask:
        return False
    word[0] = seen.region.start
    packet.append(&seen.region, slot.write, seen.block, seen.base, NULL)
    return True


cdef inline bint surely_laid_out(const Slot* slot, View view, bint strided) noexcept:
    """False leaves the layout to the full rules."""
    cdef int64_t size = slot.size
    if view._address & slot.align_mask:
        return False
    if slot.route == ROWS:
        return (
            view.rank == 2
            and view.steps[1] == view.itemsize
            and view.steps[0] % size == 0 == view.lengths[1] * view.itemsize % size
        )
    if view._contiguous:
        return view.count * view.itemsize % size == 0
    return strided and slot.route != SPAN


cdef bint pack_array(
    Signature signature, Py_ssize_t index, uint64_t* word, object value, Packet packet
) except -1:
    """False if the value is no array."""
    cdef Slot* slot = &signature.slots[index]
    cdef bint write = slot.write, strided = False, cast = False
    cdef Argument options
    cdef View view
    if value is None and slot.route != MAYBE_POINTER:
        memset(word, 0, slot.nbytes)
        return True
    if type(value) is Argument:
        options = <Argument>value
        value, write = options.array, options.writes(write)
        strided, cast = options.strided, options.cast
    view = <View>value if isinstance(value, View) else view_of(value, write, packet)
    if view is None:
        return False
    cdef int circumstance = (
        OTHER_MODE * (write != slot.write) | CAST * cast | NAMES_MEMORY * packet.names_memory
    )
    cdef Py_ssize_t place = CIRCUMSTANCES * index + circumstance
    if view.element is not signature.accepted[place] or not surely_laid_out(slot, view, strided):
        view._check_open()
        if arguments.check_array(
            signature.parameters[index], view, value, strided, cast, write, packet.names_memory
        ):
            if not circumstance:
                slot.usual = <PyObject*>view.element if view.itemsize % slot.size == 0 else NULL
            signature.accepted[place] = view.element
    packet.add(view, write)
    word[0] = view._address
    if slot.route == SPAN:
        word[1] = view.count * view.itemsize // slot.size
    elif slot.route == ROWS:
        word[1] = view.lengths[0]
        word[2] = view.lengths[1] * view.itemsize // slot.size
        word[3] = view.steps[0] // <int64_t>slot.size if view.lengths[0] > 1 else <int64_t>word[2]
    return True


cdef class SimtLauncher(Launcher):
    """The subclass's `_parameters(context)` gives the signature, at the first launch."""

    cdef Signature signature
    cdef public Code _code

    def __cinit__(self):
        self.positional, self.takes_shared_mem = 3, True

    cdef Code pack(self, Packet packet, tuple args):
        cdef Py_ssize_t index
        cdef Slot* slot
        cdef uint64_t* word
        cdef PyObject* value
        if self.signature is None or len(args) != len(self.signature.parameters):
            self.check_count(packet, args)
        for index in range(len(args)):
            slot, value = &self.signature.slots[index], PyTuple_GET_ITEM(args, index)
            word = &packet.words[slot.word]
            packet.values[index] = word
            if slot.route == POINTER:
                if pack_usual_array(slot, word, value, packet):
                    continue
            elif slot.route < POINTER and pack_number(slot, word, value):
                continue
            self.pack_in_full(packet, index, <object>value)
        return self._code

    cdef int check_count(self, Packet packet, tuple args) except -1:
        if self.signature is None:
            signature = Signature(self._parameters(packet.likely_context()))
            self.signature = self.signature or signature  # another thread may be using its own
        if len(args) != len(self.signature.parameters):
            raise arguments.wrong_count(self._name, self.signature.parameters, args)
        return 0

    cdef int pack_in_full(self, Packet packet, Py_ssize_t index, object value) except -1:
        cdef Slot* slot = &self.signature.slots[index]
        cdef uint64_t* word = &packet.words[slot.word]
        cdef bytes data
        if Py_TYPE(value) == slot.unconverted:
            return copy_scalar(word, value)
        parameter = self.signature.parameters[index]
        try:
            if slot.route < POINTER or not pack_array(self.signature, index, word, value, packet):
                data = arguments.value_bytes(parameter, value, packet)
                memcpy(word, <char*>data, min(slot.nbytes, len(data)))
                if arguments.goes_unconverted(parameter, value):
                    slot.unconverted = Py_TYPE(value)
        except Exception as error:
            raise blame(error, arguments.place(self._name, index, parameter))
        return 0

    cdef object call(self, PyObject** given, stream, shared_mem, tuple named):
        cdef Shape shape
        self.read_shape(&shape, <object>given[0], <object>given[1], shared_mem)
        self.launch(&shape, <object>given[2], stream, named, None)

    def __call__(self, grid, block, args, *, shared_mem=0, stream=None, read=(), write=()):
        cdef Shape shape
        self.read_shape(&shape, grid, block, shared_mem)
        self.launch(&shape, args, stream, naming(read, write), None)
