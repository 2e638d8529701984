"""What a kernel's structs hold and what its pointers point to, asked of the compiler.

Listing fields takes C++17, and some structs stop the compiler when it tries: those with a
bit-field, an anonymous union or fields in a base class. So it is never part of the user's own
compile. Modules with struct parameters get a second, and what fails there is left without fields.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from . import signature
from .parameters import Field, Form, Kind, Parameter, StructLayout

MOST_FIELDS = 100
_WITH_TARGET, _ARRAY, _STRUCT = 1, 2, 3  # The shapes of fields.cuh.

# Compiles the module after `PRELUDE` with these probes. It gives any text that has their mangled
# names in it, or nothing if the compile fails.
Lower = Callable[[list[str]], str]


def _overloads(count: int) -> str:
    names = [f"__ox_{index}" for index in range(count)]
    braces, types = ",".join(["{}"] * count), ",".join(f"decltype({name})" for name in names)
    addresses = ",".join(f"(const volatile void*)&{name}" for name in names)
    return f"""
template <class __ox_T, class = decltype(__ox_T{{{braces}}})>
__host__ __device__ __ox_number<1> __ox_takes(__ox_type<__ox_T>, __ox_count<{count}>);
template <class __ox_T>
__host__ __device__ constexpr auto __ox_bind(__ox_T& __ox_whole, __ox_count<{count}>) {{
    auto& [{",".join(names)}] = __ox_whole;
    return __ox_members<{types}>{{{{{addresses}}}}};
}}
"""


def prelude() -> str:
    """What goes between `signature.PRELUDE` and the user's source."""
    text = Path(__file__).with_name("fields.cuh").read_text()
    return text + "".join(map(_overloads, range(1, MOST_FIELDS + 1)))


def standard(users: str) -> str:
    """The language standard for the probe, given the user's, such as `"c++11"`."""
    return "c++17" if users.endswith(("03", "11", "14")) else users


def has_parts(parameter: Parameter) -> bool:
    """Whether there is more to learn of it than a signature says."""
    passable = parameter.form not in (Form.REFERENCE, Form.UNKNOWN)
    return passable and parameter.kind in (Kind.STRUCT, Kind.POINTER) and parameter.size > 0


class Lister:
    """Lists the parts of one module's parameters, in a single compile if it can."""

    def __init__(self, lower: Lower) -> None:
        self._lower = lower
        self._found: dict[tuple[str, int], Parameter] = {}  # By kernel and position.
        self._is_first = True

    def complete(
        self, kernel: str, signatures: Mapping[str, tuple[Parameter, ...]]
    ) -> tuple[Parameter, ...]:
        """A kernel's parameters with their parts. `signatures` are the module's, by expression."""
        wanted = [
            (expression, index)
            for expression in sorted(signatures)
            for index, parameter in enumerate(signatures[expression])
            if has_parts(parameter)
        ]
        own = [place for place in wanted if place[0] == kernel]
        if own and self._is_first:
            self._is_first = False
            self._ask(wanted)
        for place in own:
            if place not in self._found:
                self._ask([place])
        # The two compiles differ in their standard, which a macro could turn into other types.
        return tuple(
            found if (found := self._found.get((kernel, index))) == parameter else parameter
            for index, parameter in enumerate(signatures[kernel])
        )

    def _ask(self, places: list[tuple[str, int]]) -> None:
        probes = [
            f"__ox_probe<{label}, decltype(__ox_describe_one<{index}>({kernel}))>"
            for label, (kernel, index) in enumerate(places)
        ]
        for label, lowered in signature.probes_in(self._lower(probes)).items():
            words = map(int, re.findall(r"Ly(\d+)E", lowered))
            self._found[places[label]] = _decode(words).parameter


def _decode(words: Iterator[int]) -> Field:
    parameter, offset, shape = signature.from_word(next(words)), next(words), next(words)
    if shape == _WITH_TARGET:
        parameter = replace(parameter, target=_decode(words).parameter)
    elif shape == _ARRAY:
        element = _decode(words)
        length = parameter.size // element.parameter.nbytes
        parameter = replace(parameter, layout=StructLayout((element,), length))
    elif shape > _STRUCT:
        fields = tuple(_decode(words) for _ in range(shape - _STRUCT))
        parameter = replace(parameter, layout=StructLayout(fields))
    return Field(offset, parameter)
