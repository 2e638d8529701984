"""Packs a Tile kernel's arguments, and finds the specialisation that fits them.

A Tile kernel is compiled for its arguments' types, alignment, strides and overlap, and describing
those in Python would cost several launches. So one pass over the leaves (the arguments, with tuples
and dataclasses opened) writes both their bytes and a key of all that compiled code may assume. The
key is compared with the last launch's before it is looked up.
"""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_GET_SIZE
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.ref cimport Py_XDECREF, Py_XINCREF, PyObject
from cpython.tuple cimport PyTuple_GET_ITEM
from libc.stdint cimport INT32_MAX, INT32_MIN, int64_t, uint64_t
from libc.string cimport memcmp, memcpy

from ...driver.work cimport KernelLaunch, Shape
from ...interop.library_arrays cimport view_of
from ...memory.accesses cimport note_stores
from ...order.history cimport READ, WRITE, Mode
from ...order.region cimport Region, overlap
from ...submit.operands cimport Operands
from ...views.view cimport MAX_NDIM, View
from ..arguments cimport Argument, blame, named_arrays
from ..launcher cimport Launcher
from ..loaded cimport Code
from ..scalars cimport as_integer, as_real, is_bool, narrow
from .arrays cimport NEEDS_WIDE, array_spec, find_facts, refuse_narrow, statics, write_array
from .lists cimport Range, TileList, ranges_meet, tile_list

import dataclasses
from typing import TYPE_CHECKING, Any

import numpy as np

from ...compiler.tile_specs import ConstantSpec, ScalarSpec
from ...errors import ArgumentError
from ...interop.imports import not_on_device
from ...interop.libraries import TracedTensor
from ..torch_ops import record_or_refuse
from ...views import elements
from ..lists import ArrayList, add_table

if TYPE_CHECKING:
    from ...compiler.tile import TileProgram, TileSource

cdef enum:
    MAX_LEAVES = 256
    MAX_OUTLINE_DEPTH = 8
    MAX_OUTLINED = 2 * MAX_LEAVES
    WORDS_PER_LEAF = 3 + 2 * MAX_NDIM  # The most that one adds to the parameters, or to the key.
    STACK_WORDS = 2048
    FROM_KERNEL = -1

# The first word of a leaf in the key. An array's is the address of its dtype.
cdef enum Tag:
    BOOL_SCALAR = 1
    INT_SCALAR
    FLOAT_SCALAR
    TYPED_SCALAR
    BOOL_CONSTANT
    INT_CONSTANT
    FLOAT_CONSTANT
    OTHER_CONSTANT

cdef struct Rule:  # What the kernel's annotation says about one leaf.
    bint constant, typed, int64, wide, has_statics
    Mode guess  # An array with the use protocol must hear its mode before that can be known.

cdef struct Found:  # One array or list among the leaves.
    PyObject* view  # For a list, its `TileList`.
    Region* region  # NULL for a list.
    uint64_t* words  # Its parameters.
    Py_ssize_t leaf
    int mode  # FROM_KERNEL, unless `ox.arg` has overridden it.
    bint guessed  # Whether its owner was told `Rule.guess`.

cdef struct Cursor:  # How far the packing has come.
    uint64_t* words  # Where the next parameter goes,
    uint64_t* key  # and the next word of the key.
    Py_ssize_t leaf, arrays
    Found found[MAX_LEAVES]

cdef tuple ONE = (1,)
cdef dict SCALAR_TYPES = {
    BOOL_SCALAR: np.dtype(bool), INT_SCALAR: np.dtype(np.int32), FLOAT_SCALAR: np.dtype(np.float32)
}


class Nested(Exception):
    """An argument is a tuple or a dataclass, so the call has to be flattened first."""


@cython.final
cdef class Variant:
    """The specialisation for one key."""

    cdef Code code
    cdef bytes key
    cdef unsigned char modes[MAX_LEAVES]  # How the kernel accesses each leaf that is an array.
    cdef unsigned char only_stores[MAX_LEAVES]
    cdef list elements  # The dtypes whose addresses are in the key, so that those stay theirs.
    cdef readonly object program


