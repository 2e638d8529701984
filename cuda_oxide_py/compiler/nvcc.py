"""One run of nvcc, which gives the cubin and the PTX that it was made from. It needs no GPU."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from ..errors import CompileError
from . import toolkit
from .source import Job, Output


@cache
def _command() -> list[str]:
    """The nvcc that CuPy would take."""
    from cuda.pathfinder import find_nvidia_binary_utility

    found = find_nvidia_binary_utility("nvcc") or shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"
    return shlex.split(os.environ.get("NVCC", "")) or [found]


def _call(*arguments: str | Path) -> str:
    command = [*_command(), *arguments]
    try:
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    except OSError as error:
        raise CompileError(f'backend="nvcc" could not run {command[0]}: {error}') from None
    log = done.stdout.decode(errors="backslashreplace")
    if done.returncode:
        raise CompileError(log)
    return log


_version = cache(lambda: _call("--version"))


def identity() -> list[object]:
    """What tells this compiler from any other. Raises if there is none."""
    return [_version(), *(os.environ.get(f"NVCC_{end}_FLAGS") for end in ("PREPEND", "APPEND"))]


def run(job: Job) -> Output:
    """Raises `CompileError` with the compiler's own words."""
    # It has no name expressions, but a symbol shows as the initial value of a pointer to it.
    pointers = [f"__device__ auto __ox_name_{i} = {name};\n" for i, name in enumerate(job.names)]
    options = [f"-gencode=arch=compute_{job.arch},code=sm_{job.arch}", *job.options]
    with tempfile.TemporaryDirectory() as scratch:
        unit, ptx, part, cubin = (
            Path(scratch, f"__ox_unit.{suffix}") for suffix in ("cu", "ptx", "o", "cubin")
        )
        unit.write_text(job.text + "".join(pointers), "utf-8")
        keeping = "--keep", "--keep-dir", scratch
        if not job.wants_cubin:
            log = _call(*options, "--ptx", "-o", ptx, unit)
        elif toolkit.is_relocatable(options):
            log = _call(*options, *keeping, "-o", part, unit)
            linking = [each for each in options if each not in toolkit.RELOCATABLE]
            log += _call(*linking, "--cubin", "--device-link", "-o", cubin, part)
        else:
            log = _call(*options, *keeping, "--cubin", "-o", cubin, unit)
        text = ptx.read_bytes() if ptx.exists() else b""  # `-dlto` leaves none.
        found = dict(re.findall(r"__ox_name_(\d+) = ([\w$]+)", text.decode(errors="replace")))
        symbols = [found.get(str(index), "") for index in range(len(job.names))]
        return Output(cubin.read_bytes() if job.wants_cubin else b"", text, symbols, log)
