"""Which variables each kernel names, read from g++'s assembly."""

import re
from collections.abc import Iterable

from ....compiler.variables import References

_SYMBOL = r"[^\W\d][\w.$]*"
_DEFINITION = re.compile(rf"^\t\.type\t({_SYMBOL}), @(function|object)\n", re.MULTILINE)
_SECTION = re.compile(r"^\t(?:\.section\t)?(\.(?:t?data|t?bss|rodata|text)[\w.]*)", re.MULTILINE)


def variables_by_kernel(assembly: str, kernels: Iterable[str]) -> dict[str, dict[str, bool]]:
    """For each kernel, its variables and whether they are writable."""
    # A static variable that starts as zeros has a line of its own, and no definition.
    variables = dict.fromkeys(re.findall(rf"\t\.comm\t({_SYMBOL}),", assembly), True)
    mentions: dict[str, set[str]] = {}
    functions, indirect, section = set(), [], ""
    pieces, kernels = _DEFINITION.split(assembly), set(kernels)
    for before, symbol, kind, body in zip(
        pieces[:-1:3], pieces[1::3], pieces[2::3], pieces[3::3], strict=True
    ):
        section = (_SECTION.findall(before) or [section])[-1]
        if kind == "function":
            body = body.partition(f"\t.size\t{symbol}, .-")[0]
            functions.add(symbol)
            indirect += [symbol] * ("\tcall\t*" in body)
        else:
            body = "".join(re.findall(r"\t\.quad\t.*\n", body))
            if not section.startswith((".tdata", ".tbss")):  # Those hold shared memory.
                variables[symbol] = not section.startswith((".rodata", ".data.rel.ro"))
        mentions[symbol] = set(re.findall(_SYMBOL, body))
    for symbol in indirect:  # A call through a pointer can reach any function.
        mentions[symbol] |= functions - kernels
    references = References(variables, mentions)
    return {kernel: references.named_by(kernel) for kernel in kernels}