@cython.final
cdef class Plan:
    """One nesting of a call, with its specialisations."""

    cdef object nesting
    cdef tuple leaves
    cdef Rule rules[MAX_LEAVES]
    cdef dict variants  # By their keys.
    cdef dict constants  # The number that stands in a key for each constant that is no number.
    cdef dict constants_by_id  # The same, for the very objects that `constants` keeps alive.
    cdef uint64_t constants_drawn
    cdef Variant last

    def __cinit__(self, nesting):
        self.nesting, self.leaves, self.variants, self.constants = nesting, nesting.leaves, {}, {}
        self.constants_by_id = {}
        if len(self.leaves) > MAX_LEAVES:
            raise ArgumentError(f"a Tile kernel takes at most {MAX_LEAVES} arrays and scalars")
        for index, leaf in enumerate(self.leaves):
            typed = leaf.scalar is not None
            fixed = bool(leaf.static_axes or leaf.static_stride_axes)
            int64 = typed and leaf.scalar == np.int64
            self.rules[<int>index] = Rule(leaf.constant, typed, int64, leaf.wide, fixed, READ)


cdef Tag write_scalar(object value, leaf, uint64_t* word) except <Tag>0:
    cdef bytes data
    number = elements.python_number(value)
    if number is None:
        raise not_on_device(value)
    cdef Tag tag = (
        TYPED_SCALAR if leaf.scalar is not None else BOOL_SCALAR if type(number) is bool
        else INT_SCALAR if type(number) is int else FLOAT_SCALAR
    )
    data = elements.element_bytes(number, SCALAR_TYPES.get(tag, leaf.scalar))
    word[0] = 0
    memcpy(word, <char*>data, len(data))
    return tag


cdef bint is_nest(object value) except -1:
    return isinstance(value, tuple) or dataclasses.is_dataclass(type(value))


cdef object constant_spec(object value):
    if is_nest(value):
        raise Nested
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, (np.ndarray, View, Argument, list, ArrayList, dict, set)):
        raise ArgumentError(f"got {elements.describe(value)}, but a constant is needed")
    return ConstantSpec(value)


cdef class TileLauncher(Launcher):
    """The subclass's `_specialise(nesting, specs)` gives a program and the code that loads it."""

    cdef Plan flat  # The plan for a call with nothing nested, or None if it cannot have one.
    cdef dict plans  # By nesting, and also by outline where tuples are the only nests.
    cdef readonly object _source  # type: TileSource

    def __init__(self, source: TileSource) -> None:
        self._source, self._name, self.plans, self.positional = source, source.name, {}, 2
        self.takes_early = True
        if source.flat_nesting is not None:
            self.flat = self.plans[source.flat_nesting] = Plan(source.flat_nesting)

    cdef Code pack(self, KernelLaunch launch, Operands operands, tuple args, bint names_memory):
        return fit(self, launch, operands, args).code

    def _variant_for(self, tuple args) -> tuple[TileProgram, Code]:
        """The program and the code that a launch with these arguments would use."""
        with Operands() as operands:
            variant = fit(self, None, operands, args)
        return variant.program, variant.code

    cdef object call(self, PyObject** given, stream, shared_mem, bint early, tuple named):
        cdef Shape shape
        try:
            self.read_shape(&shape, <object>given[0], ONE, None)
            shape.programmatic = early
            self.launch(&shape, <object>given[1], stream, named)
        except TracedTensor as error:
            has_options = bool(stream or named or early)
            record_or_refuse(self, [<object>given[0], 1, 0], <object>given[1], has_options, error)

    def _launch(self, grid: Any, block: Any, args: Any, shared_mem: Any, *options: Any) -> None:
        cdef PyObject* given[2]
        given[:] = [<PyObject*>grid, <PyObject*>args]
        stream, read, write, early = options
        self.call(given, stream, None, early, named_arrays(read, write))


cdef inline Variant fit(TileLauncher self, KernelLaunch launch, Operands operands, tuple args):
    """Find the specialisation, and unless `launch` is None, fill that and the operands."""
    cdef Variant variant = None
    if self.flat is not None and len(args) == len(self.flat.leaves):
        variant = fit_leaves(self, launch, operands, self.flat, args)
    return fit_flattened(self, launch, operands, args) if variant is None else variant


