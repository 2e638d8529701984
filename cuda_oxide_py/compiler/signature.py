"""A kernel's parameters: asked of the compiler, or parsed from a list that the user wrote.

With `PRELUDE` in front of the source, the mangled name of `probe(kernel)` spells out one integer
per parameter. That needs no header, no demangler and no read from the device.
"""

import re
from dataclasses import replace
from pathlib import Path

from ..errors import ArgumentError
from .parameters import Field, Form, Kind, Parameter, StructLayout

PRELUDE = Path(__file__).with_name("probe.cuh").read_text()
_PROBE = r"_Z10__ox_probeILi(\d+)E"


def probe(kernel: str, label: int = 0) -> str:
    """A name expression for `decode`, given a kernel's. `label` survives in the mangled name."""
    return f"__ox_probe<{label}, decltype(__ox_describe({kernel}))>"


def probe_label(lowered: str) -> int | None:
    """The label of a probe's mangled name, or None for any other name."""
    match = re.match(_PROBE, lowered)
    return int(match[1]) if match else None


def probes_in(text: str) -> dict[int, str]:
    """The mangled names of the probes in PTX or assembly, by their labels."""
    return {int(found[1]): found[0] for found in re.finditer(rf"{_PROBE}\w*?EEEvv", text)}


def decode(lowered: str) -> tuple[Parameter, ...]:
    """The parameters in a probe's mangled name."""
    return tuple(from_word(int(word)) for word in re.findall(r"Ly(\d+)E", lowered))


def from_word(n: int) -> Parameter:
    return Parameter(Form(n & 7), Kind(n >> 4 & 0xFF), n >> 32, n >> 12 & 0xFFFFF, bool(n & 8))


def _value(kind: Kind, size: int, align: int | None = None) -> Parameter:
    return Parameter(Form.VALUE, kind, size, align or size)


def _named_types() -> dict[str, Parameter]:
    """Each type under its spellings; the words of a spelling are sorted, as C takes any order."""
    types: dict[str, Parameter] = {}

    def add(spellings: str, kind: Kind, size: int, align: int | None = None) -> None:
        for spelling in spellings.split(","):
            types[" ".join(sorted(spelling.split()))] = _value(kind, size, align)

    add("void", Kind.VOID, 0)
    add("bool", Kind.BOOL, 1)
    add("char", Kind.CHAR, 1)
    add("signed char", Kind.INT, 1)
    add("unsigned char, uchar", Kind.UINT, 1)
    for word, size in {"short": 2, "": 4, "long": 8, "long long": 8}.items():
        add(f"{word or 'int'}, {word} int, signed {word}, signed {word} int", Kind.INT, size)
        add(f"unsigned {word}, unsigned {word} int", Kind.UINT, size)
    for size in (1, 2, 4, 8):
        add(f"int{8 * size}_t", Kind.INT, size)
        add(f"uint{8 * size}_t", Kind.UINT, size)
    add("wchar_t", Kind.INT, 4)
    add("ptrdiff_t, intptr_t, ssize_t", Kind.INT, 8)
    add("__int128, signed __int128, __int128_t", Kind.INT, 16)
    add("ushort, char16_t", Kind.UINT, 2)
    add("uint, char32_t", Kind.UINT, 4)
    add("ulong, size_t, uintptr_t, cudaTextureObject_t, cudaSurfaceObject_t", Kind.UINT, 8)
    add("unsigned __int128, __uint128_t", Kind.UINT, 16)
    add("float", Kind.FLOAT, 4)
    add("double", Kind.FLOAT, 8)
    add("half, __half", Kind.HALF, 2)
    add("nv_bfloat16, __nv_bfloat16", Kind.BFLOAT16, 2)
    add("__nv_fp8_e4m3", Kind.FP8_E4M3, 1)
    add("__nv_fp8_e5m2", Kind.FP8_E5M2, 1)
    add("half2, __half2, nv_bfloat162, __nv_bfloat162", Kind.STRUCT, 4)
    add("cuComplex, cuFloatComplex", Kind.STRUCT, 8)
    add("cuDoubleComplex", Kind.STRUCT, 16)
    add("dim3", Kind.STRUCT, 12, 4)
    integers = {"char": 1, "short": 2, "int": 4, "long": 8, "longlong": 8}
    lanes = integers | {f"u{name}": size for name, size in integers.items()}
    for name, size in (lanes | {"float": 4, "double": 8}).items():
        kind = Kind.INT if name in integers else Kind.UINT if name in lanes else Kind.FLOAT
        for count in (1, 2, 3, 4):
            align = size if count == 3 else min(count * size, 16)
            fields = tuple(Field(lane * size, _value(kind, size)) for lane in range(count))
            whole = _value(Kind.STRUCT, count * size, align)
            types[f"{name}{count}"] = replace(whole, layout=StructLayout(fields))
    return types


