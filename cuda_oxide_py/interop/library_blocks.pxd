from libc.stdint cimport uint64_t

from ..memory.block cimport Block


cdef Block cupy_block(object base, uint64_t start, uint64_t end)
cdef Block passing_cupy_block(object data, uint64_t start, uint64_t end)
cdef Block torch_block(object storage, int device, uint64_t start, uint64_t end)
cdef Block passing_torch_block(int device, uint64_t start, uint64_t end)
cdef int protect_tensor(object tensor, Block block, bint has_asked) except -1
