from ..runtime.submission cimport Submission
from .view cimport View

cpdef View view_of(object array, bint write, Submission submission)
cpdef View library_view(object array)