_TYPES = _named_types()
_TYPE_WORDS = {word for spelling in _TYPES for word in spelling.split()}
_KEYWORDS = {"signed", "unsigned", "char", "short", "int", "long", "float", "double", "__int128"}
_QUALIFIERS = {"const", "volatile", "__restrict__", "__restrict", "restrict", "__grid_constant__"}
_TEMPLATES = {"ox::Span": Form.SPAN, "ox::Rows": Form.ROWS, "complex": Form.VALUE}
_NAMESPACE = re.compile(r"^(?:::)?(?:cuda::std::|std::|thrust::)?")
_TOKEN = re.compile(r"(?:::)?\w+(?:::\w+)*|\S", re.ASCII)
_LONGEST_TEXT, _LONGEST_PARAMETER = 1 << 16, 64  # in characters, and in tokens


def parse_signature(text: str) -> tuple[Parameter, ...]:
    """The parameters of a C parameter list, such as `"const float* x, int n"`.

    Names are optional. Raises `ArgumentError` for anything that it cannot lay out.
    """
    if not isinstance(text, str):
        raise ArgumentError(f"a signature is a str, not {type(text).__name__}")
    if len(text) > _LONGEST_TEXT:
        raise ArgumentError(f"a signature has at most {_LONGEST_TEXT} characters, not {len(text)}")
    if text.strip() in ("", "void"):
        return ()
    parameters = []
    for position, part in enumerate(text.split(",")):
        try:
            parameters.append(_parameter(_TOKEN.findall(part)))
        except ArgumentError as error:
            where = f"parameter {position} of the signature, {part.strip()[:80]!r}"
            raise ArgumentError(f"{where}: {error}") from None
    return tuple(parameters)


def _parameter(tokens: list[str]) -> Parameter:
    if len(tokens) > _LONGEST_PARAMETER:
        raise ArgumentError("it is too long")
    parameter = _take_type(tokens)
    if _take(tokens, "&"):
        parameter = _indirect(parameter, Form.REFERENCE)
    if tokens and tokens[0].isidentifier() and tokens[0] not in _KEYWORDS | _QUALIFIERS:
        del tokens[0]
    if tokens[:1] == ["["]:
        parameter = _indirect(parameter, Form.POINTER)
    while _take(tokens, "["):
        if tokens and tokens[0].isalnum():
            del tokens[0]
        _expect(tokens, "]")
    if tokens:
        raise ArgumentError(f"{tokens[0][:40]!r} is unexpected")
    if parameter.form != Form.VALUE:
        return parameter
    if parameter.kind == Kind.VOID:
        raise ArgumentError("void cannot be passed by value")
    return replace(parameter, const=False)


def _take_type(tokens: list[str]) -> Parameter:
    """Consume a type with its stars. A `Form.VALUE` result keeps its own constness."""
    const = _take_qualifiers(tokens)
    if not tokens:
        raise ArgumentError("a type is missing")
    name = _NAMESPACE.sub("", tokens.pop(0))
    if name in _TEMPLATES:
        parameter = _take_template(name, tokens)
    elif name in _TYPE_WORDS:
        words = [name]
        const |= _take_qualifiers(tokens)
        while tokens and tokens[0] in _KEYWORDS:
            words.append(tokens.pop(0))
            const |= _take_qualifiers(tokens)
        if (known := _TYPES.get(" ".join(sorted(words)))) is None:
            raise ArgumentError(f"{' '.join(words)!r} is not a type that a kernel can take")
        parameter = known
    else:
        raise ArgumentError(f"{name[:40]!r} is not a known type; for a struct pointer write void*")
    const |= _take_qualifiers(tokens)
    while _take(tokens, "*"):
        parameter = replace(_indirect(parameter, Form.POINTER), const=const)
        const = _take_qualifiers(tokens)
    return replace(parameter, const=const) if parameter.form == Form.VALUE else parameter


def _take_template(name: str, tokens: list[str]) -> Parameter:
    _expect(tokens, "<")
    inner = _take_type(tokens)
    _expect(tokens, ">")
    if name != "complex":
        return _indirect(inner, _TEMPLATES[name])
    if (inner.form, inner.kind) != (Form.VALUE, Kind.FLOAT):
        raise ArgumentError("complex takes float or double")
    return _value(Kind.COMPLEX, 2 * inner.size)


def _element(parameter: Parameter) -> Parameter:
    """`parameter` as a value in memory."""
    if parameter.form == Form.VALUE:
        return parameter
    if parameter.form == Form.POINTER:
        return _value(Kind.POINTER, 8)
    return _value(Kind.STRUCT, parameter.nbytes, 8)


def _indirect(parameter: Parameter, form: Form) -> Parameter:
    target = parameter if parameter.size or parameter.takes_array else None
    return replace(_element(parameter), form=form, layout=None, target=target)


def _take_qualifiers(tokens: list[str]) -> bool:
    """Consume qualifiers, and say whether `const` was one."""
    const = False
    while tokens and tokens[0] in _QUALIFIERS:
        const |= tokens.pop(0) == "const"
    return const


def _take(tokens: list[str], token: str) -> bool:
    found = tokens[:1] == [token]
    if found:
        del tokens[0]
    return found


def _expect(tokens: list[str], token: str) -> None:
    if not _take(tokens, token):
        raise ArgumentError(f"{token!r} is missing")