cdef Variant fit_flattened(
    TileLauncher self, KernelLaunch launch, Operands operands, tuple args
):
    cdef Variant variant
    cdef list items = []
    cdef Py_ssize_t room = MAX_OUTLINED
    shape = outline(args, items, MAX_OUTLINE_DEPTH, &room)
    plan = self.plans.get(shape)
    if plan is not None:
        operands.restart()
        variant = fit_leaves(self, launch, operands, plan, tuple(items))
        if variant is not None:
            return variant
    nesting, values = self._source.flatten(args)
    plan = self.plans.get(nesting) or self.plans.setdefault(nesting, Plan(nesting))
    if list(map(id, values)) == list(map(id, items)):
        self.plans[shape] = plan
    for _ in range(3):
        operands.restart()
        variant = fit_leaves(self, launch, operands, plan, values)
        if variant is not None:
            return variant
    raise ArgumentError(f"{self._name}: its arguments keep changing their types or shapes")


cdef tuple outline(tuple nest, list items, int depth, Py_ssize_t* room):
    """The nest with None for each of its items, which go into `items`.

    Past `depth` or `room`, a tuple counts as an item, and so is left to the full rules.
    """
    room[0] -= len(nest)
    return tuple([
        outline(item, items, depth - 1, room) if depth and room[0] > 0 and type(item) is tuple
        else items.append(item)
        for item in nest
    ])


cdef Variant fit_leaves(
    TileLauncher self, KernelLaunch launch, Operands operands, Plan plan, tuple values
):
    """None if an argument is nested, or an array's owner was told "read" and the kernel writes."""
    cdef uint64_t on_stack[STACK_WORDS]
    cdef Py_ssize_t index, most_words = WORDS_PER_LEAF * len(values)
    # The key also has up to one word for each pair of arrays.
    cdef Py_ssize_t scratch = 2 * most_words + len(values) * len(values) // 2
    cdef uint64_t* words = on_stack
    cdef Cursor cursor
    if scratch > STACK_WORDS:
        words = <uint64_t*>PyMem_Malloc(scratch * sizeof(uint64_t))
        if words == NULL:
            raise MemoryError
    cursor.words, cursor.key, cursor.arrays, cursor.leaf = words, words + most_words, 0, 0
    try:
        while cursor.leaf < len(values):
            index = cursor.leaf
            if not take_usual(&cursor, &plan.rules[index], PyTuple_GET_ITEM(values, index)):
                if type(values[index]) is tuple:
                    return None
                take_in_full(&cursor, plan, values[index], operands)
            cursor.leaf += 1
        cursor.leaf = -1
        variant = variant_for(self, plan, values, &cursor, words + most_words)
        if launch is None:
            return variant
        if not add_accesses(&cursor, plan, variant, operands):
            return None
        for index in range(cursor.arrays):
            if cursor.found[index].region == NULL:
                cursor.leaf = cursor.found[index].leaf
                table = (<TileList>cursor.found[index].view).table
                cursor.found[index].words[0] = add_table(operands, values[cursor.leaf], table)
        launch.allocate(cursor.words - words, cursor.words - words)
        for index in range(cursor.words - words):
            launch.words[index], launch.parameters[index] = words[index], &launch.words[index]
        return variant
    except Nested:
        return None
    except Exception as error:
        raise blame_leaf(error, self, plan, cursor.leaf)
    finally:
        for index in range(cursor.arrays):
            Py_XDECREF(cursor.found[index].view)
        if words != on_stack:
            PyMem_Free(words)


cdef inline Variant variant_for(
    TileLauncher self, Plan plan, tuple values, Cursor* cursor, uint64_t* key
):
    cdef Py_ssize_t index, other
    cdef Variant last = plan.last
    for index in range(cursor.arrays):
        for other in range(index):
            if may_overlap(&cursor.found[index], &cursor.found[other]):
                add_to_key(cursor, index << 32 | other)
    cdef Py_ssize_t nbytes = (cursor.key - key) * sizeof(uint64_t)
    if last is not None and len(last.key) == nbytes and not memcmp(<char*>last.key, key, nbytes):
        return last
    return look_up(self, plan, (<char*>key)[:nbytes], values, cursor)


cdef inline bint may_overlap(const Found* a, const Found* b) noexcept:
    cdef Py_ssize_t count, more
    if a.region != NULL and b.region != NULL:
        return overlap(a.region, b.region)
    cdef const Range* first = ranges_of(a, &count)
    cdef const Range* second = ranges_of(b, &more)
    return ranges_meet(first, count, second, more)


cdef const Range* ranges_of(const Found* found, Py_ssize_t* count) noexcept:
    if found.region != NULL:
        count[0] = 1
        return <const Range*>found.region
    count[0] = PyBytes_GET_SIZE((<TileList>found.view).ranges) // sizeof(Range)
    return <const Range*>PyBytes_AS_STRING((<TileList>found.view).ranges)


