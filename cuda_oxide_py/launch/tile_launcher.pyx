"""Packs a Tile kernel's arguments, and finds the specialisation that fits them.

One pass writes both the values and a key of all that compiled code may assume. The key is
compared with the last launch's before it is looked up.
"""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.ref cimport Py_XDECREF, Py_XINCREF, PyObject
from libc.float cimport FLT_MAX
from libc.stdint cimport INT32_MAX, INT32_MIN, int64_t, uint64_t
from libc.string cimport memcmp, memcpy

from ..runtime.history cimport overlap
from ..storage.bare cimport view_of
from ..storage.view cimport View
from .launcher cimport Argument, Code, Launcher, Packet, Shape, blame, finish, take_packet

import dataclasses

import numpy as np

from ..compiler.tile_specs import ArraySpec, ConstantSpec, ScalarSpec
from ..errors import ArgumentError
from ..storage import elements
from ..storage.foreign import not_on_device

cdef extern from "Python.h":
    long long PyLong_AsLongLongAndOverflow(object, int*)

cdef enum:
    MAX_LEAVES = 256

# The first word of a leaf in the key. An array's is the address of its dtype.
cdef enum Tag:
    BOOL_SCALAR = 1
    INT_SCALAR
    FLOAT_SCALAR
    TYPED_SCALAR
    INT_CONSTANT
    OTHER_CONSTANT

cdef struct Rule:
    bint constant, typed, wide, has_statics
    bint guess_write  # a third party must hear the mode before the kernel can be specialised

cdef struct Facts:
    uint64_t general  # rank, then whether the address is aligned and the elements disjoint
    uint64_t axes  # 16 bits each: unit stride, aligned stride, divisible length, length one

cdef struct Found:
    PyObject* view
    Py_ssize_t leaf
    int mode  # -1 unless overridden
    bint third_party

cdef tuple ONE = (1,)
cdef dict SCALAR_TYPES = {
    BOOL_SCALAR: np.dtype(bool), INT_SCALAR: np.dtype(np.int32), FLOAT_SCALAR: np.dtype(np.float32)
}


class Nested(Exception):
    """An argument is a tuple or a dataclass, so the call has to be flattened first."""


@cython.final
cdef class Variant:
    cdef Code code
    cdef bytes key
    cdef tuple writes
    cdef list elements  # so that the addresses in the key stay theirs
    cdef readonly object program


@cython.final
cdef class Plan:
    """One layout of a call, with its specialisations."""

    cdef object layout
    cdef tuple leaves
    cdef Rule rules[MAX_LEAVES]
    cdef dict variants, constants
    cdef Variant last

    def __cinit__(self, layout):
        self.layout, self.leaves, self.variants, self.constants = layout, layout.leaves, {}, {}
        if len(self.leaves) > MAX_LEAVES:
            raise ArgumentError(f"a Tile kernel takes at most {MAX_LEAVES} arrays and scalars")
        for index, leaf in enumerate(self.leaves):
            statics = bool(leaf.static_axes or leaf.static_stride_axes)
            self.rules[<int>index] = Rule(leaf.constant, leaf.scalar is not None, leaf.wide, statics, False)


cdef bint disjoint(View view) noexcept:
    """Whether no two indices share memory: each stride must clear all the smaller ones."""
    cdef int axis, other
    cdef int64_t reach
    for axis in range(view.rank):
        reach = view.itemsize
        for other in range(view.rank):
            if other != axis and view.steps[other] <= view.steps[axis]:
                reach += view.steps[other] * (view.lengths[other] - 1)
        if view.lengths[axis] > 1 and view.steps[axis] < reach:
            return False
    return True


cdef inline Facts facts_of(View view) noexcept:
    cdef Facts facts = Facts(view.rank, 0)
    cdef int axis
    facts.general |= (view._address % 16 == 0) << 8 | (view._contiguous or disjoint(view)) << 9
    for axis in range(view.rank):
        facts.axes |= (
            <uint64_t>(view.steps[axis] == view.itemsize)
            | <uint64_t>(view.steps[axis] % 16 == 0) << 16
            | <uint64_t>(view.lengths[axis] % 16 == 0) << 32
            | <uint64_t>(view.lengths[axis] == 1) << 48
        ) << axis
    return facts


cdef tuple statics(tuple axes, tuple numbers):
    rank = len(numbers)
    return tuple([n if a in axes or a - rank in axes else None for a, n in enumerate(numbers)])


