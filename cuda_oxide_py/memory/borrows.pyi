# Generated from borrows.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""Claims on bytes: many readers or one writer, checked at run time and by range.

The runtime cannot order what it does not see, such as the host reading pinned memory or a library
inside `ox.use`. Making other work wait could deadlock the very thread that holds the claim, so
work that conflicts with one is refused. Claims are kept with a history, so that two names for the
same bytes meet here as their records do.
"""
from typing import final
from typing import Final

@final
class Borrow:
    """One `borrow`, `use` block or host access. `Accesses.claim` gives it its claims."""
    description: Final[str]
    parent: Final[Borrow | None]
    open: Final[bool]
    handed_over: bool

    def __init__(self, description: str, parent: Borrow | None=None) -> None:
        ...

    def end(self) -> None:
        ...

@final
class Claim:
    """A region that only its borrow may write, or if `exclusive`, touch."""
