"""Makes g++ evaluate a call's arguments from left to right, as a GPU's compiler does.

C++ leaves the order open, and on x86-64 g++ begins with the last, with no option to change that.
`make_float2(next(s), next(s))` would get its numbers swapped. So where the order can matter, the
last argument evaluates the others first, and each is then picked up in its own place:

    f(a(), b())   becomes   f(take<decltype(a())>(), (keep(a()), b()))

The call itself stays as it is, so overloads, constructors and references work as before. Text alone
cannot tell every call from a declaration, so a line that no longer compiles is left as it was.
"""

import re
import subprocess
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ...compiler.text import code_only
from . import translate

_Span = tuple[int, int]
_Result = subprocess.CompletedProcess[str]

_KEYWORDS = (
    "if for while switch return else do case sizeof alignof alignas decltype noexcept operator "
    "static_assert requires constexpr volatile __attribute__ static_cast reinterpret_cast "
    "const_cast bool char short int long unsigned float double void"
)
_NOT_CALLS = frozenset(_KEYWORDS.split())
_TEMPLATE_ARGUMENTS = r"<(?:[^<>(){};|]|<[^<>(){};]*>)*>"
_TOKEN = re.compile(
    rf"(?P<new>\bnew\s+[\w:]+\s*)?\b(?P<name>[^\W\d]\w*)\s*(?:{_TEMPLATE_ARGUMENTS})?\s*\("
    rf"|\w\s*{_TEMPLATE_ARGUMENTS}(?=\s*(?:::|\{{))|[][(){{}},]"
)
_CALLED = re.compile(rf"\b([^\W\d]\w*)\s*(?:{_TEMPLATE_ARGUMENTS})?\s*\(")
_CHANGES = re.compile(r"\+\+|--|<<=|>>=|(?<![=!<>])=(?!=)|\]\s*\(")
_HAS_EFFECT = re.compile(r"atomic|clock|printf|mem|surf|__ox_ptx")
_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*\b(?!\s*\()")
_PLAIN = re.compile(r"\s*[-&]?[\w.]*\s*")  # A name or a literal, which needs no evaluation.
_DECLARES = re.compile(r"\s*(?:[\w:]+\s+\w|[\w:]+\s*[*&]+\s*\w+\s*=(?!=))")
_MARKER = re.compile(r'^# \d+ ".*', re.MULTILINE)
_IF_CONSTANT = "__builtin_is_constant_evaluated() ?"


class _Call(NamedTuple):
    earlier: list[_Span]  # The arguments that move.
    last: _Span

    @property
    def start(self) -> int:
        return self.earlier[0][0]


def compile_in_order(unit: str, compile_text: Callable[[str], _Result]) -> _Result:
    calls = sorted(_calls(unit))
    while True:
        result = compile_text(_rewritten(unit, (0, len(unit)), calls))
        if not (result.returncode and calls):
            return result
        blamed = set(re.findall(r"^(.+?:\d+):\s+(?:error|required)", result.stderr, re.MULTILINE))
        others = [
            call
            for call in calls
            if blamed.isdisjoint(translate.location(unit, at) for at in _lines(unit, call))
        ]
        calls = others if len(others) < len(calls) else []


def _lines(unit: str, call: _Call) -> list[int]:
    breaks = re.compile("\n").finditer(unit, call.start, call.last[1])
    return [call.start, *(each.end() for each in breaks)]


def _argument_lists(code: str, start: int) -> Iterator[list[_Span]]:
    opened: list[tuple[bool, list[int]]] = []  # Whether each bracket is a call's, and its commas.
    for token in _TOKEN.finditer(code, start):
        last = token[0][-1]
        if last in "([{":
            name = token["name"]
            is_call = bool(name) and name not in _NOT_CALLS and not token["new"]
            follows_call = last == "(" and not name and code[token.start() - 1] == "]"
            opened.append((is_call or follows_call, [token.end() - 1]))
        elif last == "," and opened:
            opened[-1][1].append(token.start())
        elif last in ")]}" and opened:
            is_call, marks = opened.pop()
            if is_call and len(marks) > 1:
                ends = [*marks[1:], token.start()]
                yield [(mark + 1, end) for mark, end in zip(marks, ends, strict=True)]


def _calls(unit: str) -> Iterator[_Call]:
    """Those in which one argument may change what another computes."""
    code, start = code_only(unit), unit.index(translate.USER_CODE)
    built_in = _NOT_CALLS | set(_CALLED.findall(code, 0, start))

    def has_effect(argument: str) -> bool:
        return bool(_CHANGES.search(argument)) or any(
            _HAS_EFFECT.match(name) or not (name in built_in or name.startswith("__"))
            for name in _CALLED.findall(argument)
        )

    for spans in _argument_lists(code, start):
        spans = [span for span in spans if not _PLAIN.fullmatch(code, *span)]
        texts = [code[begin:end] for begin, end in spans]
        if len(texts) < 2 or any("{" in it or "..." in it or _DECLARES.match(it) for it in texts):
            continue
        changing = [each for each in texts if has_effect(each)]
        read = {name for it in texts if it not in changing for name in _NAME.findall(it)}
        matters = len(changing) > 1 or any(read.intersection(_NAME.findall(it)) for it in changing)
        if matters and not translate.is_ours(unit, spans[0][0]):
            yield _Call(spans[:-1], spans[-1])


def _one_line(text: str) -> str:
    return _MARKER.sub("", text).replace("\n", " ")


def _rewritten(unit: str, span: _Span, calls: list[_Call]) -> str:
    """The text of a span with its calls in order. Every line break stays where it was."""
    parts, (done, end) = [], span
    for call in calls:
        if call.start < done or call.last[1] > end:
            continue
        kept = []
        for begin, stop in call.earlier:
            argument = unit[begin:stop]
            taken = f"__ox_kept<decltype(({_one_line(argument)}))>::__take({begin})"
            parts += [unit[done:begin], f"({_IF_CONSTANT} ({argument}) : {taken})"]
            kept.append(
                f"::__ox_keep({_one_line(_rewritten(unit, (begin, stop), calls))}, {begin})"
            )
            done = stop
        last = _rewritten(unit, call.last, calls)
        parts += [
            unit[done : call.last[0]],
            f"({_IF_CONSTANT} void() : ({', '.join(kept)}), {last})",
        ]
        done = call.last[1]
    return "".join(parts) + unit[done:end]