cdef object array_spec(View view, leaf, tuple aliases):
    cdef Facts facts = facts_of(view)
    elements.tensor_element(view.element)
    unit, aligned, divisible = [
        tuple([bool(facts.axes >> <int>(shift + axis) & 1) for axis in range(view.rank)])
        for shift in (0, 16, 32)
    ]
    # cuTile's own launcher compiles in every length of one.
    fixed = leaf.static_axes + tuple([axis for axis, n in enumerate(view.shape) if n == 1])
    strides = tuple([stride // view.itemsize for stride in view.strides])
    return ArraySpec(
        view.element, view.rank, bool(facts.general >> 8 & 1), bool(facts.general >> 9 & 1),
        unit, aligned, divisible, statics(fixed, view.shape), aliases,
        statics(leaf.static_stride_axes, strides) if leaf.static_stride_axes else (),
    )


cdef inline int write_array(View view, bint wide, uint64_t* words) except -1:
    cdef int axis
    cdef int64_t step, largest = 0
    cdef uint64_t odd = view.itemsize - 1
    words[0] = view._address
    for axis in range(view.rank):
        step = view.steps[axis]
        if step < 0 or step & odd or view._address & odd:
            raise ArgumentError(
                f"got strides {view.strides} at address {view._address:#x}, but Tile needs "
                f"multiples of the element's {view.itemsize} bytes, and no negative stride"
            )
        step //= view.itemsize
        words[1 + axis], words[1 + view.rank + axis] = view.lengths[axis], step
        largest = max(largest, view.lengths[axis], step)
    if largest > INT32_MAX and not wide:
        raise ArgumentError(
            f"got shape {view.shape}, which needs 64-bit indices; annotate the parameter with "
            "ct.IndexedWithInt64"
        )
    return 0


cdef Tag write_scalar(object value, leaf, bint typed, uint64_t* word) except <Tag>0:
    cdef int overflow = 0
    cdef int64_t integer
    cdef bytes data
    if type(value) is int and not typed:
        integer = word[0] = PyLong_AsLongLongAndOverflow(value, &overflow)
        if not overflow and INT32_MIN <= integer <= INT32_MAX:
            return INT_SCALAR
    elif type(value) is float and not typed and -FLT_MAX <= PyFloat_AS_DOUBLE(value) <= FLT_MAX:
        (<float*>word)[0] = <float>PyFloat_AS_DOUBLE(value)
        return FLOAT_SCALAR
    number = elements.plain_number(value)
    if number is None:
        if isinstance(value, (tuple, list)) or dataclasses.is_dataclass(type(value)):
            raise Nested
        raise not_on_device(value)
    cdef Tag tag = (
        TYPED_SCALAR if typed else BOOL_SCALAR if type(number) is bool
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


cdef inline bint is_number(object value) noexcept:
    return type(value) is int or type(value) is float or type(value) is bool


cdef class TileLauncher(Launcher):
    """The subclass's `_specialise(layout, specs)` gives a program and the code that loads it."""

    cdef Plan flat
    cdef dict plans
    cdef readonly object _source

    def __init__(self, source):
        self._source, self._name, self.plans, self.positional = source, source.name, {}, 2
        if source.flat_layout is not None:
            self.flat = self.plans[source.flat_layout] = Plan(source.flat_layout)

    cdef Code pack(self, Packet packet, tuple args):
        return self.fit(packet, args, True).code

    def _variant_for(self, tuple args):
        """The program and the code that a launch with these arguments would use."""
        cdef Packet packet = take_packet()
        cdef Variant variant
        try:
            packet.begin(None)
            variant = self.fit(packet, args, False)
        finally:
            finish(packet, None)
        return variant.program, variant.code

    cdef Variant fit(self, Packet packet, tuple args, bint add_uses):
        cdef Plan plan = self.flat
        cdef Variant variant = None
        cdef tuple values = args
        while variant is None:
            if plan is None or len(values) != len(plan.leaves):
                layout, values = self._source.flatten(args)
                plan = self.plans.get(layout) or self.plans.setdefault(layout, Plan(layout))
            try:
                variant = self.fit_leaves(packet, plan, values, add_uses)
            except Nested:
                if values is not args:
                    raise ArgumentError(f"{self._name}: an argument cannot be flattened") from None
                plan = None
            if variant is None:
                packet.restart()
        return variant

    cdef Variant fit_leaves(self, Packet packet, Plan plan, tuple values, bint add_uses):
        """None if a third party was told "read" and the kernel turns out to write."""
        cdef Found found[MAX_LEAVES]
        cdef Py_ssize_t index = 0, other, arrays = 0, used = 0, size = 0
        cdef uint64_t* key = packet.key
        cdef Rule* rule
        cdef View view
        cdef Facts facts
        cdef Variant variant
        cdef int mode, overflow = 0
        cdef bint write, misled = False
        try:
            for index in range(len(values)):
                value, rule, mode, view = values[index], &plan.rules[index], -1, None
                if rule.constant:
                    if type(value) is int:
                        key[size], key[size + 1] = INT_CONSTANT, PyLong_AsLongLongAndOverflow(value, &overflow)
                    if type(value) is not int or overflow:
                        key[size] = OTHER_CONSTANT
                        key[size + 1] = plan.constants.setdefault(constant_spec(value), len(plan.constants))
                    size += 2
                    continue
                if type(value) is Argument:
                    mode = -1 if (<Argument>value).mode is None else (<Argument>value).writes(False)
                    value = (<Argument>value).array
                if isinstance(value, View):
                    view = <View>value
                elif not is_number(value):
                    view = view_of(value, rule.guess_write if mode < 0 else mode, packet)
                if view is None:
                    key[size] = write_scalar(value, plan.leaves[index], rule.typed, &packet.words[used])
                    size, used = size + 1, used + 1
                    continue
                Py_XINCREF(<PyObject*>view)
                found[arrays] = Found(
                    <PyObject*>view, index, mode,
                    view is not value and packet.entered is not None and hasattr(value, "__cuda_oxide_use__"),
                )
                arrays += 1
                write_array(view, rule.wide, &packet.words[used])
                facts = facts_of(view)
                key[size], key[size + 1], key[size + 2] = <uint64_t><void*>view.element, facts.general, facts.axes
                size += 3
                if rule.has_statics:
                    leaf = plan.leaves[index]
                    for number in statics(leaf.static_axes, view.shape) + statics(leaf.static_stride_axes, view.strides):
                        key[size] = number or 0
                        size += 1
                used += 1 + 2 * view.rank
            for index in range(used):
                packet.values[index] = &packet.words[index]
            for index in range(arrays):
                for other in range(index):
                    if overlap(&(<View>found[index].view).region, &(<View>found[other].view).region):
                        key[size] = index << 32 | other
                        size += 1

            index = -1
            variant = plan.last
            size *= sizeof(uint64_t)
            if variant is None or len(variant.key) != size or memcmp(PyBytes_AS_STRING(variant.key), key, size):
                text = PyBytes_FromStringAndSize(<char*>key, size)
                variant = plan.variants.get(text)
                if variant is None:
                    variant = self.specialise(plan, text, values, found, arrays)
                plan.last = variant

            for other in range(arrays if add_uses else 0):
                index, mode = found[other].leaf, found[other].mode
                write = variant.writes[index] is True if mode < 0 else mode
                if found[other].third_party and mode < 0:
                    misled |= write and not plan.rules[index].guess_write
                    plan.rules[index].guess_write = write
                packet.add(<View>found[other].view, write)
            return None if misled else variant
        except Exception as error:
            raise blame(error, self._name if index < 0 else (
                f"{self._name}, parameter {index + 1} ({plan.leaves[index].name})"
            ))
        finally:
            for other in range(arrays):
                Py_XDECREF(found[other].view)

    cdef Variant specialise(self, Plan plan, bytes key, tuple values, Found* found, Py_ssize_t count):
        cdef uint64_t scratch
        cdef Variant variant = Variant.__new__(Variant)
        cdef View view
        cdef dict views = {found[i].leaf: <View>found[i].view for i in range(count)}
        specs = []
        for index, leaf in enumerate(plan.leaves):
            if leaf.constant:
                specs.append(constant_spec(values[index]))
            elif index in views:
                view = views[index]
                aliases = [i for i in views if i != index and view._overlaps(views[i])]
                try:
                    specs.append(array_spec(view, leaf, tuple(aliases)))
                except ArgumentError as error:
                    raise blame(error, f"parameter {index + 1} ({leaf.name})")
            else:
                value = values[index]
                value = (<Argument>value).array if type(value) is Argument else value
                tag = write_scalar(value, leaf, leaf.scalar is not None, &scratch)
                specs.append(ScalarSpec(SCALAR_TYPES.get(tag, leaf.scalar)))
        variant.program, variant.code = self._specialise(plan.layout, tuple(specs))
        variant.key, variant.writes = key, variant.program.writes
        variant.elements = [view.element for view in views.values()]
        if len(plan.variants) >= 4096:  # only keys are forgotten; the programs stay
            plan.variants.clear()
        plan.variants[key] = variant
        return variant

    cdef object call(self, PyObject** given, object stream):
        cdef Shape shape
        self.read_shape(&shape, <object>given[0], ONE, None)
        self.launch(&shape, <object>given[1], stream, None, None, None)

    def __call__(self, grid, args, *, stream=None, read=(), write=()):
        cdef Shape shape
        self.read_shape(&shape, grid, ONE, None)
        self.launch(&shape, args, stream, read, write, None)
