"""Compile errors that `except cupy.cuda.compiler.CompileException` catches too.

`errors` cannot derive from CuPy's class, since importing the package must not import CuPy.
"""

import sys
from functools import cache
from typing import Any

from ...errors import CompileError


@cache
def _both(theirs: Any) -> Any:
    members = {
        "__module__": CompileError.__module__,
        "__repr__": Exception.__repr__,
        "__reduce__": lambda error: (CompileError, error.args, {"kernel": error.kernel}),
    }
    return type(CompileError.__name__, (CompileError, theirs), members)


def also_cupys(error: CompileError, source: str, name: str, options: tuple[str, ...]) -> Exception:
    """The same error, as CuPy's class as well if the program has imported CuPy."""
    theirs = getattr(sys.modules.get("cupy.cuda.compiler"), "CompileException", None)
    if theirs is None:
        return error
    both: Exception = _both(theirs)(str(error), source, name, options)
    both.args = error.args
    return both
