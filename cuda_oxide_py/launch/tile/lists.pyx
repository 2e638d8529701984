"""A list of arrays as a Tile kernel takes it: the address of a table, and a length.

A row of the table has an item's address, lengths and strides, in 64 bits each. One piece of code
serves every row, so it may assume only what is true of all the items.
"""

cimport cython

from ...interop.library_arrays cimport view_of
from ..arguments cimport Argument, blame
from .arrays cimport DISJOINT, LISTED, NEEDS_WIDE, find_facts, statics, write_array

import numpy as np

from ...errors import ArgumentError
from ...interop.imports import not_on_device
from ...views.elements import describe
from ..lists import ArrayList


cdef TileList tile_list(object given, Mode mode, Operands operands):
    """`mode` is what an item's owner is told, if it has the use protocol."""
    if type(given) is not ArrayList:
        return TileList(given, mode, operands)
    if given._for_tiles is None:
        given._for_tiles = TileList(given._items, mode, operands)
    return given._for_tiles


@cython.final
cdef class TileList:
    def __cinit__(self, items, Mode mode, Operands operands):
        self.views, self.options = [], []
        for index, item in enumerate(items):
            try:
                self.add(item, mode, operands)
            except Exception as error:
                raise blame(error, f"item {index}")
        if not self.views:
            raise ArgumentError("got an empty list, which has no element type to compile for")
        self.table = table_of(self.views)
        ranges, items_overlap = merged_ranges(self.views)
        self.ranges = np.array(ranges, np.uint64).tobytes()
        if items_overlap:
            self.facts[0] &= ~(<uint64_t>DISJOINT)

    def add(self, item, Mode mode, Operands operands):
        cdef Argument options = item if type(item) is Argument else None
        if options is not None:
            item, mode = options.array, options.mode_or(mode)
        cdef View view = view_of(item, mode, operands)
        if view is None:
            raise not_on_device(item)
        if not view.tile_facts[0]:
            find_facts(view)
        if not self.views:
            self.facts[0], self.facts[1] = view.tile_facts[0] | LISTED, view.tile_facts[1]
        elif view.rank != self.first().rank or view.element != self.first().element:
            raise ArgumentError(
                f"got {describe(item)}, but it needs the element type and the number of axes of "
                f"item 0, which is {describe(self.first())}"
            )
        self.facts[0] &= view.tile_facts[0] | LISTED | NEEDS_WIDE
        self.facts[0] |= view.tile_facts[0] & NEEDS_WIDE
        self.facts[1] &= view.tile_facts[1]
        self.views.append(view)
        self.options.append(options)

    cdef View first(self):
        return self.views[0]

    cdef int check_statics(self, leaf) except -1:
        cdef View first = self.first()
        for index, view in enumerate(self.views):
            for what, axes, own, usual in (
                ("shape", leaf.static_axes, view.shape, first.shape),
                ("strides", leaf.static_stride_axes, view.strides, first.strides),
            ):
                if statics(axes, own) != statics(axes, usual):
                    raise ArgumentError(
                        f"item {index} has {what} {own} and item 0 has {usual}, but the "
                        f"annotation compiles in the axes {axes}"
                    )
        return 0

    cdef int add_items(self, Operands operands, Mode mode) except -1:
        cdef Py_ssize_t index = 0
        cdef Argument options
        try:
            for index in range(len(self.views)):
                options = <Argument>self.options[index]
                operands.accesses.add(
                    <View>self.views[index],
                    mode if options is None else options.mode_or(mode),
                )
        except Exception as error:
            raise blame(error, f"item {index}")
        return 0


cdef bytes table_of(list views):
    cdef View view = views[0]
    table = bytearray(len(views) * (1 + 2 * view.rank) * sizeof(uint64_t))
    cdef uint64_t* row = <uint64_t*><char*>table
    for view in views:
        row = write_array(row, view)
    return bytes(table)


cdef tuple merged_ranges(list views):
    """The ranges that the views reach, and whether any two views share one."""
    cdef View view
    cdef list merged = []
    reached = sorted([(view.region.start, view.region.end) for view in views if view.count])
    for start, end in reached:
        if merged and start < merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    return merged, len(merged) < len(reached)


cdef bint ranges_meet(const Range* a, Py_ssize_t count, const Range* b, Py_ssize_t more) noexcept:
    """Whether one of the `count` ranges at `a` overlaps one of the `more` at `b`. Both ascend."""
    cdef Py_ssize_t i = 0, j = 0
    while i < count and j < more:
        if a[i].end <= b[j].start:
            i += 1
        elif b[j].end <= a[i].start:
            j += 1
        else:
            return True
    return False
