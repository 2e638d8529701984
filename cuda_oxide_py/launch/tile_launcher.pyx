"""Packs a Tile kernel's arguments, and finds the specialisation that fits them.

One pass writes both the values and a key of all that compiled code may assume. The key is
compared with the last launch's before it is looked up.
"""

cimport cython
from cpython.ref cimport Py_XDECREF, Py_XINCREF, PyObject
from cpython.tuple cimport PyTuple_GET_ITEM
from libc.stdint cimport INT32_MAX, INT32_MIN, int64_t, uint64_t
from libc.string cimport memcmp, memcpy

from ..runtime.history cimport Region, overlap
from ..storage.bare cimport view_of
from ..storage.view cimport View
from .launcher cimport (
    Argument, Code, Launcher, Packet, Shape, blame, finish, is_view, naming, take_packet
)
from .scalars cimport as_integer, as_real, is_bool, narrow
from .tile_arrays cimport NEEDS_WIDE, array_spec, find_facts, refuse_narrow, statics

import dataclasses

import numpy as np

from ..compiler.tile_specs import ConstantSpec, ScalarSpec
from ..errors import ArgumentError
from ..storage import elements
from ..storage.foreign import not_on_device

cdef extern from *:
    int trailing_zeros "__builtin_ctzll"(uint64_t)

cdef enum:
    MAX_LEAVES = 256
    MAX_OUTLINE_DEPTH = 8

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

cdef struct Rule:
    bint constant, typed, int64, wide, has_statics
    bint guess_write  # a third party must hear the mode before the kernel can be specialised

cdef struct Found:
    PyObject* view
    Region* region
    Py_ssize_t leaf
    int mode  # -1 unless overridden
    bint third_party

cdef struct Call:  # how far the packing has come
    uint64_t* words
    uint64_t* key
    Py_ssize_t leaf, arrays
    Found found[MAX_LEAVES]

cdef tuple ONE = (1,)
cdef uint64_t constant_serials = 0
cdef dict SCALAR_TYPES = {
    BOOL_SCALAR: np.dtype(bool), INT_SCALAR: np.dtype(np.int32), FLOAT_SCALAR: np.dtype(np.float32)
}


class Nested(Exception):
    """An argument is a tuple or a dataclass, so the call has to be flattened first."""


@cython.final
cdef class Variant:
    cdef Code code
    cdef bytes key
    cdef unsigned char writes[MAX_LEAVES]
    cdef list elements  # so that the addresses in the key stay theirs
    cdef readonly object program


@cython.final
cdef class Plan:
    """One layout of a call, with its specialisations."""

    cdef object layout
    cdef tuple leaves
    cdef Rule rules[MAX_LEAVES]
    cdef dict variants, constants
    cdef dict constants_by_id  # of the objects that `constants` keeps alive
    cdef Variant last

    def __cinit__(self, layout):
        self.layout, self.leaves, self.variants, self.constants = layout, layout.leaves, {}, {}
        self.constants_by_id = {}
        if len(self.leaves) > MAX_LEAVES:
            raise ArgumentError(f"a Tile kernel takes at most {MAX_LEAVES} arrays and scalars")
        for index, leaf in enumerate(self.leaves):
            typed = leaf.scalar is not None
            fixed = bool(leaf.static_axes or leaf.static_stride_axes)
            int64 = typed and leaf.scalar == np.int64
            self.rules[<int>index] = Rule(leaf.constant, typed, int64, leaf.wide, fixed, False)


cdef Tag write_scalar(object value, leaf, uint64_t* word) except <Tag>0:
    cdef bytes data
    number = elements.plain_number(value)
    if number is None:
        if isinstance(value, (tuple, list)) or dataclasses.is_dataclass(type(value)):
            raise Nested
        raise not_on_device(value)
    cdef Tag tag = (
        TYPED_SCALAR if leaf.scalar is not None else BOOL_SCALAR if type(number) is bool
        else INT_SCALAR if type(number) is int else FLOAT_SCALAR
    )
    data = elements.element_bytes(number, SCALAR_TYPES.get(tag, leaf.scalar))
    word[0] = 0
    memcpy(word, <char*>data, len(data))
    return tag


cdef object constant_spec(object value):
    if isinstance(value, (tuple, list)) or dataclasses.is_dataclass(type(value)):
        raise Nested
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, (np.ndarray, View, Argument, dict, set)):
        raise ArgumentError(f"got {elements.describe(value)}, but a constant is needed")
    return ConstantSpec(value)


