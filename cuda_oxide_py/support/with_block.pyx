"""`contextlib.contextmanager`, compiled.

Ctrl-C can land on the first instruction of an `__exit__` that is written in Python. The block's
`finally` then waits for the collector, which in a notebook may be never, and a borrow or a
capture stays open. Compiled code has no such instruction.
"""

cimport cython

import functools


@cython.final
cdef class Manager:
    cdef object steps

    def __cinit__(self, steps):
        self.steps = steps

    def __enter__(self):
        return next(self.steps)

    def __exit__(self, kind, error, traceback):
        if error is None:
            next(self.steps, None)
            return False
        try:
            self.steps.throw(error)
        except BaseException as raised:
            # A generator turns a StopIteration that passes through it into a RuntimeError.
            if raised is not error and not (kind is StopIteration and raised.__cause__ is error):
                raise
        error.__traceback__ = traceback
        return False


def with_block(generator_function):
    """The generator must yield once, and must not swallow the error that it is thrown."""

    @functools.wraps(generator_function)
    def start(*arguments, **keywords):
        return Manager(generator_function(*arguments, **keywords))

    return start
