"""The frontier of a stream capture. It is read and set for every node, so this calls C directly."""

from cpython.mem cimport PyMem_Free, PyMem_Malloc

from ..table cimport Handle, Status, check, driver

cdef enum:
    REPLACE = 1  # CU_STREAM_SET_CAPTURE_DEPENDENCIES


cdef class Frontier:
    cdef Handle stream
    cdef frozenset known  # The last answer, to be given again if it has one node and still holds.

    def __init__(self, size_t stream) -> None:
        self.stream, self.known = <Handle>stream, frozenset()

    def frontier(self) -> frozenset[int]:
        cdef int state
        cdef Handle* nodes
        cdef void* edges
        cdef size_t index, count = 0
        cdef Status status
        with nogil:
            status = driver.capture_info(self.stream, &state, NULL, NULL, &nodes, &edges, &count)
        check(status)
        if count != 1 or len(self.known) != 1 or <size_t>nodes[0] not in self.known:
            self.known = frozenset([<size_t>nodes[index] for index in range(count)])
        return self.known

    def set_frontier(self, frozenset nodes) -> None:
        cdef size_t count = 0
        cdef Status status
        cdef Handle* listed = <Handle*>PyMem_Malloc(len(nodes) * sizeof(Handle))
        if listed == NULL:
            raise MemoryError
        for node in nodes:
            listed[count] = <Handle><size_t>node
            count += 1
        with nogil:
            status = driver.set_frontier(self.stream, listed, NULL, count, REPLACE)
        PyMem_Free(listed)
        check(status)
