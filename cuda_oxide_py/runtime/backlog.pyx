"""What finalizers leave for later, and the bell that wakes the thread that does it.

A finalizer can run on any thread, inside any lock, during anyone's graph capture. So it only
appends to a list and rings; both are safe anywhere.

    trash   objects whose death may make the driver wait: they die on the sweeper's thread
    chores  calls that must come before the next submission: whoever comes first makes them
"""

cimport cython

from ..backend.table cimport check_alive

import warnings

from ..errors import CaptureError, DeviceError


cdef extern from "pythread.h" nogil:
    ctypedef void* PyThread_type_lock
    PyThread_type_lock PyThread_allocate_lock()
    int PyThread_acquire_lock_timed(PyThread_type_lock, long long, int)
    void PyThread_release_lock(PyThread_type_lock)

trash = []
chores = []
cdef list postponed = [], leaked = []
cdef PyThread_type_lock bell = PyThread_allocate_lock()
cdef bint rung = False
PyThread_acquire_lock_timed(bell, 0, 0)


cdef void ring() noexcept:
    global awake, rung
    awake = True
    if not rung:
        rung = True
        PyThread_release_lock(bell)


cpdef discard(object thing):
    """Hand the sweeper a reference to drop."""
    trash.append(thing)
    ring()


@cython.final
@cython.no_gc
cdef class OnDrop:
    """When this dies, `call()` is made by the sweeper, or queued as a chore.

    The collector cannot see inside, so nothing that `call` refers to is finalized before it,
    even when this object is part of a cycle.
    """

    cdef object call
    cdef bint chore

    def __cinit__(self, call, bint chore=False):
        self.call, self.chore = call, chore

    def __dealloc__(self):
        if self.call is not None:
            add_chore(self.call) if self.chore else discard(Call(self.call))


@cython.final
@cython.no_gc
cdef class Call:
    """Trash that makes a call as it dies."""

    cdef object call

    def __cinit__(self, call):
        self.call = call

    def __dealloc__(self):
        self.call()


cpdef add_chore(chore):
    """Queue a call that returns False if it has to be tried again later."""
    chores.append(chore)
    wake()


def run_chores(bint retry=False):
    if retry:
        chores.extend(postponed)
        postponed.clear()
    while chores:
        chore = chores.pop()
        finished = False
        try:
            finished = chore()
        except CaptureError:
            pass
        except DeviceError as error:
            finished = True
            leaked.append(chore)
            check_alive()
            warnings.warn(f"memory is leaked, as its last use is unknown: {error}", RuntimeWarning)
        finally:
            if not finished:
                postponed.append(chore)


def take_trash():
    """Everything discarded so far, oldest first."""
    global trash
    taken, trash = trash, []
    return taken


def has_work():
    return bool(trash or chores or postponed)


def submissions():
    """A count that stands still while the program is idle."""
    return activity


def doze():
    """From now on any new work rings the bell. Comes before the last look for work."""
    global awake
    awake = False


def sleep(double seconds):
    """Wait for the bell; for ever if the time is negative."""
    global awake, rung
    cdef int heard
    awake |= seconds >= 0
    with nogil:
        heard = PyThread_acquire_lock_timed(bell, -1 if seconds < 0 else <long>(seconds * 1e6), 0)
    if heard:
        rung = False
