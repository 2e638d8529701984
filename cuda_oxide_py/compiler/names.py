"""The names of kernels: found in source text, or recovered from a mangled symbol.

The search reads declarations, not C++. It is exact on preprocessed text of the usual shapes, and
a guess before preprocessing, so whoever compiles a name from it must be ready for an error.
"""

import ctypes
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..errors import CompileError
from .text import code_only

_LANDMARK = re.compile(r"\bnamespace\b([\w:\s]*)\{|[{};]|\b__global__\b")
_NAME = re.compile(r"\b((?:\w++::)*\w++)\s*+(?:<[^()]*>\s*)?$")
_NOT_A_NAME = re.compile(r"__(?:attribute|launch_bounds|cluster_dims|maxnreg)__|noexcept|throw")
_EXPRESSION = re.compile(r"(?!.*/[/*])[\w \t:<>,&*()\[\].+\-=!|/%~^?']+")


class Clause(NamedTuple):
    """`name(arguments)` at the top level of a declaration; `start` and `end` are offsets."""

    name: str
    arguments: str
    start: int
    end: int


class Declaration(NamedTuple):
    """One use of `__global__`."""

    name: str  # with its namespaces
    template: bool
    attributes: tuple[Clause, ...]
    body: int | None  # the offset just inside the opening brace


def declarations(code: str) -> Iterator[Declaration]:
    """The kernels declared in `code`, which `code_only` has been through."""
    scopes: list[str] = []
    start = 0
    for landmark in _LANDMARK.finditer(code):
        if landmark[0] == "__global__":
            clauses, end = _clauses(code, start)
            attributes = tuple(clause for clause in clauses if _NOT_A_NAME.fullmatch(clause.name))
            if names := [clause.name for clause in clauses if clause not in attributes]:
                yield Declaration(
                    "::".join([*filter(None, scopes), names[-1]]),
                    bool(re.search(r"\btemplate\b", code[start:end])),
                    attributes,
                    end + 1 if code.startswith("{", end) else None,
                )
            continue
        start = landmark.end()
        if landmark[0] == "}":
            del scopes[-1:]
        elif landmark[0] != ";":
            scopes.append("".join((landmark[1] or "").split()))


def _clauses(code: str, start: int) -> tuple[list[Clause], int]:
    """The clauses from `start` up to the next top-level `{` or `;`, and the offset of that."""
    clauses = []
    depth = opened = 0
    for mark in re.compile(r"[(){;]").finditer(code, start):
        if mark[0] == "(":
            opened = opened if depth else mark.start()
            depth += 1
        elif mark[0] == ")":
            depth -= 1
            if not depth and (name := _NAME.search(code, max(start, opened - 500), opened)):
                clauses.append(
                    Clause(name[1], code[opened + 1 : mark.start()], name.start(), mark.end())
                )
                start = mark.end()
        elif not depth:
            return clauses, mark.start()
    return clauses, len(code)


def non_template_kernels(text: str) -> list[str]:
    """The kernels that `text` defines and that a name alone picks: no templates, no overloads."""
    defined = [found for found in declarations(code_only(text)) if found.body is not None]
    counts = Counter(found.name for found in defined)
    return [found.name for found in defined if not found.template and counts[found.name] == 1]


def check_settings(backend: str, name_expressions: Sequence[str]) -> None:
    """Raise `CompileError` unless this backend can look up these expressions."""
    if name_expressions and backend != "nvrtc":
        raise CompileError("name expressions need backend='nvrtc'")
    for name in name_expressions:
        if not _EXPRESSION.fullmatch(name):
            raise CompileError(f"{name!r} is not a name expression")


def expression_for(name: str, known: list[str]) -> str | None:
    """C++ that denotes the kernel which a user calls `name`, or None if it cannot be a name.

    `known` is from `non_template_kernels`, since an `extern "C"` kernel is asked for without
    its namespace.
    """
    if not _EXPRESSION.fullmatch(name):
        return None
    if name.startswith("_Z"):
        return _from_symbol(name)
    if name in known:
        return name
    return next((kernel for kernel in known if kernel.endswith(f"::{name}")), name)


def _from_symbol(symbol: str) -> str | None:
    """`_Z1kIiEvPT_` gives `(void (*)(int*))k<int>`, where the cast chooses among overloads."""
    text = demangle(symbol).replace("(anonymous namespace)::", "").removeprefix("void ")
    depth = 0
    for at in reversed(range(len(text))):
        depth += (text[at] == ")") - (text[at] == "(")
        if not depth:
            return f"(void (*){text[at:]}){text[:at]}" if text[at] == "(" else None
    return None


def demangle(symbol: str) -> str:
    """The C++ that `symbol` stands for, or nothing."""
    function = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]
    function.restype = ctypes.c_void_p
    text = ctypes.c_char_p(function(symbol.encode(), None, None, None))
    result = text.value or b""
    ctypes.CDLL(None).free(text)
    return result.decode()
