"""Second compiles, for what the loaded module does not say: signatures, fields and variables.

They call the compilers directly, because CuPy loads whatever it compiles and a load waits for the
device. So they need no GPU, and each answer is kept in our own cache.
"""

import hashlib
import json
import re
from collections.abc import Sequence

from cuda.bindings import nvrtc

from ...compiler import fields, headers, signature, variables
from ...compiler.cache import cached
from ...compiler.parameters import Parameter
from ...compiler.text import located
from ...errors import CompileError
from ..code import Source
from . import nvcc, toolkit

_CUCOMPLEX = re.compile(r"^[ \t]*#\s*include\s*<\s*cuComplex\.h\s*>", re.MULTILINE)
_FAILURES = CompileError, OSError, ValueError  # None of them is a reason to refuse a loaded module.


def full_text(source: Source, prelude: str) -> str:
    """What the compiler gets."""
    code = located(source.code, source.filename)
    return headers.stamp(code, source.options) + prelude + code


def with_cupys_complex(source: Source, text: str) -> str:
    """The text after `translate_cucomplex`, for a compile that CuPy does not make."""
    if not source.translate_cucomplex:
        return text
    bridged = _CUCOMPLEX.sub("#include <cupy/cuComplex_bridge.h>", text)
    return f"#include <cupy/complex.cuh>\n#include <cupy/cuComplex_bridge.h>\n{bridged}"


def definitions(source: Source, probes: Sequence[str]) -> str:
    """Instances of the probes for nvcc, which has no name expressions."""
    text = "".join(f"template __global__ void {probe}();\n" for probe in probes)
    if probes and toolkit.is_relocatable(source.options):  # A link drops what nothing refers to.
        text += f"__device__ void* __ox_kept[] = {{{', '.join(f'(void*){p}' for p in probes)}}};\n"
    return text


def probe_apart(source: Source, expression: str, arch: str) -> tuple[str, tuple[Parameter, ...]]:
    """The symbol and parameters of the kernel `expression`, for an `arch` such as `"90"`."""
    probes = [signature.probe(expression)]
    [symbol], ptx = _compile(source, arch, signature.PRELUDE, probes, [expression])
    return symbol, signature.decode(signature.probes_in(ptx)[0])


def lower_fields(source: Source, arch: str, probes: list[str]) -> str:
    """Text with the probes' mangled names in it, or nothing if they do not compile."""
    standard = fields.standard(toolkit.standard(source.options))
    try:
        return _compile(source, arch, signature.PRELUDE + fields.prelude(), probes, [], standard)[1]
    except _FAILURES:
        return ""


def references(source: Source, arch: str, kernels: Sequence[str]) -> variables.References:
    """The module's references, from its PTX. `kernels` are the expressions that it instantiates."""
    try:
        _, ptx = _compile(source, arch, "", [], kernels if source.backend == "nvrtc" else [])
    except _FAILURES:
        return variables.UNREADABLE
    return variables.in_image(ptx.encode())


def _compile(
    source: Source,
    arch: str,
    prelude: str,
    probes: Sequence[str],
    names: Sequence[str],
    standard: str | None = None,
) -> tuple[list[str], str]:
    """The symbol of each of `names`, and the PTX."""
    text = with_cupys_complex(source, full_text(source, prelude))
    arch = toolkit.specific_architecture(source.options) or arch
    options = [*_options(source), f"-std={standard or toolkit.standard(source.options)}"]
    if source.backend == "nvcc":
        return _run_nvcc(text + definitions(source, probes), options, arch, names)
    options += [f"-arch=compute_{arch}", "-default-device"]
    key = json.dumps([text, options, names, probes, toolkit.versions()])
    payload = cached(
        f"probe-{hashlib.sha256(key.encode()).hexdigest()}",
        lambda: json.dumps(_run_nvrtc(text, options, [*names, *probes])).encode(),
        headers.may_cache(text),
    )
    symbols, ptx = json.loads(payload)
    return symbols[: len(names)], ptx


def _options(source: Source) -> list[str]:
    """CuPy's folders, and those of the user's options that can change a type or a symbol."""
    options = []
    for flag, value in headers.split_options(toolkit.without_architecture(source.options)):
        if flag and flag != "-std":
            options.append(f"{flag}={value}" if flag == "-include" else flag + value)
        elif value in toolkit.RELOCATABLE:
            options.append("-rdc=true")
        elif not flag and (source.backend == "nvcc" or value.endswith("-device-int128")):
            options.append(value)
    return [*options, *toolkit.include_options(source.backend)]


def _run_nvcc(
    text: str, options: Sequence[str], arch: str, names: Sequence[str]
) -> tuple[list[str], str]:
    """A kernel's symbol shows in the PTX as the initial value of a pointer to it."""
    text += "".join(f"__device__ auto __ox_name_{i} = {name};\n" for i, name in enumerate(names))
    ptx = nvcc.build(text, options, arch, "ptx").decode(errors="replace")
    symbols = dict(re.findall(r"__ox_name_(\d+) = ([\w$]+)", ptx))
    return [symbols.get(str(index), "") for index in range(len(names))], ptx


def _run_nvrtc(text: str, options: Sequence[str], names: Sequence[str]) -> tuple[list[str], str]:
    _, program = nvrtc.nvrtcCreateProgram(text.encode(), b"probe.cu", 0, [], [])
    try:
        for name in names:
            nvrtc.nvrtcAddNameExpression(program, name.encode())
        encoded = [option.encode() for option in options]
        (status,) = nvrtc.nvrtcCompileProgram(program, len(encoded), encoded)
        if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
            log = bytearray(nvrtc.nvrtcGetProgramLogSize(program)[1])
            nvrtc.nvrtcGetProgramLog(program, log)
            raise CompileError(log.rstrip(b"\0").decode(errors="replace"))
        ptx = bytearray(nvrtc.nvrtcGetPTXSize(program)[1])
        nvrtc.nvrtcGetPTX(program, ptx)
        symbols = [nvrtc.nvrtcGetLoweredName(program, name.encode())[1] for name in names]
        return [each.decode() for each in symbols], ptx.rstrip(b"\0").decode(errors="replace")
    finally:
        nvrtc.nvrtcDestroyProgram(program)
