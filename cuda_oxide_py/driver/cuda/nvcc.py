"""nvcc for a target of our choice, with nothing loaded.

CuPy always adds the device's plain target, and nvcc makes no cubin for two. So code for a target
such as `sm_90a` is built here, as is the PTX of the second compiles.
"""

import hashlib
import json
import shlex
import subprocess
from collections.abc import Sequence
from functools import cache
from typing import Literal

import cupy
from cupy.cuda.compiler import CompileException, compile_using_nvcc

from ...compiler.cache import cached
from ...compiler.headers import may_cache
from ...errors import CompileError
from . import toolkit


@cache
def _version() -> str:
    command = shlex.split(cupy.cuda.get_nvcc_path() or "nvcc")
    try:
        return subprocess.run([*command, "--version"], capture_output=True, text=True).stdout
    except OSError as error:
        raise CompileError(f'backend="nvcc" could not run {command[0]}: {error}') from None


def build(text: str, options: Sequence[str], arch: str, product: Literal["ptx", "cubin"]) -> bytes:
    """Compile for an `arch` such as `"90a"`, through our cache. Raises `CompileError`."""
    links = product == "cubin" and toolkit.is_relocatable(options)

    def run() -> bytes:
        try:
            return bytes(compile_using_nvcc(text, tuple(options), arch, "kern.cu", product, links))
        except CompileException as error:
            raise CompileError(error.get_message()) from None

    key = json.dumps([text, options, arch, product, _version(), toolkit.versions()])
    return cached(f"nvcc-{hashlib.sha256(key.encode()).hexdigest()}", run, may_cache(text))
