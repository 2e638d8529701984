# Generated from with_block.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""`contextlib.contextmanager`, compiled.

Ctrl-C can land on the first instruction of an `__exit__` that is written in Python. The block's
`finally` then waits for the collector, which in a notebook may be never, and a borrow or a
capture stays open. Compiled code has no such instruction.
"""
from typing import final
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import ParamSpec, TypeVar
_P = ParamSpec('_P')
_T = TypeVar('_T')
_ENTERED = 'this context manager has been entered already; make a new one for each `with`'

@final
class Manager:

    def __init__(self, steps):
        ...

    def __enter__(self):
        ...

    def __exit__(self, kind, error, traceback):
        ...

def check_not_open(steps: Iterator[object] | None) -> None:
    """For a manager that makes a generator at each entry. `steps` is the last one, or None."""

def with_block(generator_function: Callable[_P, Iterator[_T]]) -> Callable[_P, AbstractContextManager[_T, None]]:
    """The generator must yield once, and must not swallow the error that it is thrown."""

@with_block
def undoing(undo: AbstractContextManager[object]) -> Iterator[None]:
    """For a change that has been made already. It lasts, unless a `with` block ends it."""
