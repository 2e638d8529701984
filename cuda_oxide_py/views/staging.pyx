"""The host's part of a transfer: the copy between pinned staging and a NumPy array.

One core copies more slowly than the bus does. The driver hides that by sending small pieces as they
are staged, but a transfer of ours is one submission, so that no other thread sees half of it. So a
large copy is shared among a few threads, which last only as long as it does.
"""

from cpython.buffer cimport (
    PyBUF_STRIDES, PyBuffer_IsContiguous, PyBuffer_Release, PyObject_GetBuffer
)
from libc.string cimport memcpy

import numpy as np

from ..typing import HostArray


cdef extern from "pthread.h" nogil:
    ctypedef unsigned long pthread_t
    int pthread_create(pthread_t*, void*, void* (*)(void*) noexcept nogil, void*)
    int pthread_join(pthread_t, void**)

cdef enum:
    MOST_THREADS = 4
    LEAST_SHARE = 4 << 20  # Copying this many bytes takes ten times as long as starting a thread.

cdef struct Share:
    char* target
    const char* source
    size_t nbytes

cdef type ndarray = np.ndarray
# The types whose every bit pattern is a value, and which NumPy can give as a buffer.
cdef frozenset NUMBERS = frozenset(map(np.dtype, "bBhHiIlLefdFD"))


cdef void* copy_share(void* share) noexcept nogil:
    return memcpy((<Share*>share).target, (<Share*>share).source, (<Share*>share).nbytes)


cdef void copy_in_parallel(char* target, const char* source, size_t nbytes) noexcept nogil:
    """The caller copies whatever no other thread has taken."""
    cdef Share shares[MOST_THREADS]
    cdef pthread_t threads[MOST_THREADS]
    cdef size_t each = max(nbytes // MOST_THREADS, <size_t>LEAST_SHARE), taken = 0
    cdef int index, started = 0
    while nbytes - taken >= 2 * each:
        shares[started] = Share(target + taken, source + taken, each)
        if pthread_create(&threads[started], NULL, copy_share, &shares[started]):
            break
        started, taken = started + 1, taken + each
    memcpy(target + taken, source + taken, nbytes - taken)
    for index in range(started):
        pthread_join(threads[index], NULL)


cpdef bint move_if_contiguous(View staging, array: HostArray, bint to_staging) except -1:
    """Copy between staging and a like array of plain numbers in C order. Else give False."""
    cdef Py_buffer host
    cdef char* staged = <char*>staging._address
    if type(array) is not ndarray or staging.element not in NUMBERS:
        return False
    PyObject_GetBuffer(array, &host, PyBUF_STRIDES)
    cdef bint fits = (
        PyBuffer_IsContiguous(&host, b"C") and host.len == staging.count * staging.itemsize
    )
    cdef char* theirs = <char*>host.buf
    if fits and host.len:
        with nogil:
            copy_in_parallel(
                staged if to_staging else theirs, theirs if to_staging else staged, host.len
            )
    PyBuffer_Release(&host)
    return fits
