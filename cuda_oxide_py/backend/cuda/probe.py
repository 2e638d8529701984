"""A compile whose only product is names, for a kernel that the loaded module did not probe.

It calls NVRTC directly, because CuPy loads whatever it compiles and a load waits for the device.
"""

import hashlib
import json
import re
from collections.abc import Sequence
from pathlib import Path

import cupy
from cuda.bindings import nvrtc
from cuda.pathfinder import find_nvidia_header_directory

from ...compiler import headers, signature
from ...compiler.cache import cached
from ...compiler.parameters import Parameter
from ...compiler.text import located
from ...errors import CompileError
from ..code import Source

_CUPY_FOLDERS = ("cupy/_cccl/cub", "cupy/_cccl/thrust", "cupy/_cccl/libcudacxx", ".")
_CUCOMPLEX = re.compile(r"^[ \t]*#\s*include\s*<\s*cuComplex\.h\s*>", re.MULTILINE)


def full_text(source: Source, prelude: str) -> str:
    """What the compiler gets. The digest shows a changed header to caches that key on text."""
    code = located(source.code, source.filename)
    return f"// headers {headers.digest(code, source.options)}\n{prelude}{code}"


def probe_apart(source: Source, expression: str, arch: str) -> tuple[str, tuple[Parameter, ...]]:
    """The symbol and parameters of the kernel `expression`, for an `arch` such as `"90"`."""
    text = full_text(source, signature.PRELUDE)
    if source.translate_cucomplex:
        bridged = _CUCOMPLEX.sub("#include <cupy/cuComplex_bridge.h>", text)
        text = f"#include <cupy/complex.cuh>\n#include <cupy/cuComplex_bridge.h>\n{bridged}"
    options = _options(source, arch)
    names = [expression, signature.probe(expression)]
    key = json.dumps([text, options, names, nvrtc.nvrtcVersion()[1:], cupy.__version__])
    payload = cached(
        f"probe-{hashlib.sha256(key.encode()).hexdigest()}",
        lambda: b" ".join(_lower(text, options, names)),
    )
    symbol, lowered = payload.decode().split()
    return symbol, signature.decode(lowered)


def _options(source: Source, arch: str) -> list[str]:
    """CuPy's defaults, and those of the user's options that can change a type."""
    bundled = Path(cupy.__file__).parent / "_core" / "include"
    standard, options = "c++17", []
    for flag, value in headers.split_options(source.options):
        if flag == "-std":
            standard = value
        elif flag:
            options.append(f"{flag}={value}" if flag == "-include" else flag + value)
        elif value.endswith("-device-int128"):
            options.append(value)
    folders = [headers.INCLUDE, *(bundled / folder for folder in _CUPY_FOLDERS)]
    if toolkit := find_nvidia_header_directory("cudart"):
        folders.append(Path(toolkit))
    options += [f"-I{folder}" for folder in folders]
    return [*options, f"-std={standard}", f"-arch=compute_{arch}", "-default-device"]


def _lower(text: str, options: Sequence[str], names: Sequence[str]) -> list[bytes]:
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
        return [bytes(nvrtc.nvrtcGetLoweredName(program, name.encode())[1]) for name in names]
    finally:
        nvrtc.nvrtcDestroyProgram(program)