cdef inline bint add_accesses(
    Cursor* cursor, Plan plan, Variant variant, Operands operands
) except -1:
    """False if a guess was too weak. It has been put right for the next try."""
    cdef Py_ssize_t index
    cdef Found* found
    cdef Mode mode
    cdef bint misled = False
    for index in range(cursor.arrays):
        found = &cursor.found[index]
        cursor.leaf = found.leaf
        mode = <Mode>(variant.modes[found.leaf] if found.mode == FROM_KERNEL else found.mode)
        if found.guessed:
            misled |= mode != READ and plan.rules[found.leaf].guess == READ
            plan.rules[found.leaf].guess = mode
        if found.region == NULL:
            (<TileList>found.view).add_items(operands, mode)
        else:
            operands.accesses.add(<View>found.view, mode)
            if (<View>found.view).count:
                note_stores(operands.accesses, variant.only_stores[found.leaf])
    return not misled


cdef object blame_leaf(error, TileLauncher launcher, Plan plan, Py_ssize_t leaf):
    if leaf < 0:
        return blame(error, launcher._name)
    name = plan.leaves[leaf].name
    index = launcher._source.parameter_names.index(name.partition("[")[0].partition(".")[0])
    return blame(error, f"{launcher._name}, parameter {index + 1} ({name})", index)


cdef inline void add_to_key(Cursor* cursor, uint64_t word) noexcept:
    cursor.key[0] = word
    cursor.key += 1


cdef inline bint take_usual(Cursor* cursor, const Rule* rule, PyObject* value) except -1:
    """One of our arrays, or a number that needs no thought."""
    if rule.constant:
        return take_usual_constant(cursor, value)
    if isinstance(<object>value, View):
        return not rule.has_statics and take_array(cursor, rule, <View>value, FROM_KERNEL, False)
    return take_usual_scalar(cursor, rule, value)


cdef inline bint take_usual_constant(Cursor* cursor, PyObject* value) except -1:
    if as_integer(value, <int64_t*>&cursor.key[1]):
        cursor.key[0] = BOOL_CONSTANT if is_bool(<object>value) else INT_CONSTANT
    elif as_real(value, <double*>&cursor.key[1]):
        cursor.key[0] = FLOAT_CONSTANT
    else:
        return False
    cursor.key += 2
    return True


cdef inline bint take_usual_scalar(Cursor* cursor, const Rule* rule, PyObject* value) except -1:
    cdef int64_t integer
    cdef double real
    if as_integer(value, &integer):
        if not (rule.int64 if rule.typed else INT32_MIN <= integer <= INT32_MAX):
            return False
        cursor.words[0] = integer
        add_to_key(
            cursor,
            TYPED_SCALAR if rule.typed else BOOL_SCALAR if is_bool(<object>value) else INT_SCALAR,
        )
    elif not rule.typed and as_real(value, &real) and narrow(real, <float*>cursor.words):
        add_to_key(cursor, FLOAT_SCALAR)
    else:
        return False
    cursor.words += 1
    return True


cdef inline bint take_array(
    Cursor* cursor, const Rule* rule, View view, int mode, bint guessed
) except -1:
    if not view.tile_facts[0]:
        find_facts(view)
    if view.tile_facts[0] & NEEDS_WIDE and not rule.wide:
        refuse_narrow([view])
    found = Found(<PyObject*>view, &view.region, cursor.words, cursor.leaf, mode, guessed)
    add_found(cursor, found, view, view.tile_facts)
    cursor.words = write_array(cursor.words, view)
    return True


cdef int take_list(
    Cursor* cursor, const Rule* rule, TileList items, int mode, bint guessed
) except -1:
    """The table's address is filled in last, since the other arrays can decide its context."""
    if items.facts[0] & NEEDS_WIDE and not rule.wide:
        refuse_narrow(items.views)
    found = Found(<PyObject*>items, NULL, cursor.words, cursor.leaf, mode, guessed)
    add_found(cursor, found, items.first(), items.facts)
    cursor.words[1] = len(items.views)
    cursor.words += 2
    return 0


cdef inline void add_found(
    Cursor* cursor, Found found, View sample, const uint64_t* facts
) noexcept:
    Py_XINCREF(found.view)
    cursor.found[cursor.arrays] = found
    cursor.arrays += 1
    add_to_key(cursor, <uint64_t><void*>sample.element)
    add_to_key(cursor, facts[0])
    add_to_key(cursor, facts[1])


