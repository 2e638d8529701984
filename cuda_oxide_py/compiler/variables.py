"""Which module variables a kernel names, read from compiled code.

Source text cannot say: macros, headers, templates and calls all hide names. But compiled code
spells out every symbol that a function or an initial value mentions, so the answer is whatever can
be reached from the kernel. Where the code says less, the answer errs towards more variables.
"""

import re
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from .images import ELF, FATBIN
from .names import demangle
from .text import code_only

# The compilers' own tables and strings, which nothing writes.
_COMPILERS_OWN = re.compile(r"[$.]|__(?:cudart_|const_|unnamed_|nv_|ox_)|_ZT[VISTC]|_ZGV")

_PTX_NOISE = re.compile(r'//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"|^\s*\.(?:file|loc)\b.*', re.M)
_PTX_SYMBOL = re.compile(r"(?<![\w$%.])[A-Za-z_$][\w$]*")
_PTX_FUNCTION = re.compile(r"\.(entry|func)\s*(?:\([^)]*\)\s*)?([\w$]+)")
_PTX_SPACE = re.compile(r"(?<![\w.])\.(global|const)\s([^=;]*)")
_SYMBOL_TABLE, _OBJECTS = 2, (1, 13)  # Older cubins have a type of their own for variables.


@dataclass(frozen=True)
class References:
    """A module's variables, and the symbols that each of its symbols mentions."""

    variables: Mapping[str, bool]  # Each says whether kernels can write it.
    mentions: Mapping[str, set[str]]

    def named_by(self, kernel: str) -> dict[str, bool]:
        """The variables that the kernel can reach, or all if there is no record of it."""
        found, pending = {kernel}, [kernel]
        while pending:
            new = self.mentions.get(pending.pop(), set()) - found
            found |= new
            pending += new
        return {
            symbol: writable
            for symbol, writable in self.variables.items()
            if (symbol in found or kernel not in self.mentions) and not _COMPILERS_OWN.match(symbol)
        }


# For code that cannot be read, one made-up variable stands for any that it has.
ANY_VARIABLE = "any variable"
UNREADABLE = References({ANY_VARIABLE: True}, {})


def in_image(image: bytes) -> References:
    """The references in PTX, a cubin or a fatbin, whose contents may be compressed."""
    if image.startswith(FATBIN):
        return UNREADABLE
    if not image.startswith(ELF):
        return _in_ptx(image.decode(errors="replace"))
    try:
        return References(dict(_cubin_variables(image)), {})
    except (struct.error, IndexError, ValueError):
        return UNREADABLE


def _in_ptx(text: str) -> References:
    variables: dict[str, bool] = {}
    mentions: dict[str, set[str]] = {}
    functions, indirect = set(), []
    for statement in _top_level(_PTX_NOISE.sub(" ", text)):
        head, declared = statement.partition("{")[0], []
        if function := _PTX_FUNCTION.search(head):
            declared = [function[2]]
            if function[1] == "func":
                functions.add(function[2])
            if ".callprototype" in statement or ".calltargets" in statement:
                indirect.append(function[2])
        elif space := _PTX_SPACE.search(statement):
            declared = _PTX_SYMBOL.findall(space[2])
            variables |= dict.fromkeys(declared, space[1] == "global")
        for name in declared:
            mentions.setdefault(name, set()).update(_PTX_SYMBOL.findall(statement))
    for name in indirect:  # A call through a pointer can reach any function.
        mentions[name] |= functions
    return References(variables, mentions)


def _top_level(text: str) -> Iterator[str]:
    """Each declaration, with its body or its initial value."""
    depth = start = 0
    for mark in re.finditer(r"[{};]", text):
        depth += (mark[0] == "{") - (mark[0] == "}")
        if not depth:
            yield text[start : mark.end()]
            start = mark.end()


def _cubin_variables(image: bytes) -> Iterator[tuple[str, bool]]:
    """Machine code finds them through one table, so a cubin does not say who uses which."""
    (start,) = struct.unpack_from("<Q", image, 40)
    stride, count, names = struct.unpack_from("<3H", image, 58)
    sections = [struct.unpack_from("<II16xQQI", image, start + i * stride) for i in range(count)]

    def string(table: int, offset: int) -> str:
        at = sections[table][2] + offset
        return image[at : image.index(b"\0", at)].decode()

    [(_, _, offset, size, strings)] = [each for each in sections if each[1] == _SYMBOL_TABLE]
    for name, info, home in struct.iter_unpack("<IBxH16x", image[offset : offset + size]):
        section = string(names, sections[home][0]) if home < count else ""
        if info & 15 in _OBJECTS and section.startswith((".nv.global", ".nv.constant3")):
            yield string(strings, name), section.startswith(".nv.global")


class DeclaredConstants:
    """The symbols of the variables that a source surely keeps kernels from writing.

    Compiled code does not tell a `const` table from a mutable one.
    """

    def __init__(self, code: str) -> None:
        constant: set[str] = set()
        doubtful: set[str] = set()
        for found in re.finditer(r"(?<![^;(){}=])([^;(){}=]*)[;=]", code_only(code)):
            words = set(re.findall(r"\w+|[*<]", found[1]))
            plainly_const = words & {"const", "constexpr"} and not words & {"*", "<"}
            if words & {"__constant__", "__device__", "__managed__"}:
                (constant if "__constant__" in words or plainly_const else doubtful).update(words)
        self._names = constant - doubtful

    def __contains__(self, symbol: str) -> bool:
        if symbol.startswith("_ZZ"):  # That is a function's own static.
            return False
        name = demangle(symbol) if symbol.startswith("_Z") else symbol
        return name.rpartition("::")[2] in self._names
