from ..memory.block cimport Block
from ..order.history cimport Mode
from ..order.region cimport Region


cdef int hand_over(Block block, keep_alive, stream, const Region* region, Mode mode) except -1
