from .view cimport View

cpdef bint move_if_contiguous(View staging, array, bint to_staging) except -1
