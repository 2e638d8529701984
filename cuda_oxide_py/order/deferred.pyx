"""What finalizers leave for later, and the bells that wake the sweeper thread to do it.

A finalizer can run on any thread, at almost any instruction, and during anyone's graph capture.
It cannot safely take a lock or call the driver, so it only appends to one of three queues.

    trash     Objects whose death may make the driver wait. They die on the sweeper's thread.
    releases  Calls that record the end of an export on its consumer's streams. The thread that
              dropped the export makes the call before its next submission or allocation, so that
              the record does not cover the consumer's later work. A sweep makes all of them.
    holders   Objects that hold on to something until work completes, or the program goes idle.
"""

cimport cython
from cpython.pythread cimport PyThread_get_thread_ident

from ..driver.table cimport check_alive, enqueuing

import warnings
from collections.abc import Callable

from ..support.locks import Lock
from ..errors import CaptureError, DeviceError


cdef extern from "pythread.h" nogil:
    PyThread_type_lock PyThread_allocate_lock()
    int PyThread_acquire_lock_timed(PyThread_type_lock, long long, int)
    void PyThread_release_lock(PyThread_type_lock)

cdef enum:
    BUSY_PERIODS = 10  # Launches sweep as they go, so a busy program needs little help.
    CACHE_ENTRIES = 64
    POSTPONED = 0  # In place of a thread, for the releases that only a sweep tries again.


cdef Bell new_bell() noexcept:
    cdef Bell bell = Bell(PyThread_allocate_lock(), False)
    PyThread_acquire_lock_timed(bell.lock, 0, 0)
    return bell


cdef inline void ring(Bell* bell) noexcept:
    if not bell.rung:
        bell.rung = True
        PyThread_release_lock(bell.lock)


@cython.final
cdef class Queues:
    def __cinit__(self):
        self.trash, self.holders, self.leaked, self.postponed = [], [], [], []
        self.releases, self.releasing = {}, set()
        self.work_bell, self.trash_bell = new_bell(), new_bell()


queues = Queues()


cdef class Holder:
    """Once it has called `request_sweep`, it is swept until `holds_any` is false."""

    cdef int request_sweep(self) except -1:
        if not self.queued:
            self.queued = True
            queues.holders.append(self)
            ring(&queues.work_bell)
        return 0

    cdef bint holds_any(self) noexcept:
        return False

    cdef int sweep(self, bint thorough) except -1:
        """Let go of what finished work needed, and if `thorough`, of what is kept for speed."""
        return 0

    cdef int hurry(self) except -1:
        """Somebody is about to wait for everything, so start any work that is being kept back."""
        return 0


cdef int hurry_all() except -1:
    for holder in list(queues.holders):
        (<Holder>holder).hurry()
    return 0


@cython.final
cdef class Cache(Holder):
    """A small dict that is emptied when the program idles, so it keeps nothing alive for long."""

    def __cinit__(self):
        self.entries = {}

    cdef int put(self, object key, object value) except -1:
        if len(self.entries) >= CACHE_ENTRIES:
            self.entries.clear()
        self.entries[key] = value
        return self.request_sweep()

    cdef bint holds_any(self) noexcept:
        return bool(self.entries)

    cdef int sweep(self, bint thorough) except -1:
        if thorough:
            self.entries.clear()
        return 0


cpdef discard(object thing):
    """Hand the sweeper a reference to drop."""
    queues.trash.append(thing)
    ring(&queues.trash_bell)
    ring(&queues.work_bell)


cpdef discard_postponed():
    if queues.postponed:
        postponed, queues.postponed, queues.postponed_bytes = queues.postponed, [], 0
        discard(postponed)


def take_trash() -> list[object]:
    """Everything discarded so far, oldest first."""
    taken, queues.trash = queues.trash, []
    return taken