cdef class TileLauncher(Launcher):
    """The subclass's `_specialise(layout, specs)` gives a program and the code that loads it."""

    cdef Plan flat
    cdef dict plans  # by layout, and by outline where plain tuples are the only nests
    cdef readonly object _source

    def __init__(self, source):
        self._source, self._name, self.plans, self.positional = source, source.name, {}, 2
        if source.flat_layout is not None:
            self.flat = self.plans[source.flat_layout] = Plan(source.flat_layout)

    cdef Code pack(self, Packet packet, tuple args):
        return fit(self, packet, args, True).code

    def _variant_for(self, tuple args):
        """The program and the code that a launch with these arguments would use."""
        cdef Packet packet = take_packet()
        cdef Variant variant
        try:
            packet.begin(None)
            variant = fit(self, packet, args, False)
        finally:
            finish(packet, None)
        return variant.program, variant.code

    cdef object call(self, PyObject** given, stream, shared_mem, tuple named):
        cdef Shape shape
        self.read_shape(&shape, <object>given[0], ONE, None)
        self.launch(&shape, <object>given[1], stream, named, None)

    def __call__(self, grid, args, *, stream=None, read=(), write=()):
        cdef Shape shape
        self.read_shape(&shape, grid, ONE, None)
        self.launch(&shape, args, stream, naming(read, write), None)


cdef inline Variant fit(TileLauncher self, Packet packet, tuple args, bint add_uses):
    cdef Variant variant = None
    if self.flat is not None and len(args) == len(self.flat.leaves):
        variant = fit_leaves(self, packet, self.flat, args, add_uses)
    return fit_flattened(self, packet, args, add_uses) if variant is None else variant


cdef Variant fit_flattened(TileLauncher self, Packet packet, tuple args, bint add_uses):
    cdef Variant variant
    cdef list items = []
    shape = outline(args, items, MAX_OUTLINE_DEPTH)
    plan = self.plans.get(shape)
    if plan is not None:
        packet.restart()
        variant = fit_leaves(self, packet, plan, tuple(items), add_uses)
        if variant is not None:
            return variant
    layout, values = self._source.flatten(args)
    plan = self.plans.get(layout) or self.plans.setdefault(layout, Plan(layout))
    if list(map(id, values)) == list(map(id, items)):
        self.plans[shape] = plan
    for _ in range(3):
        packet.restart()
        variant = fit_leaves(self, packet, plan, values, add_uses)
        if variant is not None:
            return variant
    raise ArgumentError(f"{self._name}: its arguments keep changing their types or shapes")


cdef tuple outline(tuple nest, list items, int depth):
    """The nest with None for each of its items, which go into `items`."""
    return tuple([
        outline(item, items, depth - 1) if depth and type(item) is tuple else items.append(item)
        for item in nest
    ])


cdef Variant fit_leaves(TileLauncher self, Packet packet, Plan plan, tuple values, bint add_uses):
    """None if an argument is nested, or a third party was told "read" and the kernel writes."""
    cdef Call call
    cdef Py_ssize_t index, other
    cdef Found* found
    cdef Variant variant
    cdef bint write, misled = False
    call.words, call.key, call.arrays, call.leaf = packet.words, packet.key, 0, 0
    try:
        while call.leaf < len(values):
            if not take_usual(&call, &plan.rules[call.leaf], PyTuple_GET_ITEM(values, call.leaf)):
                if type(values[call.leaf]) is tuple:
                    return None
                take_in_full(&call, plan, values[call.leaf], packet)
            call.leaf += 1
        for index in range(call.words - packet.words):
            packet.values[index] = &packet.words[index]
        for index in range(call.arrays):
            for other in range(index):
                if overlap(call.found[index].region, call.found[other].region):
                    add_to_key(&call, index << 32 | other)

        call.leaf, variant = -1, plan.last
        index = (call.key - packet.key) * sizeof(uint64_t)
        if variant is None or not (
            len(variant.key) == index and memcmp(<char*>variant.key, packet.key, index) == 0
        ):
            variant = look_up(self, plan, (<char*>packet.key)[:index], values, &call)

        for index in range(call.arrays if add_uses else 0):
            found = &call.found[index]
            call.leaf = found.leaf
            write = variant.writes[found.leaf] if found.mode < 0 else found.mode
            if found.third_party:
                misled |= write and not plan.rules[found.leaf].guess_write
                plan.rules[found.leaf].guess_write = write
            packet.add_quickly(<View>found.view, write)
        return None if misled else variant
    except Nested:
        return None
    except Exception as error:
        raise blame(error, place(self._name, plan, call.leaf))
    finally:
        for index in range(call.arrays):
            Py_XDECREF(call.found[index].view)


cdef str place(str kernel, Plan plan, Py_ssize_t leaf):
    return kernel if leaf < 0 else f"{kernel}, parameter {leaf + 1} ({plan.leaves[leaf].name})"


cdef inline void add_to_key(Call* call, uint64_t word) noexcept:
    call.key[0] = word
    call.key += 1


cdef inline bint take_usual(Call* call, const Rule* rule, PyObject* value) except -1:
    """One of our arrays, or a number that needs no thought."""
    if rule.constant:
        return take_usual_constant(call, value)
    if is_view(value):
        return not rule.has_statics and take_array(call, rule, <View>value, -1, False)
    return take_usual_scalar(call, rule, value)


