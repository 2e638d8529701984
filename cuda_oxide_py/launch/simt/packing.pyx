"""Packs a SIMT kernel's arguments by the signature that the compiler gave.

The rules, in `arguments.py`, are Python and cost several launches. So each parameter has a route
for its usual values, and remembers the element types that the rules have let through. Anything
else goes to the rules, which also word every error. The fields of a tuple and the items of a list
are packed as arguments are, the first into the struct's bytes and the second into a table.
"""

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytearray cimport PyByteArray_AS_STRING
from cpython.object cimport Py_TYPE
from cpython.ref cimport PyObject
from cpython.tuple cimport PyTuple_GET_ITEM, PyTuple_GET_SIZE
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy, memset

from ...driver.work cimport KernelLaunch, Shape
from ...interop.library_arrays cimport Contiguous, read_contiguous, view_of
from ...memory.accesses cimport Accesses, append, note_stores
from ...order.history cimport READ, Mode
from ...submit.operands cimport Operands
from ...views.addresses cimport storage_at
from ...views.view cimport View
from ..arguments cimport Argument, blame, named_arrays
from ..launcher cimport Launcher
from ..loaded cimport Code
from ..scalars cimport as_integer, as_real, narrow
from .slots cimport (
    ARRAY, CAST, CIRCUMSTANCES, FLOAT, INTEGER, MAYBE_POINTER, NAMES_MEMORY, OTHER_MODE, POINTER,
    ROWS, SPAN, STRUCT, Signature, Slot
)

from typing import Any

import numpy as np

from ...interop.libraries import TracedTensor
from ...order.observer import ConstCastAway
from ..lists import add_table, items_of
from ..torch_ops import record_or_refuse
from . import arguments

cdef enum:
    PAGE_BITS = 12
    MOST_PAGES = 1 << 14

cdef tuple INTEGERS = (int, np.integer)
cdef set reachable_pages = set()  # Asking the driver costs half a launch.


cdef inline bint pack_number(const Slot* slot, uint64_t* word, PyObject* value) except -1:
    """The usual numbers. False leaves the value to the full rules."""
    cdef double real
    cdef int64_t integer
    if slot.route == INTEGER:
        return as_integer(value, <int64_t*>word) and slot.low <= <int64_t>word[0] <= slot.high
    if slot.route < INTEGER:
        return False
    if not as_real(value, &real):
        if not as_integer(value, &integer):
            return False
        real = integer
    if slot.route == FLOAT:
        return narrow(real, <float*>word)
    (<double*>word)[0] = real
    return True


cdef int copy_scalar(char* out, object value) except -1:
    cdef Py_buffer buffer
    PyObject_GetBuffer(value, &buffer, PyBUF_SIMPLE)
    memcpy(out, buffer.buf, buffer.len)
    PyBuffer_Release(&buffer)
    return 0


cdef inline bint pack_usual_array(
    const Slot* slot, uint64_t* word, PyObject* value, Accesses accesses
) except -1:
    """Take a contiguous, aligned array of the element type that is usual there."""
    cdef Contiguous found
    if isinstance(<object>value, View):
        word[0] = (<View>value)._address
        if not (
            (<View>value)._contiguous
            and <PyObject*>(<View>value).element == slot.usual
            and not word[0] & slot.align_mask
        ) or not (<View>value).unrestricted:
            return False
        append(
            accesses, &(<View>value).region, slot.mode, <PyObject*>(<View>value)._block,
            <PyObject*>(<View>value)._keep_alive, NULL,
        )
        note_stores(accesses, slot.only_stores)
        return True
    block = read_contiguous(<object>value, &found, False)
    if block is None or found.element != slot.usual or found.region.start & slot.align_mask:
        return False
    word[0] = found.region.start
    append(accesses, &found.region, slot.mode, <PyObject*>block, found.base, NULL)
    note_stores(accesses, slot.only_stores)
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


cdef bint pack_address(
    const Slot* slot, uint64_t* word, address, Mode mode, Operands operands
) except -1:
    """An integer for a pointer, such as `tensor.data_ptr()`, which names no array."""
    if address == 0:
        word[0] = 0
        return True
    if address >> PAGE_BITS not in reachable_pages or int(address) & slot.align_mask:
        arguments.check_address(int(address), slot.align_mask + 1, operands)
        if len(reachable_pages) == MOST_PAGES:
            reachable_pages.clear()
        reachable_pages.add(address >> PAGE_BITS)
    word[0], operands.accesses.opaque = address, True
    if (storage := storage_at(word[0])) is not None:
        operands.accesses.add_block(storage._block, storage, mode)
    return True


