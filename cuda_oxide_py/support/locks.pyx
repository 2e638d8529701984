"""The locks of the slow paths: starting a device, compiling, capturing and the like.

A forked child inherits a lock in whatever state it had, but not the thread that held it, so an
ordinary lock would hang there. These raise instead. They are compiled because Ctrl-C can land
inside an `__exit__` that is written in Python, and leave the lock held.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from posix.unistd cimport getpid

from _thread import RLock  # The one in `threading` is made by Python code, which Ctrl-C can stop.

from ..errors import DeviceError

FORKED = "the device cannot be used after a fork; start workers with the spawn method instead"


@cython.final
cdef class Lock:
    """A reentrant lock."""

    cdef object lock
    cdef int process  # The process in which it was last taken.

    def __cinit__(self):
        self.lock = RLock()

    def acquire(self):
        if not self.lock.acquire(False):
            if self.process != getpid():
                raise DeviceError(FORKED)
            self.lock.acquire()
        self.process = getpid()

    def release(self):
        self.lock.release()

    def __enter__(self):
        self.acquire()
        try:
            PyErr_CheckSignals()  # Python 3.14 would raise Ctrl-C next, and call no `__exit__`.
        except BaseException:
            self.lock.release()
            raise

    def __exit__(self, *error):
        self.lock.release()


@cython.final
cdef class Once:
    """Values that are each made once. Only callers that need the same key wait for each other."""

    cdef dict values, locks

    def __cinit__(self):
        self.values, self.locks = {}, {}

    def get(self, key, make):
        """The value for `key`, from `make()` the first time. If that raises, nothing is kept."""
        if key not in self.values:
            with self.locks.setdefault(key, Lock()):
                if key not in self.values:
                    self.values[key] = make()
        return self.values[key]

    def __class_getitem__(cls, types):
        return cls
