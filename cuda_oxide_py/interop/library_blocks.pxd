from libc.stdint cimport uint64_t

from ..memory.block cimport Block


cdef Block cupy_block(object base, uint64_t start, uint64_t end)
cdef Block torch_block(object tensor, object storage, uint64_t start, uint64_t end)
