"""A kernel's signature as a tree of C structs, which a launch can walk with no Python."""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdint cimport INT64_MAX

from ...order.history cimport READ, WRITE

import numpy as np

from ...compiler.parameters import Form, Kind
from ...errors import ArgumentError
from .arguments import list_item
from .numbers import scalar_type

cdef enum:
    MOST_WORDS = 8448  # Twice what any device takes.


@cython.final
cdef class Signature:
    def __cinit__(self, tuple parameters):
        cdef Py_ssize_t index
        cdef list offsets = [], first_parts = []
        self.parameters, self.described = parameters, list(parameters)
        for parameter in parameters:
            offsets.append(8 * self.words)
            self.words += max((parameter.nbytes + 7) // 8, 1)
        if self.words > MOST_WORDS:
            raise ArgumentError(
                f"parameters of {8 * self.words} bytes are more than any device takes"
            )
        for parameter in self.described:  # The list grows, so this goes through the whole tree.
            parts = parts_of(parameter)
            first_parts.append(len(self.described) if parts else None)
            offsets += [offset for offset, _ in parts]
            self.described += [part for _, part in parts]
        self.accepted = [None] * (CIRCUMSTANCES * len(self.described))
        self.slots = <Slot*>PyMem_Calloc(len(self.described) + 1, sizeof(Slot))
        if self.slots == NULL:
            raise MemoryError
        for index, parameter in enumerate(self.described):
            self.slots[index].index, self.slots[index].offset = index, offsets[index]
            if first_parts[index] is not None:
                self.slots[index].parts = &self.slots[<Py_ssize_t>first_parts[index]]
            fill(&self.slots[index], parameter)

    def __dealloc__(self):
        PyMem_Free(self.slots)


cdef tuple parts_of(parameter):
    if parameter.layout is not None:
        return parameter.layout.fields
    item = list_item(parameter)
    return () if item is None else ((0, item),)


cdef int fill(Slot* slot, parameter) except -1:
    slot.route, slot.nbytes = route_of(parameter), parameter.nbytes
    slot.size, slot.align_mask = max(parameter.size, 1), max(parameter.align, 1) - 1
    slot.mode, slot.opaque = READ if parameter.const else WRITE, parameter.may_point_to_pointers
    if parameter.layout is not None:
        slot.length = parameter.layout.length or len(parameter.layout.fields)
    elif slot.route == MAYBE_POINTER:
        slot.size, slot.align_mask = 1, 0
    elif slot.route == INTEGER and parameter.kind == Kind.BOOL:
        slot.low, slot.high = 0, 1
    elif slot.route == INTEGER:
        bounds = np.iinfo(scalar_type(parameter))
        slot.low, slot.high = bounds.min, min(bounds.max, INT64_MAX)
    return 0


cdef Route route_of(parameter) except *:
    if parameter.layout is not None:
        return STRUCT if parameter.layout.length is None else ARRAY
    if parameter.form == Form.VALUE:
        if parameter.kind in (Kind.BOOL, Kind.CHAR, Kind.INT, Kind.UINT) and parameter.size <= 8:
            return INTEGER
        if parameter.kind == Kind.FLOAT and parameter.size in (4, 8):
            return FLOAT if parameter.size == 4 else DOUBLE
    if parameter.form == Form.UNKNOWN and parameter.size == 8:
        return MAYBE_POINTER
    return {Form.POINTER: POINTER, Form.SPAN: SPAN, Form.ROWS: ROWS}.get(parameter.form, OTHER)
