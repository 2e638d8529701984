"""From CUDA C++ to preprocessed C++ for g++, refusing by name what the simulator cannot run.

Each kernel's body gets an assembler comment with its launch attributes, so that the compiler
works out their values, also in templates. It also names the parameters, for findings. assembly.py
reads it back.
"""

import json
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...compiler import headers, signature
from ...compiler.names import Declaration, declarations
from ...compiler.source import Source
from ...compiler.text import code_only, located
from ...errors import CompileError
from . import header_names, ptx, toolchain
from .header_names import INCLUDE

# g++ can neither find the user's lines nor count their columns; `failure` quotes them.
DIAGNOSTICS = ("-fno-diagnostics-show-caret", "-fno-show-column")
DIALECT = ("-fsigned-char",)  # As on x86-64, so that a test gives one result on every host.

# Options that only steer a device compiler's code generation or its warnings.
_IGNORED_OPTION = re.compile(
    r"[^-].*|-O\d|-[Ggw]|-X.*|--?(?:"
    r"use_fast_math|ftz|fmad|prec-\w+|maxrregcount|arch|gpu-architecture|gencode|restrict|dopt"
    r"|lineinfo|generate-line-info|device-debug|dc|device-c|rdc|relocatable-device-code"
    r"|extra-device-vectorization|default-device|device-as-default-execution-space|device-int128"
    r"|expt-[\w-]+|extended-lambda|ptxas-options|compiler-options|diag-\w+|disable-warnings|pch"
    r"|Ofast-compile|Ofc|split-compile|minimal|dlto|no-source-include|Werror|Wno-[\w-]+"
    r")(?:[= ].*)?"
)
_REFUSED = {
    "cube maps and gathers": r"\b(?:(?:tex|surf)Cubemap\w*|tex2Dgather)(?=\s*[<(])",
    "launches from device code": r"(?<!operator)<<<",
    "device heap allocation": r"(?<![.>\w])malloc(?=\s*\()",
}
_ASM = re.compile(r"\b(?:asm|__asm|__asm__)\b[\w\s]*\(")
USER_CODE = "__ox_user_code;"
_LINE_MARKER = re.compile(r'^# (\d+) "(.*)".*\n', re.MULTILINE)
_LINE_BREAK = re.compile(r'\n(?:# \d+ ".*)?')
# The `races` check lets a thread leave barriers behind only by a return statement.
_NOTED_RETURN = "{ __builtin_is_constant_evaluated() ? void() : __ox_note_return(); return; }"
_DECLARATOR = re.compile(r"(?<![\w:])(?!__restrict|const\b)(\w+)\s*\)?\s*(?:\[.*)?$", re.DOTALL)


class Declared(NamedTuple):
    """What only the text says of a parameter."""

    name: str
    restricted: bool


def flags(source: Source) -> tuple[str, list[str]]:
    """g++'s option for the language standard, and its options for the preprocessor."""
    standard, preprocessor = "-std=c++17", []
    for flag, value in headers.split_options(source.options):
        if flag == "-std":
            standard = f"-std={value.replace('++03', '++11')}"
        elif flag:
            preprocessor += [flag, value]
        elif not _IGNORED_OPTION.fullmatch(value):
            raise CompileError(f"the simulator does not know the compiler option {value!r}")
    return standard, preprocessor


def entry(label: int, expression: str) -> str:
    """C++ that leaves three symbols in the assembly: a kernel, its caller and its probe."""
    return (
        f'#line 1 "name expression"\nvoid* __ox_entry_{label}[] = {{'
        f"(void*)__ox_pointer({expression}), "
        f"(void*)decltype(__ox_caller_of({expression}))::__call, "
        f"(void*)__ox_pointer({signature.probe(expression)})}};\n"
    )


def preprocess(source: Source, expressions: Sequence[str]) -> tuple[str, str]:
    """The whole translation unit with an entry per expression, and the preprocessor's warnings."""
    standard, options = flags(source)
    parts = [signature.PRELUDE.replace("__global__", "")]
    if source.translate_cucomplex:
        parts.append("#define __OX_TRANSLATE_CUCOMPLEX\n#include <cupy/complex.cuh>\n")
    if source.backend == "nvrtc":
        options.append("-D__CUDACC_RTC__")
    else:
        parts.append("#include <simt_libc.h>\n#include <cuda_device_runtime_api.h>\n")
    parts.append(f"extern int {USER_CODE}\n")
    parts.append(located(source.code, source.filename))
    parts += [entry(label, expression) for label, expression in enumerate(expressions)]
    with tempfile.TemporaryDirectory() as scratch:
        for header, target in header_names.aliases(source.backend).items():
            file = Path(scratch, header)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"#include <{target}>\n")
        result = toolchain.run(
            *("-xc++", "-E", standard, "-nostdinc", *DIALECT, *DIAGNOSTICS),
            *("-ftrack-macro-expansion=0", "-include", INCLUDE / "simt_device.h"),
            *("-I", INCLUDE, "-I", scratch, "-I", headers.INCLUDE),
            *("-D__CUDACC__", "-D__CUDA_ARCH__=900", "-D__CUDACC_VER_MAJOR__=12", *options, "-"),
            text="".join(parts),
        )
    if source.backend == "nvrtc":
        opened = re.findall(r'^# 1 "(.*)" 1', result.stdout, re.MULTILINE)
        headers.check_saved(opened)
    if result.returncode:
        missing = r"fatal error: (.*): No such file or directory\ncompilation terminated\."
        log = re.sub(missing, r"error: the simulator has no header \1", result.stderr)
        raise failure(source, log)
    if extended := header_names.with_rare_headers(source, result.stdout):
        return preprocess(extended, expressions)
    return result.stdout.replace(scratch, ""), result.stderr