cdef inline bint take_usual_constant(Call* call, PyObject* value) except -1:
    if as_integer(value, <int64_t*>&call.key[1]):
        call.key[0] = BOOL_CONSTANT if is_bool(<object>value) else INT_CONSTANT
    elif as_real(value, <double*>&call.key[1]):
        call.key[0] = FLOAT_CONSTANT
    else:
        return False
    call.key += 2
    return True


cdef inline bint take_usual_scalar(Call* call, const Rule* rule, PyObject* value) except -1:
    cdef int64_t integer
    cdef double real
    if as_integer(value, &integer):
        if not (rule.int64 if rule.typed else INT32_MIN <= integer <= INT32_MAX):
            return False
        call.words[0] = integer
        add_to_key(
            call,
            TYPED_SCALAR if rule.typed else BOOL_SCALAR if is_bool(<object>value) else INT_SCALAR,
        )
    elif not rule.typed and as_real(value, &real) and narrow(real, <float*>call.words):
        add_to_key(call, FLOAT_SCALAR)
    else:
        return False
    call.words += 1
    return True


cdef inline bint take_array(
    Call* call, const Rule* rule, View view, int mode, bint third_party
) except -1:
    cdef int axis, shift = trailing_zeros(view.itemsize)
    if not view.tile_facts[0]:
        find_facts(view)
    if view.tile_facts[0] & NEEDS_WIDE and not rule.wide:
        refuse_narrow(view)
    Py_XINCREF(<PyObject*>view)
    call.found[call.arrays] = Found(<PyObject*>view, &view.region, call.leaf, mode, third_party)
    call.arrays += 1
    call.words[0] = view._address
    for axis in range(view.rank):
        call.words[1 + axis] = view.lengths[axis]
        call.words[1 + view.rank + axis] = view.steps[axis] >> shift
    call.words += 1 + 2 * view.rank
    add_to_key(call, <uint64_t><void*>view.element)
    add_to_key(call, view.tile_facts[0])
    add_to_key(call, view.tile_facts[1])
    return True


cdef int take_in_full(Call* call, Plan plan, object value, Packet packet) except -1:
    cdef Rule* rule = &plan.rules[call.leaf]
    cdef int mode = -1
    cdef View view
    leaf = plan.leaves[call.leaf]
    if rule.constant:
        add_to_key(call, OTHER_CONSTANT)
        add_to_key(call, plan.constants_by_id.get(<size_t><void*>value) or number_of(plan, value))
        return 0
    if type(value) is Argument:
        mode = -1 if (<Argument>value).mode is None else (<Argument>value).writes(False)
        value = (<Argument>value).array
    view = view_of(value, rule.guess_write if mode < 0 else mode, packet)
    if view is None:
        add_to_key(call, write_scalar(value, leaf, call.words))
        call.words += 1
        return 0
    third_party = mode < 0 and packet.entered is not None and hasattr(value, "__cuda_oxide_use__")
    take_array(call, rule, view, mode, third_party)
    if rule.has_statics:
        fixed = statics(leaf.static_axes, view.shape)
        for number in fixed + statics(leaf.static_stride_axes, view.strides):
            add_to_key(call, number or 0)
    return 0


cdef uint64_t number_of(Plan plan, object value) except 0:
    """What stands for a constant in the key. It is drawn first: hashing lets other threads run."""
    global constant_serials
    constant_serials += 1
    cdef uint64_t drawn = constant_serials
    spec = constant_spec(value)
    cdef uint64_t number = plan.constants.setdefault(spec, drawn)
    if number == drawn and spec.value is value:
        plan.constants_by_id[<size_t><void*>value] = number
    return number


cdef Variant look_up(TileLauncher self, Plan plan, bytes key, tuple values, Call* call):
    cdef Variant variant = plan.variants.get(key)
    if variant is None:
        variant = specialise(self, plan, values, call)
        if len(plan.variants) >= 4096:  # only keys are forgotten; the programs stay
            plan.variants.clear()
        variant.key, plan.variants[key] = key, variant
    plan.last = variant
    return variant


cdef Variant specialise(TileLauncher self, Plan plan, tuple values, Call* call):
    cdef uint64_t scratch
    cdef Variant variant = Variant.__new__(Variant)
    cdef View view
    cdef Py_ssize_t index
    cdef dict views = {call.found[i].leaf: <View>call.found[i].view for i in range(call.arrays)}
    specs = []
    for index, leaf in enumerate(plan.leaves):
        value = values[index]
        if leaf.constant:
            specs.append(constant_spec(value))
        elif index in views:
            view = views[index]
            aliases = [other for other in views if other != index and view._overlaps(views[other])]
            specs.append(array_spec(view, leaf, tuple(aliases)))
        else:
            value = (<Argument>value).array if type(value) is Argument else value
            tag = write_scalar(value, leaf, &scratch)
            specs.append(ScalarSpec(SCALAR_TYPES.get(tag, leaf.scalar)))
    variant.program, variant.code = self._specialise(plan.layout, tuple(specs))
    for index, write in enumerate(variant.program.writes):
        variant.writes[index] = write
    variant.elements = [view.element for view in views.values()]
    return variant