cdef bint pack_array(
    Signature signature, Slot* slot, uint64_t* word, object value, Operands operands,
    bint names_memory
) except -1:
    """False if the value is no array."""
    cdef Mode mode = slot.mode
    cdef bint strided = False, cast = False
    cdef Argument options = None
    cdef View view
    if value is None and slot.route != MAYBE_POINTER:
        memset(word, 0, slot.nbytes)
        return True
    if type(value) is Argument:
        options = <Argument>value
        value, mode = options.array, options.mode_or(mode)
        strided, cast = options.strided, options.cast
    if slot.route == POINTER and isinstance(value, INTEGERS) and type(value) is not bool:
        return pack_address(slot, word, value, mode, operands)
    view = <View>value if isinstance(value, View) else view_of(value, mode, operands)
    if view is None:
        return False
    cdef int circumstance = (
        OTHER_MODE * ((mode == READ) != (slot.mode == READ))
        | CAST * cast
        | NAMES_MEMORY * names_memory
    )
    cdef Py_ssize_t place = CIRCUMSTANCES * slot.index + circumstance
    if view.element is not signature.accepted[place] or not surely_laid_out(slot, view, strided):
        view._check_open()
        if arguments.check_array(
            signature.described[slot.index], view, value, strided, cast, mode != READ, names_memory
        ):
            if not (circumstance or slot.is_special):
                slot.usual = <PyObject*>view.element if view.itemsize % slot.size == 0 else NULL
            signature.accepted[place] = view.element
    operands.accesses.add(view, mode)
    if view.count * view.itemsize:
        note_stores(operands.accesses, slot.only_stores)
    operands.accesses.opaque |= slot.opaque
    if slot.is_special and (options is None or options.mode is None) and view.count:
        if signature.uses[slot.index].polls:
            operands.accesses.note_poll()
        elif mode != READ and signature.described[slot.index].const:
            operands.accesses.hold(ConstCastAway(view.region.start))
    word[0] = view._address
    if slot.route == SPAN:
        word[1] = view.count * view.itemsize // slot.size
    elif slot.route == ROWS:
        word[1] = view.lengths[0]
        word[2] = view.lengths[1] * view.itemsize // slot.size
        word[3] = view.steps[0] // <int64_t>slot.size if view.lengths[0] > 1 else <int64_t>word[2]
    return True


cdef inline bint pack_usual(
    const Slot* slot, uint64_t* word, PyObject* value, Accesses accesses
) except -1:
    if slot.route == POINTER:
        return pack_usual_array(slot, word, value, accesses)
    return slot.route < POINTER and pack_number(slot, word, value)


cdef int pack_in_full(
    Signature signature, Slot* slot, char* out, value, Operands operands, bint names_memory
) except -1:
    """Write exactly the slot's bytes at `out`, which need not be aligned."""
    cdef uint64_t words[4]
    cdef bytes data
    if slot.route == ARRAY and arguments.is_series(value):
        value = tuple(value)
    if (slot.route == STRUCT or slot.route == ARRAY) and isinstance(value, tuple):
        if PyTuple_GET_SIZE(value) != slot.length:
            raise arguments.wrong_length(signature.described[slot.index], value)
        memset(out, 0, slot.nbytes)
        return pack_parts(signature, slot, out, value, operands, names_memory)
    if Py_TYPE(value) == slot.unconverted:
        return copy_scalar(out, value)
    if slot.route >= POINTER and (
        (slot.parts != NULL and pack_list(signature, slot, words, value, operands, names_memory))
        or pack_array(signature, slot, words, value, operands, names_memory)
    ):
        memcpy(out, words, slot.nbytes)
        return 0
    parameter = signature.described[slot.index]
    data = arguments.value_bytes(parameter, signature.uses[slot.index], value, operands)
    memcpy(out, <char*>data, min(slot.nbytes, len(data)))
    if arguments.goes_unconverted(parameter, signature.uses[slot.index], value):
        slot.unconverted = Py_TYPE(value)
    return 0


