# Generated from scope.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""The `with` blocks that are in force: the default stream, context and policy, and the sink.

A thread-local would leak one asyncio task's settings into the next, so they are one `Scope` in one
context variable. That brings two problems of its own.

A task or callback inherits the scope in which it was made, and can outlive that block. It keeps
the stream, context and policy. But an ended scope lets go of its ended parents, so callbacks that
schedule each other build no chain.

Blocks in generators need not end in the reverse order of their entry. So an exit looks for its own
scope, and applies the blocks inside it again.
"""
from typing import final
from typing import Any, Final, Self

@final
class Scope:
    """The settings of the enclosing `with` blocks. They never change once the block is entered."""
    stream: Final[Any]
    context: Final[Any]
    policy: Final[Any]
    run: Final[Any]
    use_blocks: Final[tuple[Any, ...]]

class ScopeBlock:
    """A context manager that applies what its `_scope_changes()` gives, for this task or thread.

    It is compiled so that Ctrl-C cannot land between the end of the block and the exit.
    """
    __slots__ = ()

    def __enter__(self) -> Self:
        ...

    def __exit__(self, *error: object) -> None:
        ...

@final
class scoped:
    """`with scoped(**changes):` applies settings once."""

    def __init__(self, **changes) -> None:
        ...

    def __enter__(self) -> None:
        ...

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        ...

def current_scope() -> Scope:
    ...
