"""`contextlib.contextmanager`, compiled.

Ctrl-C can land on the first instruction of an `__exit__` that is written in Python. The block's
`finally` then waits for the collector, which in a notebook may be never, and a borrow or a
capture stays open. Compiled code has no such instruction.
"""

cimport cython

import functools
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import ParamSpec, TypeVar

_P = ParamSpec("_P")
_T = TypeVar("_T")
_ENTERED = "this context manager has been entered already; make a new one for each `with`"


@cython.final
cdef class Manager:
    cdef object steps
    cdef bint entered

    def __cinit__(self, steps):
        self.steps = steps

    def __enter__(self):
        if self.entered:
            raise RuntimeError(_ENTERED)
        self.entered = True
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


def check_not_open(steps: Iterator[object] | None) -> None:
    """For a manager that makes a generator at each entry. `steps` is the last one, or None."""
    if steps is not None and steps.gi_suspended:
        raise RuntimeError(_ENTERED)


def with_block(
    generator_function: Callable[_P, Iterator[_T]]
) -> Callable[_P, AbstractContextManager[_T, None]]:
    """The generator must yield once, and must not swallow the error that it is thrown."""

    @functools.wraps(generator_function)
    def start(*arguments, **keywords):
        return Manager(generator_function(*arguments, **keywords))

    return start


@with_block
def undoing(undo: AbstractContextManager[object]) -> Iterator[None]:
    """For a change that has been made already. It lasts, unless a `with` block ends it."""
    with undo:
        yield
