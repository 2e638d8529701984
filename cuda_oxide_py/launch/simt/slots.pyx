"""A kernel's signature as a tree of C structs, which a launch can walk with no Python."""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdint cimport INT64_MAX

from ...order.history cimport READ, WRITE
from ...views.view cimport View

import numpy as np

from ...compiler.parameters import Form, Kind
from ...errors import ArgumentError
from .arguments import list_item
from .numbers import scalar_type
from .uses import Place, decide

cdef enum:
    MOST_WORDS = 8448  # Twice what any device takes.


@cython.final
cdef class Signature:
    def __cinit__(self, tuple parameters, effects):
        cdef Py_ssize_t index
        cdef list offsets = [], first_parts = []
        cdef list places = [Place(index) for index in range(len(parameters))]
        self.parameters, self.described = parameters, list(parameters)
        for parameter in parameters:
            offsets.append(8 * self.words)
            self.words += max((parameter.nbytes + 7) // 8, 1)
        if self.words > MOST_WORDS:
            raise ArgumentError(
                f"parameters of {8 * self.words} bytes are more than any device takes"
            )
        for index, parameter in enumerate(self.described):  # It grows to be the whole tree.
            parts = parts_of(parameter)
            first_parts.append(len(self.described) if parts else None)
            offsets += [offset for offset, _ in parts]
            self.described += [part for _, part in parts]
            places += [place_of(parameter, places[index], index, at, part) for at, part in parts]
        self.uses, self.opaque = decide(self.described, places, effects)
        self.accepted = [None] * (CIRCUMSTANCES * len(self.described))
        self.slots = <Slot*>PyMem_Calloc(len(self.described) + 1, sizeof(Slot))
        if self.slots == NULL:
            raise MemoryError
        for index, parameter in enumerate(self.described):
            self.slots[index].index, self.slots[index].offset = index, offsets[index]
            if first_parts[index] is not None:
                self.slots[index].parts = &self.slots[<Py_ssize_t>first_parts[index]]
            fill(&self.slots[index], parameter, self.uses[index])

    def __dealloc__(self):
        PyMem_Free(self.slots)

    @property
    def modes(self) -> tuple[str | None, ...]:
        """For each parameter, what is done to the array or the arrays that it is given."""
        return tuple([mode_name(self, &self.slots[index]) for index in range(len(self.parameters))])

    def written_among(self, tuple args) -> list[object] | None:
        """Those of the arguments' views that a launch writes. None if it hides memory or polls."""
        cdef list found = []
        for index, value in enumerate(args[:len(self.parameters)]):
            if not add_written(self, &self.slots[<Py_ssize_t>index], value, found):
                return None
        return None if self.opaque else found


cdef bint add_written(Signature signature, const Slot* slot, value, list found) except -1:
    if isinstance(value, (tuple, list)) and slot.parts != NULL:
        for index, item in enumerate(value[:slot.length] if slot.route == STRUCT else value):
            part = &slot.parts[<Py_ssize_t>index if slot.route == STRUCT else 0]
            if not add_written(signature, part, item, found):
                return False
        return True
    use = signature.uses[slot.index]
    if not isinstance(value, View):
        return value is None or not (POINTER <= slot.route <= ROWS or use.hides_with_number)
    if use.writes:
        found.append(value)
    return not (use.hides_with_array or use.polls)


cdef object mode_name(Signature signature, const Slot* slot):
    use = signature.uses[slot.index]
    if slot.route < POINTER or (slot.route == MAYBE_POINTER and not use.is_address):
        return None
    return "write" if is_written(slot) else "read"


cdef bint is_written(const Slot* slot) noexcept:
    cdef Py_ssize_t index
    for index in range(slot.length if slot.route == STRUCT else slot.parts != NULL):
        if is_written(&slot.parts[index]):
            return True
    return slot.route >= POINTER and slot.mode == WRITE


cdef object place_of(whole, place, Py_ssize_t index, offset, part):
    if whole.layout is None:
        return place.of_items(index, part.nbytes)
    return place.of_field(offset, whole.layout.length or 1, part.nbytes)


cdef tuple parts_of(parameter):
    if parameter.layout is not None:
        return parameter.layout.fields
    item = list_item(parameter)
    return () if item is None else ((0, item),)


cdef int fill(Slot* slot, parameter, use) except -1:
    slot.route, slot.nbytes = route_of(parameter), parameter.nbytes
    slot.size, slot.align_mask = max(parameter.size, 1), max(parameter.align, 1) - 1
    slot.mode, slot.opaque = WRITE if use.writes else READ, use.hides_with_array
    slot.only_stores = use.only_stores
    slot.is_special = slot.opaque or use.polls or (use.writes and parameter.const)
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
    if not parameter.takes_array:
        return OTHER
    return {Form.SPAN: SPAN, Form.ROWS: ROWS}.get(parameter.form, POINTER)
