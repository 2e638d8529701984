from libc.stdint cimport uint64_t

from ..driver.table cimport Handle
from ..driver.work cimport LaunchGroup
from ..order.timeline cimport Timeline

cdef enum:
    MOST_NODES = 256
    SET_WORDS = 4

cdef struct NodeSet:  # A bit for each position in a group.
    uint64_t words[SET_WORDS]

cdef struct Node:  # It has no padding, so that a list of them can be a key.
    Handle function
    NodeSet needs


cdef int choose_group_route(LaunchGroup group, const Node* nodes, Timeline timeline) except -1

cdef inline void add_node(NodeSet* nodes, Py_ssize_t position) noexcept:
    nodes.words[position // 64] |= 1ULL << position % 64