@cython.final
@cython.no_gc
cdef class OnDrop:
    """When this dies, `call()` is made by the sweeper, or becomes a pending release.

    The collector cannot see inside, so nothing that `call` refers to is finalized before it,
    even when this object is part of a cycle.
    """

    cdef object call
    cdef bint release

    def __init__(self, call: Callable[[], object], bint release=False) -> None:
        self.call, self.release = call, release

    def __dealloc__(self):
        if self.call is not None:
            add_release(self.call) if self.release else discard(CallOnDeath(self.call))


@cython.final
@cython.no_gc
cdef class CallOnDeath:
    cdef object call

    def __cinit__(self, call):
        self.call = call

    def __dealloc__(self):
        self.call()


@cython.final
cdef class Release:
    cdef object call  # None once it has been tried.
    cdef object lock  # Held during the try, so that another thread can wait for its end.


cdef int queue_release(object thread, object call) except -1:
    cdef Release release = Release()
    release.call, release.lock = call, Lock()
    queues.releases.setdefault(thread, []).append(release)
    ring(&queues.work_bell)
    return 0


cpdef add_release(call: Callable[[], bool]):
    """Queue a call that returns False if it has to be tried again later."""
    queue_release(PyThread_get_thread_ident(), call)


cpdef int run_own_releases() except -1:
    """Other threads' are left, since they may be for a stream on which the driver is blocking."""
    return run_releases(PyThread_get_thread_ident())


cdef int run_releases(object cause) except -1:
    """Return once the releases that a thread caused have been tried, here or on another thread."""
    cdef Release release
    thread = PyThread_get_thread_ident()
    # A finalizer or a signal handler must not wait for the code that it has interrupted.
    if thread in queues.releasing or enqueuing()[0]:
        return 0
    queues.releasing.add(thread)
    try:
        while cause in queues.releases:
            for release in list(queues.releases.get(cause, ())):
                with release.lock:
                    if release.call is not None:
                        attempt(release, cause)
            cause = thread  # What a release lets go of can be the last hold on another export.
    finally:
        queues.releasing.discard(thread)
    return 0


cdef int attempt(Release release, object cause) except -1:
    cdef bint finished = False
    try:
        finished = release.call()
    except CaptureError:
        pass
    except DeviceError as error:
        finished = True
        queues.leaked.append(release.call)
        check_alive()
        warnings.warn(f"memory is leaked, as its last use is unknown: {error}", RuntimeWarning)
    finally:
        if not finished:
            queue_release(POSTPONED, release.call)
        # It stays queued until what it held has died, so that other threads see it and wait.
        release.call = None
        queues.releases[cause].remove(release)
        if not queues.releases[cause]:
            del queues.releases[cause]
    return 0


def run_all_releases() -> None:
    for cause in list(queues.releases):
        run_releases(cause)


def sweep(bint thorough) -> None:
    """Try every release and sweep every holder. If `thorough`, the simulator runs what it can."""
    cdef Holder holder
    check_alive()
    run_all_releases()
    for holder in list(queues.holders):
        holder.sweep(thorough)
        if holder.queued and not holder.holds_any():
            holder.queued = False
            queues.holders.remove(holder)


def has_work() -> bool:
    return bool(queues.trash or queues.releases or queues.holders)


def count_holds(int change) -> None:
    queues.open_holds += change


def close() -> None:
    """From now on, free nothing."""
    queues.closed = True


def rest(double period, bint has_work) -> bool:
    """The sweeper's wait, all of it without the GIL, which a busy program should keep.

    With no work it first waits for some. Then it returns True after a period in which nothing
    was submitted, and False at once for trash, or after BUSY_PERIODS.
    """
    cdef bint woken = False, hurried = False, idle = False
    cdef unsigned long long seen
    with nogil:
        if not has_work:
            woken = PyThread_acquire_lock_timed(queues.work_bell.lock, -1, 0)
        for _ in range(BUSY_PERIODS):
            seen = queues.submissions
            hurried = PyThread_acquire_lock_timed(
                queues.trash_bell.lock, <long long>(period * 1e6), 0
            )
            idle = not hurried and seen == queues.submissions
            if hurried or idle:
                break
    if woken:
        queues.work_bell.rung = False
    if hurried:
        queues.trash_bell.rung = False
    return idle
