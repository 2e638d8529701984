"""One run of NVRTC, which gives the cubin and the PTX that it was made from. It needs no GPU."""

import os
import re
from functools import cache
from typing import Any

from ..errors import CompileError
from . import headers, toolkit
from .source import Job, Output


@cache
def _library() -> Any:
    from cuda.bindings import nvrtc

    return nvrtc


@cache
def identity() -> list[object]:
    """What tells this build of the compiler from any other. Raises if there is none."""
    try:
        from cuda.pathfinder import load_nvidia_dynamic_lib

        file = load_nvidia_dynamic_lib("nvrtc").abs_path
        return [*_library().nvrtcVersion()[1:], file and os.path.getsize(file)]
    except (ImportError, RuntimeError) as error:
        raise CompileError(f"NVRTC is missing; install the cu12 or cu13 extra: {error}") from None


@cache
def newest_architecture() -> int:
    return int(max(_library().nvrtcGetSupportedArchs()[1]))


def run(job: Job) -> Output:
    """Raises `CompileError` with the compiler's own words."""
    nvrtc = _library()
    options = [*job.options, *(f"-I{each}" for each in toolkit.cuda_headers(identity()[0]))]
    options += [f"-arch={'sm' if job.wants_cubin else 'compute'}_{job.arch}", "-default-device"]
    if toolkit.is_set("CUPY_NVRTC_USE_PCH") and identity()[:2] >= [12, 8]:
        options.append("--pch")
    _, program = nvrtc.nvrtcCreateProgram(job.text.encode(), b"__ox_unit.cu", 0, [], [])

    def take(product: str) -> bytes:
        room = bytearray(getattr(nvrtc, f"nvrtcGet{product}Size")(program)[1] or 0)
        if room:
            getattr(nvrtc, f"nvrtcGet{product}")(program, room)
        return bytes(room)

    try:
        for name in job.names:
            nvrtc.nvrtcAddNameExpression(program, name.encode())
        (status,) = nvrtc.nvrtcCompileProgram(program, len(options), [*map(os.fsencode, options)])
        log = take("ProgramLog").rstrip(b"\0").decode(errors="backslashreplace")
        if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
            # A byte-order mark is at fault only where NVRTC itself has met it.
            headers.check_saved(re.findall(r"^(.+)\(1\): .*unrecognized token", log, re.MULTILINE))
            raise CompileError(log or status.name)
        symbols = [nvrtc.nvrtcGetLoweredName(program, each.encode())[1] for each in job.names]
        return Output(take("CUBIN"), take("PTX").rstrip(b"\0"), [*map(bytes.decode, symbols)], log)
    finally:
        nvrtc.nvrtcDestroyProgram(program)
