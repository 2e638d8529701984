from libc.stdint cimport uint64_t

from ...views.view cimport View

# Flags in the first word of a view's `tile_facts`, above its rank.
cdef enum:
    KNOWN = 1 << 8
    ALIGNED = 1 << 9
    DISJOINT = 1 << 10
    NEEDS_WIDE = 1 << 11
    LISTED = 1 << 12  # They are the facts of all the items of a list.

cdef int find_facts(View view) except -1
cdef int refuse_narrow(list views) except -1
cdef tuple statics(tuple axes, tuple numbers)
cdef object array_spec(View view, const uint64_t* facts, leaf, tuple aliases)

cdef extern from *:
    int trailing_zeros "__builtin_ctzll"(uint64_t)


cdef inline uint64_t* write_array(uint64_t* words, View view) noexcept:
    """Write its address, its lengths and its strides in elements. Gives the word after them."""
    cdef int axis, shift = trailing_zeros(view.itemsize)
    words[0] = view._address
    for axis in range(view.rank):
        words[1 + axis] = view.lengths[axis]
        words[1 + view.rank + axis] = view.steps[axis] >> shift
    return words + 1 + 2 * view.rank
