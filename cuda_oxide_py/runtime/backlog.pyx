"""What finalizers leave for later, and the bell that wakes the thread that does it.

A finalizer can run on any thread, inside any lock, during anyone's graph capture. So it only
appends to a list and rings; both are safe anywhere.

    trash   objects whose death may make the driver wait: they die on the sweeper's thread
    chores  calls that must come before the next submission: whoever comes first makes them,
            and the others wait for that. None waits for the GPU
"""

cimport cython

from ..backend.table cimport check_alive
from . cimport lock

import threading
import warnings

from ..errors import CaptureError, DeviceError


cdef extern from "pythread.h" nogil:
    ctypedef void* PyThread_type_lock
    PyThread_type_lock PyThread_allocate_lock()
    int PyThread_acquire_lock_timed(PyThread_type_lock, long long, int)
    void PyThread_release_lock(PyThread_type_lock)

cdef enum:
    BUSY_PERIODS = 10  # launches sweep as they go, so a busy program needs little help

cdef struct Bell:
    PyThread_type_lock lock
    bint rung

trash = []
chores = []
cdef list postponed = [], leaked = []
cdef object chore_turn = threading.Lock()
cdef void* chore_thread = NULL
cdef Bell work_bell = new_bell(), trash_bell = new_bell()


cdef Bell new_bell() noexcept:
    cdef Bell bell = Bell(PyThread_allocate_lock(), False)
    PyThread_acquire_lock_timed(bell.lock, 0, 0)
    return bell


cdef inline void sound(Bell* bell) noexcept:
    if not bell.rung:
        bell.rung = True
        PyThread_release_lock(bell.lock)


cdef void ring() noexcept:
    global awake
    awake = True
    sound(&work_bell)


cpdef discard(object thing):
    """Hand the sweeper a reference to drop."""
    trash.append(thing)
    sound(&trash_bell)
    wake()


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
    """Returns once every chore has been tried, here or by a thread that came first."""
    global chore_thread
    cdef Py_ssize_t index
    cdef void* thread = lock.this_thread()
    if not (chores or (retry and postponed)):
        return
    # A finalizer or a signal handler must not wait for the code that it has interrupted.
    if chore_thread == thread or (lock.locked and lock.holder == thread):
        return
    with chore_turn:
        chore_thread = thread
        try:
            if retry:
                chores.extend(postponed)
                postponed.clear()
            while chores:
                index = len(chores) - 1
                try:
                    attempt(chores[index])
                finally:
                    # Its place stays taken until what it held has died, so others see it and wait.
                    chores[index] = None
                    del chores[index]
        finally:
            chore_thread = NULL


cdef int attempt(object chore) except -1:
    cdef bint finished = False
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
    return 0


def take_trash():
    """Everything discarded so far, oldest first."""
    global trash
    taken, trash = trash, []
    return taken


def has_work():
    return bool(trash or chores or postponed)


def doze():
    """From now on any new work rings the bell. Comes before the last look for work."""
    global awake
    awake = False


def rest(double period, bint has_work):
    """The sweeper's wait, all of it without the GIL, which a busy program should keep.

    With no work it first waits for some. Then it returns True after a period in which nothing
    was submitted, and False at once for trash, or after BUSY_PERIODS.
    """
    global awake
    cdef bint woken = False, hurried = False, idle = False
    cdef unsigned long long seen
    awake |= has_work
    with nogil:
        if not has_work:
            woken = PyThread_acquire_lock_timed(work_bell.lock, -1, 0)
        for _ in range(BUSY_PERIODS):
            seen = activity
            hurried = PyThread_acquire_lock_timed(trash_bell.lock, <long long>(period * 1e6), 0)
            idle = not hurried and seen == activity
            if hurried or idle:
                break
    work_bell.rung &= not woken
    trash_bell.rung &= not hurried
    return idle
