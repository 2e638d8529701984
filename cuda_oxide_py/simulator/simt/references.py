"""What g++'s assembly defines, and which of its variables each kernel names."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...compiler.variables import References

SYMBOL = r"[^\W\d][\w.$]*"
_DEFINITION = re.compile(rf"^\t\.type\t({SYMBOL}), @(function|object)\n", re.MULTILINE)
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
            body = "".join(re.findall(r"\t\.quad\t.*\n", body))
        yield Definition(symbol, kind == "function", section, body, set(re.findall(SYMBOL, body)))


def variables_by_kernel(
    assembly: str, defined: list[Definition], kernels: Iterable[str]
) -> dict[str, dict[str, bool]]:
    """For each kernel, its variables and whether they are writable."""
    kernels = set(kernels)
    # A static variable that starts as zeros has a line of its own, and no definition.
    variables = dict.fromkeys(re.findall(rf"\t\.comm\t({SYMBOL}),", assembly), True)
    callees = {each.symbol for each in defined if each.is_function} - kernels
    mentions: dict[str, set[str]] = {}
    for symbol, is_function, section, body, named in defined:
        # A call through a pointer can reach any function.
        mentions[symbol] = named | callees if "\tcall\t*" in body else named
        if not (is_function or section.startswith((".tdata", ".tbss"))):  # Those are shared memory.
            variables[symbol] = not section.startswith((".rodata", ".data.rel.ro"))
    references = References(variables, mentions)
    return {kernel: references.named_by(kernel) for kernel in kernels}
