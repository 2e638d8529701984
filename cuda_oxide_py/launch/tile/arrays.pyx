"""Which arrays a Tile kernel can take, and what its compiled code may assume of each."""

from libc.stdint cimport INT32_MAX, int64_t, uint64_t

from ...compiler.tile_specs import ArraySpec
from ...errors import ArgumentError
from ...views import elements

cdef set ELEMENTS = set()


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


cdef int find_facts(View view) except -1:
    """Refuse a layout that Tile cannot take; else note what compiled code may assume of it.

    The first word has the rank and the flags. The second has 16 bits each for the axes with a
    unit stride, an aligned stride, a divisible length and a length of one.
    """
    cdef uint64_t general = view.rank | KNOWN, axes = 0, odd = view.itemsize - 1
    cdef int64_t step, length
    cdef int axis
    if view.element not in ELEMENTS:
        ELEMENTS.add(elements.tensor_element(view.element))
    for axis in range(view.rank):
        step, length = view.steps[axis], view.lengths[axis]
        if step < 0 or step & odd or view._address & odd:
            raise ArgumentError(
                f"got strides {view.strides} at address {view._address:#x}, but Tile needs "
                f"multiples of the element's {view.itemsize} bytes, and no negative stride"
            )
        if max(length, step // view.itemsize) > INT32_MAX:
            general |= NEEDS_WIDE
        axes |= (
            <uint64_t>(step == view.itemsize)
            | <uint64_t>(step % 16 == 0) << 16
            | <uint64_t>(length % 16 == 0) << 32
            | <uint64_t>(length == 1) << 48
        ) << axis
    general |= ALIGNED * (view._address % 16 == 0) | DISJOINT * (view._contiguous or disjoint(view))
    view.tile_facts[0], view.tile_facts[1] = general, axes
    return 0


cdef int refuse_narrow(list views) except -1:
    view = [each for each in views if (<View>each).tile_facts[0] & NEEDS_WIDE][0]
    raise ArgumentError(
        f"got shape {view.shape}, which needs 64-bit indices; annotate the parameter with "
        "ct.IndexedWithInt64"
    )


cdef tuple statics(tuple axes, tuple numbers):
    rank = len(numbers)
    return tuple([n if a in axes or a - rank in axes else None for a, n in enumerate(numbers)])


cdef object array_spec(View view, const uint64_t* facts, leaf, tuple aliases):
    """For a list, `view` is any of its items."""
    cdef uint64_t general = facts[0], axes = facts[1]
    unit, aligned, divisible, single = [
        tuple([bool(axes >> <int>(shift + axis) & 1) for axis in range(view.rank)])
        for shift in (0, 16, 32, 48)
    ]
    # cuTile's own launcher compiles in every length of one.
    fixed = leaf.static_axes + tuple([axis for axis in range(view.rank) if single[axis]])
    strides = tuple([stride // view.itemsize for stride in view.strides])
    return ArraySpec(
        view.element, view.rank, bool(general & ALIGNED), bool(general & DISJOINT),
        unit, aligned, divisible, statics(fixed, view.shape), aliases,
        statics(leaf.static_stride_axes, strides) if leaf.static_stride_axes else (),
        bool(general & LISTED),
    )