def translate(text: str) -> str:
    """Preprocessed `text` without the CUDA keywords that no macro can stand for."""
    code = code_only(text)
    for feature, pattern in _REFUSED.items():
        for found in re.compile(pattern).finditer(code, text.index(USER_CODE)):
            where = location(text, found.start())
            raise CompileError(f"{where}: the simulator cannot run {feature} ({found[0]})")
    edits = [(found.start(), found.end(), "") for found in re.finditer(r"\b__global__\b", code)]
    edits += _inline_ptx(text, code)
    for kernel in declarations(code):
        edits += _edits(kernel, code)
    for found in re.compile(r"\breturn\s*;").finditer(code, text.index(USER_CODE)):
        edits.append((found.start(), found.end(), _NOTED_RETURN))
    parts, done = [], 0
    for start, end, insertion in sorted(edits):
        # Line markers and line breaks inside what is erased stay.
        parts += [text[done:start], insertion or " ", *_LINE_BREAK.findall(text, start, end)]
        done = end
    return "".join(parts) + text[done:]


def _inline_ptx(text: str, code: str) -> Iterator[tuple[int, int, str]]:
    for found in _ASM.finditer(code, text.index(USER_CODE)):
        end, depth = found.end(), 1
        while depth and end < len(code):
            depth += (code[end] == "(") - (code[end] == ")")
            end += 1
        statement = _LINE_BREAK.sub(" ", text[found.end() : end - 1])
        try:
            yield found.start(), end, ptx.to_cpp(statement)
        except ptx.Unsupported as error:
            where = location(text, found.start())
            raise CompileError(f"{where}: the simulator cannot run inline PTX ({error})") from None


def _edits(kernel: Declaration, code: str) -> Iterator[tuple[int, int, str]]:
    values = {"__launch_bounds__": "1024", "__cluster_dims__": "0"}
    for attribute in kernel.attributes:
        if attribute.name in values:
            values[attribute.name] = " ".join(attribute.arguments.split()) or values[attribute.name]
            yield attribute.start, attribute.end, ""
    if kernel.body is not None:
        bounds, cluster = values.values()
        parameters = json.dumps(_parameters(kernel, code)).encode().hex()
        # With every call inlined, as on a device, an access in a header has the user's line too.
        # The compiler would also announce no access to a struct that a call takes or returns.
        keyword = code.rindex("__global__", 0, kernel.body)
        yield keyword, keyword, "__attribute__((flatten))"
        yield (
            kernel.body,
            kernel.body,
            f"{{ constexpr dim3 __ox_b = dim3({bounds}), __ox_c = dim3({cluster}); "
            f'__asm__ volatile("# __ox_kernel %c0 %c1 %c2 %c3 __ox_{parameters}" :: '
            '"n"(__ox_b.x), "n"(__ox_c.x), "n"(__ox_c.y), "n"(__ox_c.z)); }',
        )


def _parameters(kernel: Declaration, code: str) -> list[Declared]:
    """Read the last parentheses before the body that are no attribute's, from right to left."""
    end = code.rindex(")", 0, kernel.body)
    for attribute in reversed(kernel.attributes):
        if attribute.end == end + 1:
            end = code.rindex(")", 0, attribute.start)
    found: list[Declared] = []
    depth = 0
    for at in reversed(range(end)):
        depth += (code[at] in ")]>}") - (code[at] in "([<{")
        if depth < 0 or (depth == 0 and code[at] == ","):
            text, end = code[at + 1 : end].partition("=")[0], at
            name = _DECLARATOR.search(text)
            restricted = re.search(r"\b__restrict(__)?\b[^*]*$", text)
            found.insert(0, Declared(name[1] if name else "", restricted is not None))
        if depth < 0:
            break
    return found


def _marker_before(text: str, offset: int) -> re.Match[str]:
    while not (marker := _LINE_MARKER.match(text, (offset := text.rfind("\n# ", 0, offset)) + 1)):
        assert offset >= 0, "preprocessed text begins with a line marker"
    return marker


def location(text: str, offset: int) -> str:
    marker = _marker_before(text, offset)
    lines = text.count("\n", marker.end(), offset)
    return f"{marker[2]}:{int(marker[1]) + lines}"


def is_ours(text: str, offset: int) -> bool:
    """Whether a place is in one of the simulator's headers, or in a kernel's entry."""
    return _marker_before(text, offset)[2].startswith((str(INCLUDE), "name expression"))


def failure(source: Source, log: str) -> CompileError:
    """An error with what `log` says of the user's code, each message above its line."""
    code = located(source.code, source.filename).split("\n")
    filename = code[0].split('"')[1]
    lines = []
    for line in log.splitlines():
        ours = str(INCLUDE) in line or "<stdin>" in line or "<command-line>:" in line
        if ours and "error" not in line:
            continue
        lines.append(line)
        if line.startswith("name expression:") and "error" in line:
            break  # an entry repeats its expression, and so would the messages
        at = re.match(rf"{re.escape(filename)}:(\d+): error", line)
        if at and int(at[1]) < len(code):
            lines.append(f"    {code[int(at[1])].strip()}")
    return CompileError(
        f"{source.filename} did not compile for the simulator:\n" + "\n".join(lines)
    )
