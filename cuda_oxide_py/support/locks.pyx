"""The locks of the slow paths: starting a device, compiling, capturing and the like.

A forked child inherits a lock in whatever state it had, but not the thread that held it, so an
ordinary lock would hang there. These raise instead. They are compiled because Ctrl-C can land
inside an `__exit__` that is written in Python, and leave the lock held.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals

from _thread import RLock  # The one in `threading` is made by Python code, which Ctrl-C can stop.
from collections.abc import Callable
from typing import Generic, TypeVar

from ..errors import DeviceError

_K = TypeVar("_K")
_V = TypeVar("_V")

cdef extern from *:
    """
    #include <pthread.h>
    static int forks;  /* It tells processes apart, as `getpid` would with a system call. */
    static void count_fork(void) { forks++; }
    #define count_forks() pthread_atfork(NULL, NULL, count_fork)
    """
    int forks
    void count_forks()


count_forks()
FORKED = "the device cannot be used after a fork; start workers with the spawn method instead"


@cython.final
cdef class Lock:
    """A reentrant lock."""

    cdef object lock
    cdef int process  # What `forks` was when it was last taken.

    def __cinit__(self) -> None:
        self.lock = RLock()

    cpdef acquire(self):
        if not self.lock.acquire(False):
            if self.process != forks:
                raise DeviceError(FORKED)
            self.lock.acquire()
        self.process = forks

    def release(self) -> None:
        self.lock.release()

    def __enter__(self) -> None:
        self.acquire()
        try:
            PyErr_CheckSignals()  # Python 3.14 would raise Ctrl-C next, and call no `__exit__`.
        except BaseException:
            self.lock.release()
            raise

    def __exit__(self, *error: object) -> None:
        self.lock.release()


class Once(Generic[_K, _V]):
    """Values that are each made once. Only callers that need the same key wait for each other."""

    def __init__(self) -> None:
        self.values, self.locks = {}, {}

    def get(self, key: _K, make: Callable[[], _V]) -> _V:
        """The value for `key`, from `make()` the first time. If that raises, nothing is kept."""
        if key not in self.values:
            with self.locks.setdefault(key, Lock()):
                if key not in self.values:
                    self.values[key] = make()
        return self.values[key]