cdef int pack_parts(
    Signature signature, const Slot* whole, char* out, values, Operands operands,
    bint names_memory
) except -1:
    """Pack a tuple as the fields of a struct, or as the items of an array or a table."""
    cdef bint are_fields = whole.route == STRUCT
    cdef Py_ssize_t index
    cdef uint64_t word
    cdef Slot* slot
    cdef char* at
    for index in range(PyTuple_GET_SIZE(values)):
        slot = &whole.parts[index if are_fields else 0]
        at = out + (slot.offset if are_fields else index * slot.nbytes)
        if pack_usual(slot, &word, PyTuple_GET_ITEM(values, index), operands.accesses):
            copy_word(at, &word, slot.nbytes)
            continue
        try:
            value = <object>PyTuple_GET_ITEM(values, index)
            pack_in_full(signature, slot, at, value, operands, names_memory)
        except Exception as error:
            raise blame(error, arguments.part(are_fields, index, signature.described[slot.index]))
    return 0


cdef inline void copy_word(char* out, const uint64_t* word, Py_ssize_t nbytes) noexcept:
    """With a size that is known as it compiles, `memcpy` is one instruction and no call."""
    if nbytes == 8:
        memcpy(out, word, 8)
    elif nbytes == 4:
        memcpy(out, word, 4)
    else:
        memcpy(out, word, nbytes)


cdef bint pack_list(
    Signature signature, const Slot* slot, uint64_t* word, value, Operands operands,
    bint names_memory
) except -1:
    """False if the value is no list."""
    if isinstance(value, View) or (items := items_of(value)) is None:
        return False
    table = bytearray(len(items) * slot.parts.nbytes)
    pack_parts(signature, slot, PyByteArray_AS_STRING(table), items, operands, names_memory)
    word[0], word[1] = add_table(operands, value, bytes(table)), len(items)
    return True


cdef class SimtLauncher(Launcher):
    """The subclass's `_parameters(context)` and `_effects(context)` give its signature."""

    cdef Signature signature
    cdef Code code
    cdef bint cooperative

    def __init__(self, str name, Code code not None, bint cooperative) -> None:
        self._name, self.code, self.cooperative = name, code, cooperative
        self.positional, self.takes_shared_mem, self.takes_early = 3, True, True

    cdef Code pack(self, KernelLaunch launch, Operands operands, tuple args, bint names_memory):
        cdef Py_ssize_t index
        cdef Slot* slot
        cdef uint64_t* word
        cdef PyObject* value
        if self.signature is None or len(args) != len(self.signature.parameters):
            self.check_count(operands, args)
        launch.allocate(len(args), self.signature.words)
        operands.accesses.opaque = self.signature.opaque
        for index in range(len(args)):
            slot, value = &self.signature.slots[index], PyTuple_GET_ITEM(args, index)
            launch.parameters[index] = word = <uint64_t*>(<char*>launch.words + slot.offset)
            if pack_usual(slot, word, value, operands.accesses):
                continue
            try:
                pack_in_full(
                    self.signature, slot, <char*>word, <object>value, operands, names_memory
                )
            except Exception as error:
                parameter = self.signature.parameters[index]
                raise blame(error, arguments.place(self._name, index, parameter), index)
        return self.code

    def _signature_in(self, context: Any) -> Any:
        if self.signature is None:
            signature = Signature(self._parameters(context), self._effects(context))
            self.signature = self.signature or signature  # Another thread may be using its own.
        return self.signature

    cdef int check_count(self, Operands operands, tuple args) except -1:
        self._signature_in(operands.likely_context())
        if len(args) != len(self.signature.parameters):
            raise arguments.wrong_count(self._name, self.signature.parameters, args)
        return 0

    cdef object call(self, PyObject** given, stream, shared_mem, bint early, tuple named):
        cdef Shape shape
        try:
            self.read_shape(&shape, <object>given[0], <object>given[1], shared_mem)
            if not (shape.grid[0] and shape.grid[1] and shape.grid[2]):  # CuPy takes a 0 for a 1.
                shape.grid[:] = [shape.grid[0] or 1, shape.grid[1] or 1, shape.grid[2] or 1]
            shape.cooperative, shape.programmatic = self.cooperative, early
            self.launch(&shape, <object>given[2], stream, named)
        except TracedTensor as error:
            dims = [<object>given[0], <object>given[1], shared_mem or 0]
            record_or_refuse(self, dims, <object>given[2], bool(stream or named or early), error)

    def _launch(self, grid: Any, block: Any, args: Any, shared_mem: Any, *options: Any) -> None:
        cdef PyObject* given[3]
        given[:] = [<PyObject*>grid, <PyObject*>block, <PyObject*>args]
        stream, read, write, early = options
        self.call(given, stream, shared_mem, early, named_arrays(read, write))
