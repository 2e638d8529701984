from ..driver.work cimport Work
from ..submit.submission cimport Submission


cdef int run_polling(Submission submission, Work launch) except -1
