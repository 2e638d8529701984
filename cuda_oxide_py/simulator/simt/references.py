"""What g++'s assembly defines, and what each definition mentions."""

import re
from collections.abc import Iterator
from typing import NamedTuple

SYMBOL = r"[^\W\d][\w.$]*"
POINTER = r"\.(?:quad|xword)"
_DEFINITION = re.compile(rf"^\t\.type\t({SYMBOL}), [@%](function|object)\n", re.MULTILINE)
_SECTION = re.compile(r"^\t(?:\.section\t)?(\.(?:t?data|t?bss|rodata|text)[\w.]*)", re.MULTILINE)


class Definition(NamedTuple):
    symbol: str
    is_function: bool
    section: str
    body: str  # A function's code, or the pointers in a variable's initial value.
    mentions: set[str]  # The symbols in that.


def definitions(assembly: str) -> Iterator[Definition]:
    pieces, section = _DEFINITION.split(assembly), ""
    for before, symbol, kind, body in zip(
        pieces[:-1:3], pieces[1::3], pieces[2::3], pieces[3::3], strict=True
    ):
        section = (_SECTION.findall(before) or [section])[-1]
        if kind == "function":
            body = body.partition(f"\t.size\t{symbol}, .-")[0]
        else:
            body = "".join(re.findall(rf"\t{POINTER}\t.*\n", body))
        yield Definition(symbol, kind == "function", section, body, set(re.findall(SYMBOL, body)))
