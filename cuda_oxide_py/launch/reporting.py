"""What an error gains and loses on its way out of a kernel or a module."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from ..errors import CompileError, OxideError

_F = TypeVar("_F", bound=Callable[..., Any])


def reported(error: OxideError, kernel: str | None) -> OxideError:
    """Name the kernel. A compile error also drops our frames, which would bury its cause."""
    error.kernel = error.kernel or kernel
    return error.with_traceback(None) if isinstance(error, CompileError) else error


def reporting(method: _F) -> _F:
    """For a method of a kernel or a module that may compile."""

    @functools.wraps(method)
    def call(self: Any, *arguments: Any, **keywords: Any) -> Any:
        try:
            return method(self, *arguments, **keywords)
        except OxideError as error:
            reported(error, getattr(self, "_name", None))
            raise

    return cast(_F, call)
