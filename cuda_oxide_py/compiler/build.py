"""From source to code, its signatures and its effects: one compile, kept in the disk cache.

CuPy throws the PTX away, so the compile is ours. It has CuPy's options and headers, and so gives
the same machine code. Nothing here loads anything, or needs a GPU.
"""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import CompileError
from . import fields, headers, nvcc, nvrtc, signature, toolkit
from .cache import cached
from .effects import Effects
from .parameters import Parameter
from .ptx.analysis import analyse
from .source import Job, Source
from .text import located

_CUCOMPLEX = re.compile(r"^[ \t]*#\s*include\s*<\s*cuComplex\.h\s*>", re.MULTILINE)


class Compiled(NamedTuple):
    cubin: bytes
    ptx: bytes
    log: str
    symbols: dict[str, str]  # By expression.
    probes: dict[int, str]  # The mangled name of each probe, by its label.
    analysis: dict[str, Any]  # The effects of each kernel as JSON, by its symbol.

    def effects(self, symbol: str) -> Effects:
        return Effects.from_json(self.analysis.get(symbol, []))


def compile_source(
    source: Source,
    arch: str,
    names: Sequence[str] = (),
    probes: Sequence[str] = (),
    prelude: str = signature.PRELUDE,
    wants_cubin: bool = False,
) -> Compiled:
    """Compile for an `arch` such as `"90"`, unless the options name one such as `sm_90a`.

    `names` are expressions whose symbols are wanted, and `probes` those from `signature.probe`.
    """
    code = located(source.code, source.filename)
    text = headers.stamp(code, source.options) + (prelude if probes else "") + code
    if source.translate_cucomplex:
        bridged = _CUCOMPLEX.sub("#include <cupy/cuComplex_bridge.h>", text)
        text = f"#include <cupy/complex.cuh>\n#include <cupy/cuComplex_bridge.h>\n{bridged}"
    if source.backend == "nvcc":
        text += "".join(f"template __global__ void {probe}();\n" for probe in probes)
    job = Job(
        text,
        toolkit.with_cupys(toolkit.without_architecture(source.options)),
        toolkit.specific_architecture(source.options) or arch,
        [*names, *(probes if source.backend == "nvrtc" else ())],
        wants_cubin,
    )
    compiler = nvcc if source.backend == "nvcc" else nvrtc
    key = json.dumps([job, compiler.identity(), toolkit.cupy_release(), _format()])
    keep = headers.may_cache(text) and not toolkit.is_set("CUPY_CACHE_IN_MEMORY")
    name = f"module-{hashlib.sha256(key.encode()).hexdigest()}"
    description, _, both = cached(name, lambda: _run(compiler, job, source), keep).partition(b"\0")
    size, log, symbols, lowered, analysis = json.loads(description)
    probed = {int(label): each for label, each in lowered.items()}
    by_name = dict(zip(names, symbols, strict=False))
    return Compiled(both[:size], both[size:], log, by_name, probed, analysis)


@cache
def _format() -> str:
    """An entry has an analysis in it, so it belongs to the code that made that."""
    here = Path(__file__)
    files = [here, here.with_name("effects.py"), *sorted(here.with_name("ptx").glob("*.py"))]
    return hashlib.sha256(b"".join(each.read_bytes() for each in files)).hexdigest()


def _run(compiler: Any, job: Job, source: Source) -> bytes:
    """A line of JSON, a zero byte, the cubin and the PTX."""
    try:
        cubin, ptx, symbols, log = compiler.run(job)
    except CompileError as error:
        output = _tidy(str(error), source)
        raise CompileError(f"{source.filename} did not compile:\n{output}") from None
    text = ptx.decode(errors="replace")
    analysis = {
        symbol: effects
        for symbol, effects in analyse(text).items()
        if signature.probe_label(symbol) is None
    }
    description = [len(cubin), _tidy(log, source), symbols, signature.probes_in(text), analysis]
    return b"".join([json.dumps(description).encode(), b"\0", cubin, ptx])


def _tidy(log: str, source: Source) -> str:
    """A compiler's output without the names of our scratch files."""
    log = log.replace("#pragma nv_mangled_name", " " * 23)
    log = re.sub(r"__nv_name_map\(\d+\)", "name expression", log)
    return re.sub(r'[^"\s]*__ox_unit\.cu', lambda _: source.filename, log).strip()


def probe_apart(source: Source, expression: str, arch: str) -> tuple[str, tuple[Parameter, ...]]:
    """The symbol and parameters of a kernel that the first compile was not asked about."""
    found = compile_source(_for_types(source), arch, [expression], [signature.probe(expression)])
    return found.symbols[expression], signature.decode(found.probes[0])


def lower_fields(source: Source, arch: str, probes: list[str]) -> str:
    """The mangled names of probes for `fields.Lister`, or nothing if they do not compile."""
    source = _for_types(source, fields.standard(toolkit.standard(source.options)))
    try:
        found = compile_source(source, arch, [], probes, signature.PRELUDE + fields.prelude())
    except CompileError:
        return ""
    return " ".join(found.probes.values())


def _for_types(source: Source, standard: str | None = None) -> Source:
    """The source with only those options that can change a type or a symbol."""
    options = [f"-std={standard or toolkit.standard(source.options)}"]
    if target := toolkit.specific_architecture(source.options):
        options.append(f"-arch=sm_{target}")
    for flag, value in headers.split_options(toolkit.without_architecture(source.options)):
        if flag and flag != "-std":
            options.append(f"{flag}={value}" if flag == "-include" else flag + value)
        elif value in toolkit.RELOCATABLE:
            options.append("-rdc=true")
        elif not flag and (source.backend == "nvcc" or value.endswith("-device-int128")):
            options.append(value)
    return replace(source, options=tuple(options))