cdef int take_in_full(Cursor* cursor, Plan plan, object value, Operands operands) except -1:
    cdef Rule* rule = &plan.rules[cursor.leaf]
    cdef int mode = FROM_KERNEL
    cdef View view
    cdef TileList items
    leaf = plan.leaves[cursor.leaf]
    if rule.constant:
        add_to_key(cursor, OTHER_CONSTANT)
        add_to_key(cursor, plan.constants_by_id.get(<size_t><void*>value) or number_of(plan, value))
        return 0
    cdef bint is_wrapped = type(value) is Argument
    if is_wrapped:
        if (<Argument>value).mode is not None:
            mode = (<Argument>value).mode_or(READ)
        value = (<Argument>value).array
    cdef Mode told = rule.guess if mode == FROM_KERNEL else <Mode>mode
    if isinstance(value, list) or type(value) is ArrayList:
        items = tile_list(value, told, operands)
        if rule.has_statics:
            items.check_statics(leaf)
        guessed = mode == FROM_KERNEL and operands.exit_stack is not None
        take_list(cursor, rule, items, mode, guessed)
        view = items.first()
    elif (view := view_of(value, told, operands)) is not None:
        guessed = (
            mode == FROM_KERNEL
            and operands.exit_stack is not None
            and hasattr(value, "__cuda_oxide_use__")
        )
        take_array(cursor, rule, view, mode, guessed)
    elif is_nest(value) and not is_wrapped:
        raise Nested
    else:
        add_to_key(cursor, write_scalar(value, leaf, cursor.words))
        cursor.words += 1
        return 0
    if rule.has_statics:
        fixed = statics(leaf.static_axes, view.shape)
        for number in fixed + statics(leaf.static_stride_axes, view.strides):
            add_to_key(cursor, number or 0)
    return 0


cdef uint64_t number_of(Plan plan, object value) except 0:
    """What stands for a constant in the key. It is drawn first: hashing lets other threads run."""
    plan.constants_drawn += 1
    cdef uint64_t drawn = plan.constants_drawn
    spec = constant_spec(value)
    cdef uint64_t number = plan.constants.setdefault(spec, drawn)
    if number == drawn and spec.value is value:
        plan.constants_by_id[<size_t><void*>value] = number
    return number


cdef Variant look_up(TileLauncher self, Plan plan, bytes key, tuple values, Cursor* cursor):
    cdef Variant variant = plan.variants.get(key)
    if variant is None:
        variant = specialise(self, plan, values, cursor)
        if len(plan.variants) >= 4096:  # Only the keys are forgotten, and the programs stay.
            plan.variants.clear()
        variant.key, plan.variants[key] = key, variant
    plan.last = variant
    return variant


cdef Variant specialise(TileLauncher self, Plan plan, tuple values, Cursor* cursor):
    cdef uint64_t scratch
    cdef Variant variant = Variant.__new__(Variant)
    cdef Py_ssize_t index
    arrays = {cursor.found[i].leaf: spec_of(plan, cursor, i) for i in range(cursor.arrays)}
    specs = []
    for index, leaf in enumerate(plan.leaves):
        value = values[index]
        if leaf.constant:
            specs.append(constant_spec(value))
        elif index in arrays:
            specs.append(arrays[index])
        else:
            value = (<Argument>value).array if type(value) is Argument else value
            tag = write_scalar(value, leaf, &scratch)
            specs.append(ScalarSpec(SCALAR_TYPES.get(tag, leaf.scalar)))
    variant.program, variant.code = self._specialise(plan.nesting, tuple(specs))
    for index, write in enumerate(variant.program.writes):
        variant.modes[index] = WRITE if write else READ
        variant.only_stores[index] = variant.program.only_stores[index]
    variant.elements = [spec.dtype for spec in arrays.values()]
    return variant


cdef object spec_of(Plan plan, Cursor* cursor, Py_ssize_t index):
    cdef Found* found = &cursor.found[index]
    cdef Py_ssize_t other
    leaf, aliases = plan.leaves[found.leaf], tuple([
        cursor.found[other].leaf
        for other in range(cursor.arrays)
        if other != index and may_overlap(found, &cursor.found[other])
    ])
    if found.region == NULL:
        items = <TileList>found.view
        return array_spec(items.first(), items.facts, leaf, aliases)
    return array_spec(<View>found.view, (<View>found.view).tile_facts, leaf, aliases)
