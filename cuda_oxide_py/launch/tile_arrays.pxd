from ..storage.view cimport View

# Flags in the first word of a view's `tile_facts`, above its rank.
cdef enum:
    KNOWN = 1 << 8
    ALIGNED = 1 << 9
    DISJOINT = 1 << 10
    NEEDS_WIDE = 1 << 11

cdef int find_facts(View view) except -1
cdef int refuse_narrow(View view) except -1
cdef tuple statics(tuple axes, tuple numbers)
cdef object array_spec(View view, leaf, tuple aliases)
