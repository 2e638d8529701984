"""Which names a function's code can look up. Checked on CPython 3.11 to 3.14.

`dis` says the same, but it takes longer for one function than a hundred launches.
"""

from opcode import opmap
from types import CodeType

_EXTENDED, _LOAD_GLOBAL, _MATCH = (opmap[n] for n in ("EXTENDED_ARG", "LOAD_GLOBAL", "MATCH_CLASS"))
_OTHER_GLOBALS = {opmap[name] for name in ("STORE_GLOBAL", "DELETE_GLOBAL", "LOAD_NAME")}


def global_names(code: CodeType) -> set[str]:
    """Those of `co_names` that are variables, and not only attributes."""
    found, high, instructions = set(), 0, code.co_code
    for operation, low in zip(instructions[::2], instructions[1::2], strict=True):
        if operation == _LOAD_GLOBAL:
            found.add(code.co_names[(high | low) >> 1])
        elif operation in _OTHER_GLOBALS:
            found.add(code.co_names[high | low])
        high = (high | low) << 8 if operation == _EXTENDED else 0
    return found


def matches_classes(code: CodeType) -> bool:
    """Whether it has a `case Point(x, y):`, which reads attributes that it does not name."""
    return _MATCH in code.co_code[::2]
