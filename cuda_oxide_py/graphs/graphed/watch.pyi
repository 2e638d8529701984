# Generated from watch.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""A plain call, with an eye on the Python code that runs and the compiled functions that it calls.

The profiler's hook hears of the calls, and the tracer's of the exceptions that code catches. Both
are this thread's alone, and whoever had them gets them back.
"""
from typing import final
from collections.abc import Callable
from typing import Any, Final
from .reach import Ran

@final
class Watch:
    """Use it for one call."""
    ran: Final[list[Ran]]
    path: Final[list[Any]]
    complaint: Final[str | None]

    def __init__(self) -> None:
        ...

    def call(self, function: Callable[..., Any], args: tuple[Any, ...], keywords: dict[Any, Any]) -> Any:
        ...

    def profile(self, frame: Any, event: str, argument: Any) -> None:
        ...

    def trace(self, frame: Any, event: str, argument: Any) -> Any:
        ...

def is_watching() -> bool:
    """Whether a call is being watched on this thread."""
